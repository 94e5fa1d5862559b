"""A thumbnail of an object in every frame, which shows for a microsecond's work that its picture jumped."""

from typing import NamedTuple

import numpy as np

from tracker.arrays import Array
from tracker.compiled.jit import Handle, kernel, subkernel
from tracker.compiled.simd import LANES, load, minimum, padded, ramp, store
from tracker.fit.roi import FIXED_POINT, HEIGHT, WIDTH, choose_level
from tracker.fit.state import Shared, State, pose
from tracker.warp.software import bilinear

_SIDE = LANES
_SPACING = 2.8 / _SIDE
"""In radii."""


class _Memory(NamedTuple):
    shared: Shared
    pixels: Array
    edges: Array
    last: Array
    marked: Array


@subkernel
def _sample(memory: _Memory, scale_rotation: complex, centre: complex) -> None:
    pyramid = memory.shared.pyramid
    level, origin, zoom = choose_level(pyramid, abs(scale_rotation) * _SPACING)
    step = scale_rotation * (_SPACING * zoom)
    corner = (centre - origin) * zoom - step * ((_SIDE - 1) * (0.5 + 0.5j))
    width, height = pyramid.sizes[level, WIDTH], pyramid.sizes[level, HEIGHT]
    for y in range(_SIDE):
        start = corner + step * complex(0, y)
        xs, ys = ramp() * step.real + start.real, ramp() * step.imag + start.imag
        store(memory.pixels, y * _SIDE, bilinear(pyramid.levels[level], width, height, xs, ys))


@subkernel
def _differences(pixels: Array, edges: Array) -> None:
    """Across and down. Unlike the pixels, they are much the same under another exposure."""
    inside = minimum(_SIDE - 1 - ramp(), 1)
    for at in range(0, _SIDE * (_SIDE - 1), _SIDE):
        row = load(pixels, at)
        store(edges, 2 * at, (load(pixels, at + 1) - row) * inside)
        store(edges, 2 * at + _SIDE, load(pixels, at + _SIDE) - row)


@subkernel
def _change(edges: Array, others: Array) -> float:
    """1 less their correlation."""
    product = own = other = np.float32(_SIDE**2 * FIXED_POINT**2)  # so that two flat pictures are alike
    for i in range(len(edges)):
        product += edges[i] * others[i]
        own += edges[i] * edges[i]
        other += others[i] * others[i]
    return 1 - product / np.sqrt(np.float64(own) * np.float64(other))


@kernel
def _update(handle: Handle) -> tuple[float, float]:
    memory = handle.value
    for i in range(len(memory.edges)):
        memory.last[i] = memory.edges[i]
    scale_rotation, centre = pose(memory.shared.points, memory.shared.mean)
    _sample(memory, scale_rotation, centre)
    _differences(memory.pixels, memory.edges)
    return _change(memory.edges, memory.last), _change(memory.edges, memory.marked)


class Thumbnail:
    """Of one track, starting under the state's points."""

    def __init__(self, state: State) -> None:
        self._edges, last, self._marked = (padded(2 * _SIDE**2) for _ in range(3))
        self._handle = Handle(_Memory(state.shared, padded(_SIDE**2), self._edges, last, self._marked))
        self.update()
        self.mark()

    def update(self) -> tuple[float, float]:
        """Take it again. Returns its change, from 0 to about 1: since the last, and since the marked one."""
        return _update(self._handle)

    def mark(self) -> None:
        self._marked[:] = self._edges
