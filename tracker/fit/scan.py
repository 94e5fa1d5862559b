"""The detector's kernels: score every window of one band of one level of an image pyramid."""

from typing import NamedTuple

import numpy as np

from tracker.arrays import Array
from tracker.compiled.jit import Handle, kernel, subkernel
from tracker.compiled.simd import LANES, fill, load, maximum, padded, ramp, store
from tracker.fit.hog import HogBuffers, compute_hog, hog_buffers
from tracker.fit.network import PackedNetwork, pack_network, predict
from tracker.model.detector import TEMPLATES, WINDOW, WINDOW_FEATURES, Detector
from tracker.model.features import CELL, ORIENTATIONS
from tracker.warp.software import bilinear

TILE_WIDTH, TILE_HEIGHT = 368, 176
"""A level is scanned in tiles of at most this size, which stay in the processor's cache."""


class PackedDetector(NamedTuple):
    templates: Array
    """(WINDOW_FEATURES, TEMPLATES)."""
    biases: Array
    ranker: PackedNetwork
    texture: Array
    hog: HogBuffers
    scores: Array
    window: Array
    hits: Array
    """A row a hit: its window's corner x and y in the tile, then the ranker's outputs."""


def pack_detector(detector: Detector) -> PackedDetector:
    size = TILE_WIDTH * TILE_HEIGHT
    return PackedDetector(
        np.array(detector.templates.T, np.float32, order="C"),
        np.array(detector.biases, np.float32),
        pack_network(detector.ranker),
        padded(size),
        hog_buffers(detector.hog, TILE_WIDTH, TILE_HEIGHT),
        padded(size // CELL**2),
        padded(WINDOW_FEATURES),
        np.zeros((size // CELL**2, 7), np.float32),
    )


@subkernel
def _screen(detector: PackedDetector, columns: int, rows: int) -> None:
    """The best template's score at each cell, for 32 windows at a time."""
    assert TEMPLATES == 4
    values, weights, biases = detector.hog.values, detector.templates, detector.biases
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
        store(detector.scores, first, maximum(maximum(a0, b0), maximum(c0, d0)))
        store(detector.scores, first + LANES, maximum(maximum(a1, b1), maximum(c1, d1)))


@subkernel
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
    handle: Handle,
    pixels: Array,
    origin: complex,
    step: complex,
    width: int,
    height: int,
    min_score: float,
    slack: float,
) -> int:
    """Resample a tile of a 2D uint16 image at `origin + z * step`, and count the hits over `min_score`.

    Only the peaks of the templates' score are ranked, or with `slack`, every window above minus that.
    """
    detector = handle.value
    for y in range(height):
        for x in range(0, width, LANES):
            start = origin + complex(x, y) * step
            xs, ys = ramp() * step.real + start.real, ramp() * step.imag + start.imag
            store(detector.texture, y * width + x, bilinear(pixels, pixels.shape[1], pixels.shape[0], xs, ys))
    compute_hog(detector.texture, width, height, detector.hog)
    columns, rows = width // CELL, height // CELL - 1
    _screen(detector, columns, rows)

    count, last_x, last_y = 0, columns - 1 - WINDOW, rows - WINDOW
    for y in range(last_y + 1):
        for x in range(last_x + 1):
            near = slack > 0 and detector.scores[y * columns + x] > -slack
            if near or _is_peak(detector.scores, x, y, columns, last_x, last_y):
                for k in range(ORIENTATIONS):
                    for row in range(WINDOW):
                        values = load(detector.hog.values, (k * rows + y + row) * columns + x)
                        store(detector.window, (k * WINDOW + row) * WINDOW, values)
                predict(detector.ranker, detector.window)
                if detector.ranker.result[0] > min_score:
                    detector.hits[count, 0], detector.hits[count, 1] = x * CELL, y * CELL
                    for output in range(5):
                        detector.hits[count, 2 + output] = detector.ranker.result[output]
                    count += 1
    return count
