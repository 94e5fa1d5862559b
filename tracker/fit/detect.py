"""Proposing where objects may be, at every size, for the search to fit and the verifier to score."""

import cmath
import math
from collections.abc import Iterator
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from tracker.arrays import Array
from tracker.compiled.jit import Handle, kernel
from tracker.compiled.simd import padded, round_up
from tracker.fit.roi import Image, as_image, halve, shrink
from tracker.fit.scan import TILE_HEIGHT, TILE_WIDTH, pack_detector, scan_tile
from tracker.geometry import as_complex, radius
from tracker.limits import MAX_SIDE
from tracker.model.detector import WINDOW_PIXELS, Detector
from tracker.model.features import CELL

PARTS = 4
"""On video, a scan of the whole frame is spread over this many frames."""
_PAD = 8
"""Level pixels past the image's edge, so that a window can hang a quarter outside."""
_SMALL_IMAGE = 200_000
"""Below this many pixels, a level for smaller objects costs little."""


class Proposal(NamedTuple):
    """`scale_rotation * detector.start + centre` is the start, as x + iy. `radius` is in image pixels."""

    score: float
    scale_rotation: complex
    centre: complex
    radius: float

    def repeats(self, other: "Proposal") -> bool:
        """Whether a search from the one would go where a search from the other did."""
        return abs(self.centre - other.centre) + abs(self.radius - other.radius) < 0.25 * self.radius


class Tile(NamedTuple):
    """Part of a level with pixels `step` wide, resampled from the image halved `octave` times."""

    octave: int
    step: float
    left: int
    top: int
    width: int
    height: int


def _cuts(length: float, maximum: int) -> list[tuple[int, int]]:
    """The starts and sizes of equal tiles that between them hold every window along one axis."""
    total, overlap = max(math.ceil(length) + 2 * _PAD, WINDOW_PIXELS + CELL), WINDOW_PIXELS - CELL
    count = math.ceil((total - overlap) / (maximum - overlap))
    stride = math.ceil((total - overlap) / count / CELL) * CELL
    first = (math.ceil(length) - total) // 2
    return [(first + index * stride, stride + overlap) for index in range(count)]


@lru_cache(maxsize=8)
def plan(width: int, height: int) -> tuple[tuple[Tile, ...], ...]:
    """The tiles of every level, half an octave apart, in PARTS groups of about equal area."""
    tiles, level = [], 1 if width * height < _SMALL_IMAGE or min(width, height) < 32 else 2
    while min(width, height) / (step := 2 ** (level / 2)) >= WINDOW_PIXELS * 0.55:
        for top, rows in _cuts(height / step, TILE_HEIGHT):
            tiles += [
                Tile(level // 2, step, x, top, round_up(w), rows) for x, w in _cuts(width / step, TILE_WIDTH)
            ]
        level += 1
    parts: list[list[Tile]] = [[] for _ in range(PARTS)]
    for tile in sorted(tiles, key=lambda tile: -tile.width * tile.height):
        min(parts, key=lambda part: sum(tile.width * tile.height for tile in part)).append(tile)
    return tuple(map(tuple, parts))


@kernel
def _shrink(pixels: Array, width: int, height: int, channels: int, step: int, row: Array, out: Array) -> None:
    shrink(Image(pixels, width, height, channels), 0, 0, step, width // step, height // step, row, out)


@kernel
def _halve(pixels: Array, out: Array) -> None:
    halve(pixels, pixels.shape[1], pixels.shape[0], out)


class Proposer:
    def __init__(self, detector: Detector) -> None:
        self.detector = pack_detector(detector)
        self.scan_tile = partial(scan_tile, Handle(self.detector))
        self._row = padded(MAX_SIDE, np.uint16)
        self._start, self._radius = as_complex(detector.start), float(radius(detector.start))
        self._buffers: dict[int, Array] = {}

    def start(self, proposal: Proposal) -> Array:
        """The (N, 2) points to search from."""
        return (
            (proposal.scale_rotation * self._start + proposal.centre)
            .astype(np.complex64)
            .view(np.float32)
            .reshape(-1, 2)
        )

    def _octave(self, image: Array, octave: int, made: dict[int, Array]) -> Array:
        if octave not in made:
            height, width = image.shape[0] >> octave, image.shape[1] >> octave
            if octave not in self._buffers or self._buffers[octave].shape != (height, width):
                self._buffers[octave] = padded(height * width, np.uint16)[: height * width].reshape(
                    height, width
                )
            made[octave] = self._buffers[octave]
            if octave <= 1:
                _shrink(*as_image(image), 1 << octave, self._row, made[octave])
            else:
                _halve(self._octave(image, octave - 1, made), made[octave])
        return made[octave]

    def scan(
        self, image: Array, min_score: float, part: int | None = None, slack: float = 0.0
    ) -> Iterator[tuple[Tile, Array]]:
        """Each tile with its rows of `detector.hits`, valid until the next tile is scanned."""
        parts, made = plan(image.shape[1], image.shape[0]), dict[int, Array]()
        for tile in (tile for tiles in (parts if part is None else [parts[part % PARTS]]) for tile in tiles):
            step = tile.step / (1 << tile.octave)
            left, top = (tile.left + 0.5) * step - 0.5, (tile.top + 0.5) * step - 0.5
            pixels = self._octave(image, tile.octave, made)
            count = self.scan_tile(pixels, left, top, step, tile.width, tile.height, min_score, slack)
            yield tile, self.detector.hits[:count]

    def propose(
        self, image: Array, min_score: float, part: int | None = None, slack: float = 0.0
    ) -> list[Proposal]:
        """The proposals that score over `min_score`, best first, in the whole image or one of its PARTS."""
        proposals = []
        for tile, hits in self.scan(image, min_score, part, slack):
            for left, top, score, scale, roll, x, y in hits.tolist():
                middle = complex(tile.left + left, tile.top + top) + WINDOW_PIXELS / 2 * (1 + 1j)
                centre = (middle + complex(x, y) * self._radius) * tile.step - (0.5 + 0.5j)
                scale_rotation = tile.step * cmath.exp(complex(min(max(scale, -0.5), 0.5), roll))
                proposals.append(Proposal(score, scale_rotation, centre, abs(scale_rotation) * self._radius))
        return sorted(proposals, key=lambda proposal: -proposal.score)
