"""Strip features, for learnt ASM steps: a strip along each landmark's normal."""

from typing import NamedTuple

import numpy as np

from tracker.arrays import Array
from tracker.compiled.jit import Handle, bind, kernel, subkernel
from tracker.compiled.simd import LANES, Lanes, fill, load, maximum, padded, round_up, sqrt, store
from tracker.fit.roi import FIXED_POINT, HEIGHT, WIDTH, choose_level
from tracker.fit.state import Shared, State, pose
from tracker.model.features import STRIP_FEATURES, STRIP_LENGTH, STRIP_WIDTH, Strips
from tracker.warp.software import bilinear


class _Sampler(NamedTuple):
    shared: Shared
    normals: Array
    spacing: float
    across: float
    gain: float
    floor: float
    places: Array
    """Four rows, one column a landmark: x and y in the level, and the step in each along the normal."""
    strips: Array
    differences: Array
    features: Array
    """STRIP_FEATURES rows, one column a landmark."""


def normals(points: Array, neighbours: Array) -> Array:
    """Unit (N, 2) normals to the contours. An isolated point's is vertical."""
    x, y = (points[neighbours[:, 1]] - points[neighbours[:, 0]]).T
    angles = np.arctan2(y, x)
    return np.column_stack([np.sin(angles), -np.cos(angles)])


@subkernel
def _at(strips: Array, row: int, column: int) -> Lanes:
    return load(strips, (row * STRIP_WIDTH + column) * LANES)


@subkernel
def _differences(strips: Array, out: Array) -> Lanes:
    """Differences along each half of 16 strips, then across each third. Returns their mean size."""
    count, size = 0, fill(0)
    for row in range(STRIP_LENGTH - 1):
        for first in range(0, STRIP_WIDTH - 2, 2):
            total = fill(0)
            for column in range(first, first + 3):
                total += _at(strips, row + 1, column) - _at(strips, row, column)
            store(out, count * LANES, total)
            count, size = count + 1, size + abs(total)
    for column in range(STRIP_WIDTH - 1):
        for first in range(1, STRIP_LENGTH - 3, 3):
            total = fill(0)
            for row in range(first, first + 3):
                total += _at(strips, row, column + 1) - _at(strips, row, column)
            store(out, count * LANES, total)
            count, size = count + 1, size + abs(total)
    return size * (1 / count)


@kernel
def _read(handle: Handle) -> None:
    shared, directions, spacing, aspect, gain, floor, places, strips, differences, features = handle.value
    pyramid, count, stride = shared.pyramid, len(shared.points), places.shape[1]
    scale_rotation, _ = pose(shared.points, shared.mean)
    level, origin, zoom = choose_level(pyramid, abs(scale_rotation) * spacing)
    for i in range(count):
        place, step = (shared.points[i] - origin) * zoom, scale_rotation * directions[i] * (spacing * zoom)
        places[0, i], places[1, i], places[2, i], places[3, i] = place.real, place.imag, step.real, step.imag
    pixels, width, height = pyramid.levels[level], pyramid.sizes[level, WIDTH], pyramid.sizes[level, HEIGHT]
    # Last block first: what it writes past a row's end is then overwritten by the next row's start.
    for first in range(stride - LANES, -1, -LANES):
        x, y = load(places, first), load(places, stride + first)
        dx, dy = load(places, 2 * stride + first), load(places, 3 * stride + first)
        for row in range(STRIP_LENGTH):
            for column in range(STRIP_WIDTH):
                along, across = row - STRIP_LENGTH // 2, (column - STRIP_WIDTH // 2) * aspect
                value = bilinear(
                    pixels, width, height, x + dx * along - dy * across, y + dy * along + dx * across
                )
                store(strips, (row * STRIP_WIDTH + column) * LANES, value)
        scale = gain / (_differences(strips, differences) + floor)
        for k in range(STRIP_FEATURES // 2):
            difference = load(differences, k * LANES) * scale
            store(features, 2 * k * count + first, sqrt(maximum(difference, 0)))
            store(features, (2 * k + 1) * count + first, sqrt(maximum(-difference, 0)))


class StripSampler:
    """Reads rectified, normalised differences in the strips at the state's points into `features`.

    The normals are the mean shape's, turned with the pose: those of the fit flip where a contour pinches.
    """

    def __init__(self, definition: Strips, neighbours: Array, state: State) -> None:
        count = len(neighbours)
        directions = normals(state.mean, neighbours).astype(np.float32).view(np.complex64).ravel()
        places = np.zeros((4, round_up(count)), np.float32)
        strips, differences = padded(STRIP_LENGTH * STRIP_WIDTH * LANES), padded(STRIP_FEATURES * LANES)
        features = padded(definition.size(count))
        sizes = definition.spacing, definition.across, definition.gain, definition.floor * FIXED_POINT
        self._handle = Handle(
            _Sampler(state.shared, directions, *sizes, places, strips, differences, features)
        )
        self.features = features[: definition.size(count)]
        self.read = bind(_read, self._handle)
