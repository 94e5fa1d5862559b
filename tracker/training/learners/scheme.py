"""Working out a landmark scheme from the shapes alone. Distances are in radii of the shape."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.optimize import linear_sum_assignment

from tracker.arrays import Array
from tracker.geometry import as_complex, as_points, principal_axes, unpose
from tracker.model.scheme import Contour, Scheme
from tracker.training.learners.shape import procrustes_mean

TILTS = np.radians([0, -10, 10, -20, 20, -30, 30])  # where to look for the axis, from the vertical
ASYMMETRY = 0.05  # how far a point may lie from its partner's reflection
LONG_STEP = 0.5


def infer_scheme(shapes: Array, contours: Sequence[Contour] = ()) -> Scheme:
    """The mirror pairs of (P, N, 2) shapes, and contours if none are given."""
    shapes = np.asarray(shapes, float)
    mean = procrustes_mean(shapes)
    aligned = as_complex(unpose(shapes, mean))
    mirror = _mirror(aligned)
    return Scheme(len(mean), tuple(contours) or _contours(aligned, mirror), mirror)


def _mirror(shapes: Array) -> tuple[int, ...]:
    """The pairing under which complex (P, N) shapes have a left-right symmetric member, or none."""
    mean = shapes.mean(0)
    offsets = as_points(shapes - mean).reshape(len(shapes), -1)
    variances, directions = principal_axes(offsets.T @ offsets / len(shapes))
    modes = as_complex((directions * np.sqrt(variances)[:, None])[:8].reshape(-1, len(mean), 2))
    # Footage that favours one side has a lopsided mean, with the frontal view along a leading mode.
    starts = [mean, *(mean + step * mode for mode in modes[:2] for step in (-2, -1, 1, 2))]
    tried: dict[tuple[int, ...], tuple[float, float]] = {}
    for start in starts:
        for tilt in TILTS:
            shape = start * np.exp(1j * tilt)
            for _ in range(4):
                pairs = linear_sum_assignment(abs(shape[:, None] + shape.conj()) ** 2)[1]
                if (key := tuple(pairs.tolist())) in tried:
                    break
                shape, cost, worst = _most_symmetric(mean, modes, pairs)
                tried[key] = cost, worst
    valid = [key for key in tried if all(key[other] == point for point, other in enumerate(key))]
    best = min(valid, key=tried.__getitem__, default=())
    # The mean of a few shapes is itself uncertain, and a few points come near symmetry by chance.
    allowed = ASYMMETRY * min(1, len(mean) / 10) + np.sqrt(shapes.var(0).mean() / len(shapes))
    return best if best and tried[best][1] < allowed and best != tuple(range(len(mean))) else ()


def _most_symmetric(mean: Array, modes: Array, pairs: Array) -> tuple[Array, float, float]:
    """The likely shape that best suits these pairs, with its axis upright; its cost; its worst mismatch."""
    shape, ridge = mean, 0.01 + 1e-3 * len(mean)
    for _ in range(3):
        upright = np.exp(-0.5j * np.angle(-(shape * shape[pairs]).sum()))
        basis = upright * np.vstack([mean, modes])
        mismatch = as_points(basis + basis[:, pairs].conj()).reshape(len(basis), -1)
        gram = mismatch @ mismatch.T
        weights = -np.linalg.solve(gram[1:, 1:] + ridge * np.eye(len(modes)), gram[1:, 0])
        shape = mean + weights @ modes
    shape = shape * upright
    if abs(np.angle(upright)) > TILTS.max() + 0.1:
        return shape, np.inf, np.inf
    errors = abs(shape + shape[pairs].conj())
    return shape, float(errors @ errors + ridge * weights @ weights), float(errors.max())


def _contours(shapes: Array, mirror: tuple[int, ...]) -> tuple[Contour, ...]:
    """People click along one feature and then jump to the next, so cut the sequence at its jumps."""
    mean = shapes.mean(0)
    gaps = abs(mean[:, None] - mean)
    centred = shapes - mean
    products = (centred.conj().T @ centred).real / len(shapes)
    slack = np.sqrt((products.diagonal()[:, None] + products.diagonal() - 2 * products).clip(0))
    if mirror:
        gaps, slack = ((table + table[np.ix_(mirror, mirror)]) / 2 for table in (gaps, slack))
    steps, nearest = gaps.diagonal(1), np.partition(gaps, 1, axis=1)[:, 1]
    jumps = (steps > LONG_STEP) & (steps > 2.2 * np.maximum(nearest[1:], nearest[:-1]))
    # A short jump shows as a step that is both longer and looser than those on either side.
    size = np.sqrt(steps * (slack.diagonal(1) + 0.05 * steps))
    jumps[1:-1] |= size[1:-1] > 1.55 * np.maximum(size[2:], size[:-2])
    cuts = [0, *(np.flatnonzero(jumps) + 1).tolist(), len(mean)]
    return tuple(
        contour for start, stop in pairwise(cuts) for contour in _split(start, stop, mean, gaps, mirror)
    )


def _split(start: int, stop: int, mean: Array, gaps: Array, mirror: tuple[int, ...]) -> list[Contour]:
    """The fewest contours, and then the shortest, that cover a run of points and mirror onto contours."""
    best: dict[int, tuple[float, list[Contour]]] = {start: (0.0, [])}
    for end in range(start + 1, stop + 1):
        options = [(best[end - 1][0] + 100, best[end - 1][1])]  # an isolated point
        for first in range(start, end - 1):
            if contour := _contour(first, end, mean, gaps, mirror):
                length = gaps.diagonal(1)[first : end - 1].sum() + contour.closed * gaps[first, end - 1]
                options.append((best[first][0] + 100 + length, [*best[first][1], contour]))
        best[end] = min(options, key=lambda option: option[0])
    return best[stop][1]


def _contour(first: int, end: int, mean: Array, gaps: Array, mirror: tuple[int, ...]) -> Contour | None:
    count, steps, gap = end - first, gaps.diagonal(1)[first : end - 1], gaps[first, end - 1]
    must_close = False
    if twins := mirror[first:end]:
        if max(twins) - min(twins) != count - 1:
            return None
        hops = {abs(a - b) for a, b in pairwise(twins)}
        must_close = hops != {1}
        if must_close and (hops != {1, count - 1} or gap > 1.5 * steps.max()):
            return None
    closed = must_close or (count > 2 and gap < 1.3 * np.median(steps))
    if closed and gap > LONG_STEP:
        sides = mean[first:end] - np.roll(mean[first:end], 1)
        if abs(np.angle(sides * np.roll(sides, 1).conj()).sum()) < np.pi:  # a figure of eight
            return None
    return Contour(tuple(range(first, end)), bool(closed))
