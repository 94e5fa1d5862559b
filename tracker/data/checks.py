"""Finding the examples that would spoil a model. Distances are in radii of the shape."""

from typing import NamedTuple

import numpy as np

from tracker.arrays import Array
from tracker.data.annotations.entry import present
from tracker.data.annotations.read import Label
from tracker.data.impute import smooth_covariance
from tracker.geometry import as_complex, as_points, complex_similarity, radius

MIN_POINTS, MAX_POINTS = 3, 512
MIN_RADIUS = 2.0  # pixels
FEWEST_TO_COMPARE = 4
# Each bound lies above what the worst real profile reaches when it is alone among frontal faces.
WORST_POINT, WORST_AVERAGE, WORST_DISTANCE, SWAP_MARGIN = 0.5, 0.135, 1.05, 0.25
ODD_POINT, ODD_DISTANCE = 0.2, 0.3
NOISE, FOLDS = 0.03, 5
FAR = "the shape is far from the others"


class Verdicts(NamedTuple):
    """Causes by example: `bad` ones cannot be right, and `odd` ones may be."""

    bad: dict[int, str]
    odd: dict[int, str]


def lies_outside(points: Array, size: tuple[int, int]) -> bool:
    """Whether (N, 2) points are further out than those of a face that the picture's edge cuts."""
    beyond = np.maximum(-1 - points, points - size).max(1)[present(points)]
    if not (beyond > 0).any():
        return False
    return bool((beyond > 0).mean() > 0.5 or beyond.max() > radius(points[present(points)]))


def label_fault(label: Label, count: int) -> str | None:
    """What is wrong with one label, where the others have `count` points."""
    if len(label.points) != count:
        return f"has {len(label.points)} points, where the others have {count}"
    points = label.points[present(label.points)]
    if len(points) < max(MIN_POINTS, count / 3):
        return f"has only {len(points)} of its {count} points, too few to fill in the rest"
    if lies_outside(points, label.size):
        return "has points far outside the {}x{} picture".format(*label.size)
    if radius(points) < MIN_RADIUS:
        return "has all its points in one place: they should be in pixels"
    return None


def unit(shapes: Array) -> Array:
    """(..., N, 2) shapes as complex (..., N), centred and of length 1, so a dot product is a correlation."""
    numbers = as_complex(shapes)
    numbers = numbers - numbers.mean(-1, keepdims=True)
    return numbers / np.linalg.norm(numbers, axis=-1, keepdims=True)


def judge_shapes(shapes: Array) -> Verdicts:
    """Compare each of (P, N, 2) shapes with the rest."""
    verdicts = Verdicts({}, {})
    if len(shapes) < FEWEST_TO_COMPARE:
        return verdicts
    units = unit(shapes)
    typical = _typical(units)
    straight, mirrored = abs(units @ typical.conj()), abs(units @ typical)
    distances = np.sqrt(np.maximum(2 - 2 * straight, 0))
    swapped = (mirrored > straight + SWAP_MARGIN) & (mirrored > 0.8)
    scale = np.sqrt(shapes.shape[1])
    errors = _unexplained(as_points(scale * _rotated(units, typical)), as_points(scale * typical))
    worst, average = errors.max(1), np.sqrt((errors**2).mean(1))

    def above(values: Array, floor: float, times: float) -> Array:
        # A hand or a body varies more than a face, so the bounds rise with what is usual.
        return values > max(floor, times * np.median(values))

    jumbled = above(average, WORST_AVERAGE, 3) | above(distances, WORST_DISTANCE, 2.5)
    stray, odd = above(worst, WORST_POINT, 4), above(worst, ODD_POINT, 4)
    for index in np.flatnonzero(swapped | jumbled | odd | above(distances, ODD_DISTANCE, 2.5)).tolist():
        point = f"{FAR}, most of all at point {errors[index].argmax()} (counting from 0)"
        if swapped[index]:
            verdicts.bad[index] = "left and right are swapped"
        elif jumbled[index]:
            one_point = worst[index] > 4 * average[index]
            verdicts.bad[index] = point if one_point else f"{FAR}: check the order of its points"
        elif odd[index]:
            (verdicts.bad if stray[index] else verdicts.odd)[index] = point
        elif _is_alone(units, index):
            verdicts.odd[index] = FAR
    return verdicts


def _rotated(units: Array, target: Array) -> Array:
    return units * np.exp(1j * np.angle(complex_similarity(units, target)[0]))


def _typical(units: Array) -> Array:
    """A median shape, with the handedness of the majority."""
    sample = units[:: len(units) // 200 + 1]
    typical = sample[np.median(abs(sample @ sample.conj().T), axis=1).argmax()]
    same = abs(units @ typical.conj()) >= abs(units @ typical)
    if same.mean() < 0.5:
        typical, same = typical.conj(), ~same
    return unit(np.median(as_points(_rotated(units[same], typical)), axis=0))


def _unexplained(shapes: Array, typical: Array) -> Array:
    """(P, N): how far each point is from where smooth bending and the other shapes' modes can put it."""
    offsets = (shapes - typical).reshape(len(shapes), -1)
    prior = smooth_covariance(typical, bending=0.15, noise=NOISE)

    def errors(rows: Array, covariance: Array) -> Array:
        residuals = NOISE**2 * rows @ np.linalg.inv(covariance)
        return np.linalg.norm(residuals.reshape(-1, *typical.shape), axis=2)

    # A shape must not explain itself, nor one mistake its repeats: learn from the smoother of the others.
    result = errors(offsets, prior)
    trusted = result.max(1) <= np.quantile(result.max(1), 0.8)
    for fold in range(min(FOLDS, len(shapes))):
        held = np.arange(len(shapes)) % FOLDS == fold
        others = offsets[trusted & ~held]
        result[held] = errors(offsets[held], prior + others.T @ others / max(len(others), 1))
    return result


def _is_alone(units: Array, index: int) -> bool:
    step = len(units) // 2000 + 1  # a sample of a large set, which keeps the whole check linear
    likeness = abs(units[index % step :: step] @ units[index].conj())
    return bool(2 - 2 * np.partition(likeness, -2)[-2] > ODD_DISTANCE**2)
