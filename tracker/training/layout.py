"""Where a stage looks: its mesh, and the windows of features that its filters read."""

from collections.abc import Sequence

import numpy as np

from tracker.arrays import Array
from tracker.model.features import CELL, ORIENTATIONS, STRIP_FEATURES, Hog, Patch, hog_size
from tracker.warp.frame import ReferenceFrame, delaunay

_MARGIN = 0.42
"""How far the frame reaches past the mean shape, in radii, so that an outline is seen from both sides."""
_WINDOW = 4
_INTENSITIES = 16, 8
"""A window of intensities, with as many values as one of HOG."""
_MAX_WINDOWS = 96


def spread(points: Array, apart: float, limit: int) -> Array:
    """The numbers of up to `limit` points, each the furthest from those before and at least `apart`."""
    chosen = [int(np.linalg.norm(points - points.mean(0), axis=1).argmax())]
    gaps = np.linalg.norm(points - points[chosen[0]], axis=1)
    while len(chosen) < limit and gaps.max() >= max(apart, 1e-6):
        chosen.append(int(gaps.argmax()))
        gaps = np.minimum(gaps, np.linalg.norm(points - points[chosen[-1]], axis=1))
    return np.array(sorted(chosen), np.int32)


def square(mean: Array) -> tuple[Array, float]:
    """The centre and side of the square that a frame covers, in the mean shape's coordinates."""
    return (mean.min(0) + mean.max(0)) / 2, float(np.ptp(mean, axis=0).max()) + 2 * _MARGIN


def _in_frame(points: Array, mean: Array, size: int) -> Array:
    centre, side = square(mean)
    return ((points - centre) * size / side + (size - 1) / 2).astype(np.float32)


def shape_free_patch(mean: Array, anchors: Array, size: int) -> Patch:
    centre, side = square(mean)
    ring = centre + side / 2 * np.array([(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y])
    vertices = _in_frame(np.vstack([mean[anchors], ring]), mean, size)
    frame = ReferenceFrame(vertices, delaunay(vertices), size, size)
    return Patch(
        frame, anchors, np.arange(len(mean), dtype=np.int32), ring.astype(np.float32), side / size, Hog()
    )


def hog_windows(corners: Array, side: int, columns: int, rows: int) -> Array:
    """The features in `side` x `side` cells from each of the (G, 2) `corners`."""
    plane, y, x = np.indices((ORIENTATIONS, side, side)).reshape(3, -1)
    return ((plane * rows + y + corners[:, 1:]) * columns + x + corners[:, :1]).astype(np.int32)


def landmark_windows(mean: Array, size: int) -> Array:
    """Windows of cells around the landmarks, thinned out where they crowd."""
    columns = size // CELL
    cells = (_in_frame(mean, mean, size) - (CELL - 0.5)) / CELL
    corners = np.clip(np.rint(cells - (_WINDOW - 1) / 2), 0, columns - 1 - _WINDOW).astype(int)
    return hog_windows(corners[spread(corners, 1.4, _MAX_WINDOWS)], _WINDOW, columns, columns - 1)


def strip_windows(mean: Array) -> Array:
    """One window for each landmark's strip."""
    landmarks = spread(mean, 0, _MAX_WINDOWS) if len(mean) > _MAX_WINDOWS else np.arange(len(mean))
    return (landmarks[:, None] + len(mean) * np.arange(STRIP_FEATURES)).astype(np.int32)


def rigid_patch(
    pivot: Sequence[int],
    centre: tuple[float, float],
    size: tuple[int, int],
    spacing: float,
    *,
    intensity_gain: float = 0,
) -> Patch:
    """A window of `size` pixels, `spacing` radii apart, at `centre` from the mean of `pivot`."""
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * size
    frame = ReferenceFrame(
        (corners - 0.5).astype(np.float32), np.array([(0, 1, 2), (0, 2, 3)], np.int32), *size
    )
    ring = ((corners - np.divide(size, 2)) * spacing + centre).astype(np.float32)
    return Patch(
        frame, np.empty(0, np.int32), np.array(pivot, np.int32), ring, spacing, Hog(), float(intensity_gain)
    )


def patch_windows(patches: Sequence[Patch]) -> Array:
    """Windows that overlap by about half, across the HOG and any intensities of each patch in turn."""

    def corners(width: int, height: int, size: tuple[int, int]) -> Array:
        spans = [
            np.rint(np.linspace(0, whole - part, int(np.ceil((whole - part) / (0.6 * part))) + 1)).astype(int)
            for whole, part in zip((width, height), size, strict=True)
        ]
        return np.array([(x, y) for x in spans[0] for y in spans[1]])

    windows, first = [], 0
    for patch in patches:
        width, height = patch.frame.width, patch.frame.height
        columns, rows = width // CELL, height // CELL - 1
        windows.append(
            first + hog_windows(corners(columns - 1, rows, (_WINDOW,) * 2), _WINDOW, columns, rows)
        )
        first += hog_size(width, height)
        if patch.intensity_gain:
            y, x = np.indices(_INTENSITIES[::-1]).reshape(2, -1)
            starts = corners(width // 2, height // 2, _INTENSITIES)
            windows.append(first + (y + starts[:, 1:]) * (width // 2) + x + starts[:, :1])
            first += width * height // 4
    return np.vstack(windows).astype(np.int32)
