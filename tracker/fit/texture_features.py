"""Texture features: HOG of the image, warped to a patch's frame."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tracker.arrays import Array
from tracker.compiled.handle import Handle, Link, bind
from tracker.compiled.jit import routine, subkernel
from tracker.compiled.memory import packed, padded, zeros
from tracker.fit.hog import HogBuffers, compute_hog, hog_buffers
from tracker.fit.network import Band
from tracker.fit.roi import FIXED_POINT, HEIGHT, WIDTH, choose_level, halve
from tracker.fit.state import State, pose
from tracker.model.features import ORIENTATIONS, Patch, hog_size
from tracker.warp.software import Places, Raster, make_places, make_raster, map_pixels, sample
from tracker.warp.warper import Warper


class _Mesh(NamedTuple):
    anchors: Array
    pivot: Array
    ring: Array
    spacing: float
    vertices: Array
    raster: Raster
    places: Places
    texture: Array


class _Description(NamedTuple):
    texture: Array
    width: int
    height: int
    hog: HogBuffers
    intensity_gain: float
    intensities: Array


@subkernel
def _place_mesh(handle: Handle, state: Handle) -> int:
    """Place the vertices in the pyramid, and return the level that they lie in."""
    mesh, shared = handle.value, state.value
    anchors, vertices = mesh.anchors, mesh.vertices
    scale_rotation, centre = pose(shared.points, shared.mean)[0], np.complex64(0)
    for i in range(len(mesh.pivot)):
        centre += shared.points[mesh.pivot[i]]
    centre *= np.float32(1 / len(mesh.pivot))
    level, origin, zoom = choose_level(shared.pyramid, abs(scale_rotation) * mesh.spacing)
    for v in range(len(vertices)):
        place = (
            shared.points[anchors[v]]
            if v < len(anchors)
            else scale_rotation * mesh.ring[v - len(anchors)] + centre
        )
        vertices[v, 0], vertices[v, 1] = (place - origin).real * zoom, (place - origin).imag * zoom
    return level


@routine
def _place(handle: Handle, state: Handle) -> int:
    return _place_mesh(handle, state)


@routine
def _warp(handle: Handle, state: Handle) -> float:
    mesh, pyramid, level = handle.value, state.value.pyramid, _place_mesh(handle, state)
    map_pixels(mesh.raster, mesh.vertices, mesh.places)
    width, height = pyramid.sizes[level, WIDTH], pyramid.sizes[level, HEIGHT]
    sample(pyramid.levels[level], width, height, mesh.places, mesh.raster.size, mesh.texture)
    return 0.0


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


@routine
def _describe(handle: Handle, state: Handle) -> float:
    texture, width, height, hog, intensity_gain, intensities = handle.value
    compute_hog(texture, width, height, hog)
    if intensity_gain:
        _intensities(texture, width, height, intensity_gain, intensities)
    return 0.0


class PatchSampler:
    """Its `links` write HOG of a patch under a state's points into `features`.

    With any but the software warper, they expect the `texture` to have been filled from `warp`.
    """

    def __init__(self, patch: Patch, features: Array, state: State, warper: Warper) -> None:
        frame, self._frame, self._warper = patch.frame, patch.frame, warper
        width, height, cells = int(frame.width), int(frame.height), hog_size(frame.width, frame.height)
        self.in_software, self._vertices = warper.name == "software", zeros(frame.vertices.shape)
        texture = state.scratch("texture", width * height) if self.in_software else padded(width * height)
        self.texture = texture[: width * height].reshape(height, width)
        landmarks = packed(patch.anchors, np.uint32), packed(patch.pivot, np.uint32)
        ring = packed(patch.ring).view(np.complex64).ravel(), float(patch.spacing)
        places = make_places(width * height, state.scratch)
        mesh = Handle(_Mesh(*landmarks, *ring, self._vertices, make_raster(frame), places, texture))
        hog = hog_buffers(patch.hog, width, height, features, state.scratch)
        description = _Description(texture, width, height, hog, float(patch.intensity_gain), features[cells:])
        layout = [part.tobytes() for part in (*landmarks, ring[0], frame.vertices, frame.triangles)]
        self.key = patch.spacing, patch.hog, patch.intensity_gain, width, height, layout, features.ctypes.data
        """Equal for samplers that write the same features to the same place."""
        self.links = [Link("texture", _describe, Handle(description))]
        if self.in_software:
            self.links.insert(0, Link("warp", _warp, mesh))
        else:
            self._place = bind(_place, mesh, then=[state.handle])
        self.bands: list[Band] = [(first, cells // ORIENTATIONS) for first in (0, cells // 2)]
        if patch.intensity_gain:
            self.bands += [(cells + row * width // 2, width // 2) for row in range(0, height // 2, 4)]

    def warp(self, states: Sequence[State]) -> Array:
        """Each state's texture, from one pass of the warper."""
        images, meshes = [], []
        for state in states:
            pyramid, level = state.shared.pyramid, self._place(state.handle)
            width, height = pyramid.sizes[level].tolist()
            images.append(pyramid.levels[level][: width * height].reshape(height, width))
            meshes.append(self._vertices.copy())
        return self._warper.analyse_each(images, self._frame, meshes)
