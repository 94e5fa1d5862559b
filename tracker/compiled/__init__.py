"""Numba kernels: how they are compiled and cached, and SIMD vectors for them."""
