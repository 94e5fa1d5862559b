"""Texture features: HOG of the image, warped to a patch's frame."""

from typing import NamedTuple

import numpy as np

from tracker.arrays import Array
from tracker.compiled.jit import Handle, bind, kernel, subkernel
from tracker.compiled.simd import padded
from tracker.fit.hog import HogBuffers, compute_hog, hog_buffers
from tracker.fit.roi import FIXED_POINT, HEIGHT, WIDTH, choose_level, halve
from tracker.fit.state import Shared, State, pose
from tracker.model.features import Patch, hog_size
from tracker.warp.software import Raster, make_raster, map_pixels, sample
from tracker.warp.warper import Warper


class _Sampler(NamedTuple):
    shared: Shared
    anchors: Array
    pivot: Array
    ring: Array
    spacing: float
    raster: Raster
    vertices: Array
    texture: Array
    hog: HogBuffers
    intensity_gain: float
    intensities: Array


@subkernel
def _place_mesh(sampler: _Sampler) -> int:
    """Place the vertices in the pyramid, and return the level that they lie in."""
    shared, anchors, vertices = sampler.shared, sampler.anchors, sampler.vertices
    scale_rotation, centre = pose(shared.points, shared.mean)[0], np.complex64(0)
    for i in range(len(sampler.pivot)):
        centre += shared.points[sampler.pivot[i]]
    centre *= np.float32(1 / len(sampler.pivot))
    level, origin, zoom = choose_level(shared.pyramid, abs(scale_rotation) * sampler.spacing)
    for v in range(len(vertices)):
        place = (
            shared.points[anchors[v]]
            if v < len(anchors)
            else scale_rotation * sampler.ring[v - len(anchors)] + centre
        )
        vertices[v, 0], vertices[v, 1] = (place - origin).real * zoom, (place - origin).imag * zoom
    return level


@subkernel
def _intensities(texture: Array, width: int, height: int, gain: float, out: Array) -> None:
    count = width * height // 4
    halve(texture, width, height, out)
    mean = square = np.float32(0)
    for i in range(count):
        mean += out[i] / np.float32(count)
    for i in range(count):
        square += (out[i] - mean) ** 2 / np.float32(count)
    scale = np.float32(gain / (np.sqrt(square) + FIXED_POINT))
    for i in range(count):
        out[i] = max(np.float32(1) + scale * (out[i] - mean), np.float32(0))


@kernel
def _read(handle: Handle, warp: bool, describe: bool) -> int:
    """Place the mesh, then `warp` in software, and `describe` the texture, as asked. Returns the level."""
    sampler = handle.value
    raster, pyramid, level = sampler.raster, sampler.shared.pyramid, _place_mesh(sampler)
    if warp:
        map_pixels(raster, sampler.vertices)
        width, height = pyramid.sizes[level, WIDTH], pyramid.sizes[level, HEIGHT]
        sample(pyramid.levels[level], width, height, raster.xs, raster.ys, raster.size, sampler.texture)
    if describe:
        width, height = raster.width, raster.size // raster.width
        compute_hog(sampler.texture, width, height, sampler.hog)
        if sampler.intensity_gain:
            _intensities(sampler.texture, width, height, sampler.intensity_gain, sampler.intensities)
    return level


class PatchSampler:
    """Reads HOG of a patch under the state's points into `features`."""

    def __init__(self, patch: Patch, state: State, warper: Warper) -> None:
        frame = patch.frame
        hog = hog_buffers(patch.hog, frame.width, frame.height, spare=frame.mask.size // 4)
        intensities = patch.intensity_gain, hog.values[hog_size(frame.width, frame.height) :]
        ring = np.array(patch.ring, np.float32, order="C").view(np.complex64).ravel()
        mesh = patch.anchors.copy(), patch.pivot.copy(), ring, patch.spacing, make_raster(frame)
        texture = padded(frame.mask.size)
        self._vertices = np.zeros(frame.vertices.shape, np.float32)
        self._handle = Handle(_Sampler(state.shared, *mesh, self._vertices, texture, hog, *intensities))
        self._pyramid, self._frame, self._warper = state.shared.pyramid, frame, warper
        self._in_software = warper.name == "software"
        self.texture = texture[: frame.mask.size].reshape(frame.mask.shape)
        self.features = hog.values[: patch.size(len(state.points))]
        self.read = bind(_read, self._handle, True, True) if self._in_software else self.read_in_two_steps

    def warp(self) -> None:
        level = _read(self._handle, self._in_software, False)
        if not self._in_software:
            width, height = self._pyramid.sizes[level]
            image = self._pyramid.levels[level][: width * height].reshape(height, width)
            self.texture[:] = self._warper.analyse(image, self._frame, self._vertices)

    def read_in_two_steps(self) -> None:
        self.warp()
        _read(self._handle, False, True)
