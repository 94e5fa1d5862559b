"""The AAM step's features: gradient cells of the shape-free texture."""

from typing import NamedTuple

import numpy as np

from tracker.arrays import Array
from tracker.fit.cells import Cells, describe, make_cells
from tracker.fit.state import Shared, State, pose
from tracker.fit.view import choose_level
from tracker.jit import Box, kernel
from tracker.lanes import padded
from tracker.model.stage import Mesh
from tracker.warp.software import Raster, make_raster, map_pixels, sample
from tracker.warp.warper import Warper

_MEAN_SHARE = 0.3


class _Sampler(NamedTuple):
    shared: Shared
    anchors: Array
    ring: Array
    spacing: float
    raster: Raster
    vertices: Array
    texture: Array
    cells: Cells


@kernel
def _warp(box: Box, in_software: bool) -> int:
    """Place the mesh in the view and return the level that it lies in; in software, also sample it."""
    shared, anchors, ring, spacing, raster, vertices, texture, _ = box.value
    turn, centre = pose(shared.points, shared.mean)
    level, origin, zoom = choose_level(shared.region, abs(turn) * spacing)
    for v in range(len(vertices)):
        place = shared.points[anchors[v]] if v < len(anchors) else turn * ring[v - len(anchors)] + centre
        vertices[v, 0], vertices[v, 1] = (place - origin).real * zoom, (place - origin).imag * zoom
    if in_software:
        map_pixels(raster, vertices)
        width, height = shared.region.sizes[level, 0], shared.region.sizes[level, 1]
        sample(shared.region.levels[level], width, height, raster.xs, raster.ys, raster.size, texture)
    return level


@kernel
def _describe(box: Box) -> None:
    sampler = box.value
    width = sampler.raster.width
    describe(sampler.texture, width, sampler.raster.size // width, _MEAN_SHARE, sampler.cells)


class CellSampler:
    """Reads the cells of the shape-free texture under the state's points into `features`."""

    def __init__(self, mesh: Mesh, state: State, warper: Warper) -> None:
        frame, cells = mesh.frame, make_cells(mesh.frame.width, mesh.frame.height)
        ring = np.array(mesh.ring, np.float32, order="C").view(np.complex64).ravel()
        texture, self._vertices = padded(frame.mask.size), np.zeros(frame.vertices.shape, np.float32)
        anchors, raster = mesh.anchors.copy(), make_raster(frame)
        self._box = Box(
            _Sampler(state.shared, anchors, ring, mesh.spacing, raster, self._vertices, texture, cells)
        )
        self._view, self._frame, self._warper = state.shared.region, frame, warper
        self._in_software = warper.name == "software"
        self.texture = texture[: frame.mask.size].reshape(frame.mask.shape)
        self.features = cells.values[: mesh.features]

    def warp(self) -> None:
        level = _warp(self._box, self._in_software)
        if not self._in_software:
            width, height = self._view.sizes[level]
            image = self._view.levels[level][: width * height].reshape(height, width)
            self.texture[:] = self._warper.analyse(image, self._frame, self._vertices)

    def read(self) -> None:
        self.warp()
        _describe(self._box)
