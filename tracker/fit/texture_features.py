"""Texture features: HOG of the image, warped to a patch's frame."""

from typing import NamedTuple

import numpy as np

from tracker.arrays import Array
from tracker.compiled.jit import Handle, kernel
from tracker.compiled.simd import padded
from tracker.fit.hog import HogBuffers, compute_hog, hog_buffers
from tracker.fit.roi import HEIGHT, WIDTH, choose_level
from tracker.fit.state import Shared, State, pose
from tracker.model.features import Patch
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


@kernel
def _warp(handle: Handle, in_software: bool) -> int:
    """Place the mesh in the pyramid and return the level that it lies in; in software, also sample it."""
    shared, anchors, pivot, ring, spacing, raster, vertices, texture, _ = handle.value
    scale_rotation, centre = pose(shared.points, shared.mean)[0], np.complex64(0)
    for i in pivot:
        centre += shared.points[i]
    centre *= np.float32(1 / len(pivot))
    level, origin, zoom = choose_level(shared.pyramid, abs(scale_rotation) * spacing)
    for v in range(len(vertices)):
        place = (
            shared.points[anchors[v]]
            if v < len(anchors)
            else scale_rotation * ring[v - len(anchors)] + centre
        )
        vertices[v, 0], vertices[v, 1] = (place - origin).real * zoom, (place - origin).imag * zoom
    if in_software:
        map_pixels(raster, vertices)
        width, height = shared.pyramid.sizes[level, WIDTH], shared.pyramid.sizes[level, HEIGHT]
        sample(shared.pyramid.levels[level], width, height, raster.xs, raster.ys, raster.size, texture)
    return level


@kernel
def _compute_hog(handle: Handle) -> None:
    sampler = handle.value
    width = sampler.raster.width
    compute_hog(sampler.texture, width, sampler.raster.size // width, sampler.hog)


class PatchSampler:
    """Reads HOG of a patch under the state's points into `features`."""

    def __init__(self, patch: Patch, state: State, warper: Warper) -> None:
        frame = patch.frame
        hog = hog_buffers(patch.hog, frame.width, frame.height)
        ring = np.array(patch.ring, np.float32, order="C").view(np.complex64).ravel()
        mesh = patch.anchors.copy(), patch.pivot.copy(), ring, patch.spacing, make_raster(frame)
        texture = padded(frame.mask.size)
        self._vertices = np.zeros(frame.vertices.shape, np.float32)
        self._handle = Handle(_Sampler(state.shared, *mesh, self._vertices, texture, hog))
        self._pyramid, self._frame, self._warper = state.shared.pyramid, frame, warper
        self._in_software = warper.name == "software"
        self.texture = texture[: frame.mask.size].reshape(frame.mask.shape)
        self.features = hog.values[: patch.size(len(state.points))]

    def warp(self) -> None:
        level = _warp(self._handle, self._in_software)
        if not self._in_software:
            width, height = self._pyramid.sizes[level]
            image = self._pyramid.levels[level][: width * height].reshape(height, width)
            self.texture[:] = self._warper.analyse(image, self._frame, self._vertices)

    def read(self) -> None:
        self.warp()
        _compute_hog(self._handle)
