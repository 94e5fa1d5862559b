"""What the detector scans of an image, and in which frames: tiles of a pyramid, upright and rolled."""

import cmath
import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from tracker.compiled.simd import round_up
from tracker.fit.scan import TILE_HEIGHT, TILE_WIDTH
from tracker.model.detector import WINDOW_PIXELS
from tracker.model.features import CELL

PARTS = 4
"""On video, the upright scan is spread over this many frames."""
ROLLED_PARTS, SMALL_ROLLED_PARTS = 12, 60
"""And the rolled scans over this many: for large objects, and for small ones."""
_PAD = 8
"""Level pixels past the image's edge, so that a window can hang a quarter outside."""
_SMALL_IMAGE = 200_000
"""Below this many pixels, a level for smaller objects costs little."""


class Tile(NamedTuple):
    """Part of a level, resampled from the image halved `octave` times.

    The tile's pixel z = x + iy lies at `origin + z * step` in the image, so a complex `step` rolls it.
    """

    octave: int
    origin: complex
    step: complex
    width: int
    height: int

    @property
    def rolled(self) -> bool:
        return abs(cmath.phase(self.step)) > 0.1


class Plan(NamedTuple):
    """Three scans, each in parts of about equal area."""

    upright: list[list[Tile]]
    rolled: list[list[Tile]]
    small_rolled: list[list[Tile]]

    def of_frame(self, number: int) -> list[Tile]:
        return [tile for scan in self for tile in scan[number % len(scan)]]


def whole(*scans: Sequence[Sequence[Tile]]) -> list[Tile]:
    return [tile for scan in scans for part in scan for tile in part]


def _cuts(length: float, maximum: int) -> list[tuple[int, int]]:
    """The starts and sizes of equal tiles that between them hold every window along one axis."""
    total, overlap = max(math.ceil(length) + 2 * _PAD, WINDOW_PIXELS + CELL), WINDOW_PIXELS - CELL
    count = math.ceil((total - overlap) / (maximum - overlap))
    stride = math.ceil((total - overlap) / count / CELL) * CELL
    first = (math.ceil(length) - total) // 2
    return [(first + index * stride, stride + overlap) for index in range(count)]


def _tiles(width: int, height: int, levels: range, degrees: int) -> list[Tile]:
    """Levels half an octave apart, of the image's bounding box in axes rolled clockwise."""
    roll = cmath.rect(1, math.radians(degrees))
    cos, sin = round(abs(roll.real), 9), round(abs(roll.imag), 9)
    across, down = width * cos + height * sin, width * sin + height * cos
    corner = complex(width - 1, height - 1) / 2 - roll * complex(across, down) / 2
    return [
        Tile(
            level // 2,
            corner + roll * step * complex(left + 0.5, top + 0.5),
            roll * step,
            round_up(columns),
            rows,
        )
        for level in levels
        if min(width, height) / (step := 2 ** (level / 2)) >= WINDOW_PIXELS * 0.55
        for top, rows in _cuts(down / step, TILE_HEIGHT)
        for left, columns in _cuts(across / step, TILE_WIDTH)
    ]


def _in_parts(tiles: Sequence[Tile], count: int) -> list[list[Tile]]:
    parts: list[list[Tile]] = [[] for _ in range(count)]
    areas = [0] * count
    for tile in sorted(tiles, key=lambda tile: -tile.width * tile.height):
        parts[lightest := areas.index(min(areas))].append(tile)
        areas[lightest] += tile.width * tile.height
    return parts


@lru_cache(maxsize=8)
def plan(width: int, height: int) -> Plan:
    """The detector tolerates about 35 degrees of roll, so quarter turns leave only the diagonals in doubt."""
    first, last = 1 if width * height < _SMALL_IMAGE or min(width, height) < 32 else 2, 32
    large = [(first + 2, degrees) for degrees in (90, 180, 270)] + [
        (first + 3, degrees) for degrees in range(45, 360, 90)
    ]
    rolled = [tile for level, degrees in large for tile in _tiles(width, height, range(level, last), degrees)]
    small = [
        tile for degrees in (90, 180, 270) for tile in _tiles(width, height, range(first, first + 2), degrees)
    ]
    return Plan(
        _in_parts(_tiles(width, height, range(first, last), 0), PARTS),
        _in_parts(rolled, ROLLED_PARTS),
        _in_parts(small, SMALL_ROLLED_PARTS),
    )
