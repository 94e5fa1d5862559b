"""Proposing where objects may be, at every size, for the search to fit and the verifier to score."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from tracker.arrays import Array
from tracker.compiled.jit import Handle, kernel
from tracker.compiled.simd import padded
from tracker.fit.roi import Image, as_image, halve, shrink
from tracker.fit.scan import pack_detector, scan_tile
from tracker.fit.tiles import Tile, plan, whole
from tracker.geometry import as_complex, radius
from tracker.limits import MAX_SIDE
from tracker.model.detector import WINDOW_PIXELS, Detector

_HALF = 0.5 + 0.5j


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
        self, image: Array, min_score: float, tiles: Sequence[Tile] | None = None, slack: float = 0.0
    ) -> Iterator[tuple[Tile, Array]]:
        """Each tile, by default of the upright scan, with its hits, valid until the next tile is scanned."""
        made: dict[int, Array] = {}
        for tile in whole(plan(image.shape[1], image.shape[0]).upright) if tiles is None else tiles:
            pixels, zoom = self._octave(image, tile.octave, made), 0.5**tile.octave
            origin = (tile.origin + _HALF) * zoom - _HALF
            margin = 0.0 if tile.rolled else slack
            count = self.scan_tile(
                pixels, origin, tile.step * zoom, tile.width, tile.height, min_score, margin
            )
            yield tile, self.detector.hits[:count]

    def propose(
        self, image: Array, min_score: float, tiles: Sequence[Tile] | None = None, slack: float = 0.0
    ) -> list[Proposal]:
        """The proposals that score over `min_score`, best first."""
        found = [(tile, hits.copy()) for tile, hits in self.scan(image, min_score, tiles, slack) if len(hits)]
        if not found:
            return []
        origin, step, rolled = (
            np.repeat(column, [len(hits) for _, hits in found])
            for column in zip(*((tile.origin, tile.step, tile.rolled) for tile, _ in found), strict=True)
        )
        left, top, score, scale, roll, x, y = np.concatenate([hits for _, hits in found], dtype=float).T
        middle = left + 1j * top + (WINDOW_PIXELS - 1) * _HALF + (x + 1j * y) * self._radius
        scale_rotation = step * np.exp(scale.clip(-0.5, 0.5) + 1j * roll)
        columns = score, scale_rotation, origin + middle * step, abs(scale_rotation) * self._radius, rolled
        order = np.argsort(-score, kind="stable")
        return list(map(Proposal._make, zip(*(each[order].tolist() for each in columns), strict=True)))
