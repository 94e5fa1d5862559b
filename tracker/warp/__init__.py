"""Meshes, reference frames and piecewise-affine warps, in software and in OpenGL."""
