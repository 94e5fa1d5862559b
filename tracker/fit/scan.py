"""The detector's kernels: score every window of one band of one level of an image pyramid."""

from typing import NamedTuple

import numpy as np

from tracker.arrays import Array
from tracker.compiled.jit import Box, kernel, part
from tracker.compiled.simd import LANES, fill, larger, load, padded, ramp, store
from tracker.fit.hog import Cells, describe, make_cells
from tracker.fit.network import Machine, make_machine, predict
from tracker.model.detector import TEMPLATES, WINDOW, WINDOW_FEATURES, Detector
from tracker.model.features import CELL, ORIENTATIONS
from tracker.warp.software import bilinear

TILE_WIDTH, TILE_HEIGHT = 368, 176
"""A level is scanned in tiles of at most this size, which stay in the processor's cache."""


class Scanner(NamedTuple):
    templates: Array
    """(WINDOW_FEATURES, TEMPLATES)."""
    biases: Array
    ranker: Machine
    texture: Array
    cells: Cells
    scores: Array
    window: Array
    hits: Array
    """A row a hit: its window's corner x and y in the tile, then the ranker's outputs."""


def make_scanner(detector: Detector) -> Scanner:
    size = TILE_WIDTH * TILE_HEIGHT
    return Scanner(
        np.array(detector.templates.T, np.float32, order="C"),
        np.array(detector.biases, np.float32),
        make_machine(detector.ranker),
        padded(size),
        make_cells(detector.hog, TILE_WIDTH, TILE_HEIGHT),
        padded(size // CELL**2),
        padded(WINDOW_FEATURES),
        np.zeros((size // CELL**2, 7), np.float32),
    )


@part
def _screen(scanner: Scanner, columns: int, rows: int) -> None:
    """The best template's score at each cell, for 32 windows at a time."""
    assert TEMPLATES == 4
    values, weights, biases = scanner.cells.values, scanner.templates, scanner.biases
    for first in range(0, (rows - WINDOW + 1) * columns, 2 * LANES):
        a0 = a1 = fill(biases[0])
        b0 = b1 = fill(biases[1])
        c0 = c1 = fill(biases[2])
        d0 = d1 = fill(biases[3])
        for k in range(ORIENTATIONS):
            for y in range(WINDOW):
                for x in range(WINDOW):
                    at, f = first + (k * rows + y) * columns + x, np.uint64((k * WINDOW + y) * WINDOW + x)
                    u, v = load(values, at), load(values, at + LANES)
                    a0, a1 = a0 + u * weights[f, 0], a1 + v * weights[f, 0]
                    b0, b1 = b0 + u * weights[f, 1], b1 + v * weights[f, 1]
                    c0, c1 = c0 + u * weights[f, 2], c1 + v * weights[f, 2]
                    d0, d1 = d0 + u * weights[f, 3], d1 + v * weights[f, 3]
        store(scanner.scores, first, larger(larger(a0, b0), larger(c0, d0)))
        store(scanner.scores, first + LANES, larger(larger(a1, b1), larger(c1, d1)))


@part
def _is_peak(scores: Array, x: int, y: int, columns: int, last_x: int, last_y: int) -> bool:
    at = y * columns + x
    return scores[at] > 0 and not (
        (x > 0 and scores[at - 1] > scores[at])
        or (x < last_x and scores[at + 1] >= scores[at])
        or (y > 0 and scores[at - columns] > scores[at])
        or (y < last_y and scores[at + columns] >= scores[at])
    )


@kernel
def scan_tile(
    box: Box,
    pixels: Array,
    left: float,
    top: float,
    step: float,
    width: int,
    height: int,
    least: float,
    slack: float,
) -> int:
    """Resample a tile of a 2D uint16 image from (`left`, `top`) at `step`; count the hits over `least`.

    Only the peaks of the templates' score are ranked, or with `slack`, every window above minus that.
    """
    scanner = box.value
    for y in range(height):
        for x in range(0, width, LANES):
            xs, ys = (ramp() + x) * step + left, fill(y * step + top)
            store(scanner.texture, y * width + x, bilinear(pixels, pixels.shape[1], pixels.shape[0], xs, ys))
    describe(scanner.texture, width, height, scanner.cells)
    columns, rows = width // CELL, height // CELL - 1
    _screen(scanner, columns, rows)

    count, last_x, last_y = 0, columns - 1 - WINDOW, rows - WINDOW
    for y in range(last_y + 1):
        for x in range(last_x + 1):
            near = slack > 0 and scanner.scores[y * columns + x] > -slack
            if near or _is_peak(scanner.scores, x, y, columns, last_x, last_y):
                for k in range(ORIENTATIONS):
                    for row in range(WINDOW):
                        values = load(scanner.cells.values, (k * rows + y + row) * columns + x)
                        store(scanner.window, (k * WINDOW + row) * WINDOW, values)
                predict(scanner.ranker, scanner.window)
                if scanner.ranker.result[0] > least:
                    scanner.hits[count, 0], scanner.hits[count, 1] = x * CELL, y * CELL
                    for output in range(5):
                        scanner.hits[count, 2 + output] = scanner.ranker.result[output]
                    count += 1
    return count
