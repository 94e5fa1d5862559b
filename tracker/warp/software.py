"""The piecewise-affine warp in numba."""

from typing import NamedTuple

import numpy as np

from tracker.arrays import Array
from tracker.compiled.jit import kernel, subkernel
from tracker.compiled.simd import (
    LANES,
    Lanes,
    floor,
    gather_pairs,
    load,
    maximum,
    minimum,
    padded,
    ramp,
    store,
)
from tracker.warp.frame import ReferenceFrame


class Raster(NamedTuple):
    """A reference frame as the kernels read it, with room to work."""

    width: int
    size: int
    triangles: Array
    barycentric: Array
    spans: Array
    affines: Array
    """(T, 2, 3): each triangle's map from the frame's `x, y, 1` to the image's x and y."""
    xs: Array
    ys: Array
    """Where each of the frame's pixels falls in the image."""


def make_raster(frame: ReferenceFrame) -> Raster:
    size = frame.width * frame.height
    return Raster(
        frame.width,
        size,
        np.array(frame.triangles, np.int32, order="C"),
        frame.barycentric,
        frame.spans,
        np.zeros((len(frame.triangles), 2, 3), np.float32),
        padded(size),
        padded(size),
    )


@subkernel
def map_pixels(raster: Raster, vertices: Array) -> None:
    """Find where each of the frame's pixels falls when the mesh lies at `vertices`."""
    affines = raster.affines
    for t in range(len(affines)):
        a, b, c = raster.triangles[t, 0], raster.triangles[t, 1], raster.triangles[t, 2]
        for axis in range(2):
            for term in range(3):
                affines[t, axis, term] = (
                    raster.barycentric[t, term, 0] * vertices[a, axis]
                    + raster.barycentric[t, term, 1] * vertices[b, axis]
                    + raster.barycentric[t, term, 2] * vertices[c, axis]
                )
    for s in range(len(raster.spans)):
        left, row, length = raster.spans[s, 0], raster.spans[s, 1], raster.spans[s, 2]
        t, y = raster.spans[s, 3], np.float32(row)
        # A span writes whole vectors. The next one, in raster order, overwrites the excess.
        for column in range(left, left + length, LANES):
            x, at = ramp() + column, row * raster.width + column
            store(raster.xs, at, x * affines[t, 0, 0] + (y * affines[t, 0, 1] + affines[t, 0, 2]))
            store(raster.ys, at, x * affines[t, 1, 0] + (y * affines[t, 1, 1] + affines[t, 1, 2]))


@subkernel
def bilinear(pixels: Array, width: int, height: int, x: Lanes, y: Lanes) -> Lanes:
    """Sample a uint16 image of at least 2x2 pixels. Past its edge, the edge repeats."""
    x, y = minimum(maximum(x, 0), width - 1), minimum(maximum(y, 0), height - 1)
    left, top = minimum(floor(x), width - 2), minimum(floor(y), height - 2)
    a, b = gather_pairs(pixels, 0, left, top, width)
    c, d = gather_pairs(pixels, width, left, top, width)
    upper, lower = a + (b - a) * (x - left), c + (d - c) * (x - left)
    return upper + (lower - upper) * (y - top)


@subkernel
def sample(pixels: Array, width: int, height: int, xs: Array, ys: Array, count: int, out: Array) -> None:
    for at in range(0, count, LANES):
        store(out, at, bilinear(pixels, width, height, load(xs, at), load(ys, at)))


@kernel
def _warp_planes(planes: Array, raster: Raster, vertices: Array, out: Array) -> None:
    map_pixels(raster, vertices)
    channels, height, width = planes.shape
    for channel in range(channels):
        pixels = planes[channel].reshape(height * width)
        sample(pixels, width, height, raster.xs, raster.ys, raster.size, out[channel])


class SoftwareWarper:
    """The `Warper` that runs on the processor."""

    name = "software"
    renderer = "numba"

    def analyse(self, image: Array, frame: ReferenceFrame, vertices: Array) -> Array:
        # Only the pixels under the mesh are converted, so the image's size costs nothing.
        last = np.array(image.shape[1::-1]) - 1
        left, top = np.clip(np.floor(vertices.min(0)), 0, last).astype(int)
        right, bottom = np.clip(np.ceil(vertices.max(0)), 0, last).astype(int) + 1
        region = np.atleast_3d(image)[top:bottom, left:right].transpose(2, 0, 1)
        planes = np.empty((len(region), max(bottom - top, 2), max(right - left, 2)), np.uint16)
        planes[:] = region

        raster = make_raster(frame)
        out = np.empty((len(planes), len(raster.xs)), np.float32)
        _warp_planes(planes, raster, np.ascontiguousarray(vertices - (left, top), np.float32), out)
        texture = out[:, : raster.size].reshape(-1, frame.height, frame.width)
        texture *= frame.mask
        return texture[0] if image.ndim == 2 else np.ascontiguousarray(texture.transpose(1, 2, 0))

    def synthesise(self, texture: Array, frame: ReferenceFrame, vertices: Array, background: Array) -> Array:
        # Synthesis is analysis with the roles swapped: the mesh in the image becomes the frame.
        size = background.shape[1::-1]
        left, top = np.clip(np.floor(vertices.min(0)), 0, size).astype(int)
        right, bottom = np.clip(np.ceil(vertices.max(0)) + 1, 0, size).astype(int)
        image = background.copy()
        if left < right and top < bottom:
            target = ReferenceFrame(
                vertices - (left, top), frame.triangles, int(right - left), int(bottom - top)
            )
            fixed_point = (np.clip(texture, 0, 255).astype(np.float32) * 256).astype(np.uint16)
            drawn = self.analyse(fixed_point, target, frame.vertices)
            image[top:bottom, left:right][target.mask] = np.rint(drawn[target.mask] / 256)
        return image
