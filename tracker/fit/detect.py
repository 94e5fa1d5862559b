"""Proposing where objects may be, at every size, for the search to fit and the verifier to score."""

import cmath
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tracker.arrays import Array
from tracker.compiled.handle import Handle, bind
from tracker.compiled.jit import routine
from tracker.compiled.memory import zeros
from tracker.fit.roi import ANY_IMAGE, as_image, attach, halve, make_reader, shrink
from tracker.fit.scan import describe_tile, find_hits, pack_detector, tile_buffers
from tracker.fit.tiles import Tile, plan
from tracker.geometry import as_complex, radius
from tracker.model.detector import WINDOW_PIXELS, Detector

_HALF = 0.5 + 0.5j
_ANY_LEVEL = np.zeros((2, 2), np.uint16)
_ROLLED_MARGIN = 0.5
"""On the templates' score: how far above 0 a rolled window must be."""


class Proposal(NamedTuple):
    """`scale_rotation * detector.start + centre` is the start, as x + iy. `radius` is in image pixels."""

    score: float
    scale_rotation: complex
    centre: complex
    radius: float
    rolled: bool
    """Whether it comes from a rolled scan."""

    def repeats(self, other: "Proposal") -> bool:
        """Whether a search from the one would go where a search from the other did."""
        return abs(self.centre - other.centre) + abs(self.radius - other.radius) < 0.25 * self.radius


@routine
def _shrink(reader: Handle, image: Array, step: int, out: Array) -> None:
    height, width = image.shape[0] // step, image.shape[1] // step
    attach(reader.value, image)
    shrink(reader.value, 0, 0, step, width, height, out)


@routine
def _halve(pixels: Array, out: Array) -> None:
    halve(pixels, pixels.shape[1], pixels.shape[0], out)


class Proposer:
    def __init__(self, detector: Detector) -> None:
        self.buffers = tile_buffers(detector)
        buffers = Handle(self.buffers)
        self.describe = bind(describe_tile, buffers, then=[_ANY_LEVEL, 0j, 0j, 0, 0])
        self._find_hits = [
            bind(find_hits, Handle(pack_detector(detector, turns)), buffers, then=[0, 0, 0.0, 0.0])
            for turns in range(4)
        ]
        self._shrink = bind(_shrink, Handle(make_reader()), then=[ANY_IMAGE, 0, _ANY_LEVEL.ravel()])
        self._start, self._radius = as_complex(detector.start), float(radius(detector.start))
        self._octaves: dict[int, Array] = {}

    def start(self, proposal: Proposal) -> Array:
        """The (N, 2) points to search from."""
        shape = proposal.scale_rotation * self._start + proposal.centre
        return shape.astype(np.complex64).view(np.float32).reshape(-1, 2)

    def _octave(self, image: Array, octave: int, made: set[int]) -> Array:
        if octave not in made:
            made.add(octave)
            shape = image.shape[0] >> octave, image.shape[1] >> octave
            if octave not in self._octaves or self._octaves[octave].shape != shape:
                self._octaves[octave] = zeros(shape, np.uint16)
            if octave <= 1:
                self._shrink(as_image(image), 1 << octave, self._octaves[octave].ravel())
            else:
                _halve(self._octave(image, octave - 1, made), self._octaves[octave])
        return self._octaves[octave]

    def scan(
        self, image: Array, min_score: float, tiles: Sequence[Tile] | None = None, slack: float = 0.0
    ) -> Iterator[tuple[Tile, int, Array]]:
        """Each tile and turn, by default of the upright scan, with its hits, which last until the next."""
        made: set[int] = set()
        for tile in plan(image.shape[1], image.shape[0]).upright if tiles is None else tiles:
            pixels, zoom = self._octave(image, tile.octave, made), 0.5**tile.octave
            self.describe(
                pixels, (tile.origin + _HALF) * zoom - _HALF, tile.step * zoom, tile.width, tile.height
            )
            for turns in tile.turns:
                margin = -_ROLLED_MARGIN if tile.is_rolled(turns) else slack
                count = self._find_hits[turns](tile.width, tile.height, min_score, margin)
                yield tile, turns, self.buffers.hits[:count]

    def propose(
        self, image: Array, min_score: float, tiles: Sequence[Tile] | None = None, slack: float = 0.0
    ) -> list[Proposal]:
        """The proposals that score over `min_score`, best first."""
        proposals = []
        for tile, turns, hits in self.scan(image, min_score, tiles, slack):
            for left, top, score, scale, roll, x, y in hits.tolist():
                step = tile.step * 1j**turns
                middle = tile.origin + (complex(left, top) + (WINDOW_PIXELS - 1) * _HALF) * tile.step
                centre = middle + complex(x, y) * self._radius * step
                scale_rotation = step * cmath.exp(complex(min(max(scale, -0.5), 0.5), roll))
                size = abs(scale_rotation) * self._radius
                proposals.append(Proposal(score, scale_rotation, centre, size, tile.is_rolled(turns)))
        return sorted(proposals, key=lambda proposal: -proposal.score)
