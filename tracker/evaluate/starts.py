"""Where the papers start a fit, given the true points."""

import numpy as np

from tracker.arrays import Array
from tracker.errors import TrackerError
from tracker.geometry import align, as_complex, as_points, similarity
from tracker.model.scheme import Scheme


def displaced(mean: Array, truth: Array) -> Array:
    """Stegmann's four (N, 2) starts: the mean shape, a tenth of its width or height off the true pose."""
    placed = align(mean, truth)
    return placed + 0.1 * np.ptp(placed, axis=0) * np.array([[[1, 0]], [[-1, 0]], [[0, 1]], [[0, -1]]])


def from_eyes(mean: Array, truth: Array, scheme: Scheme) -> Array:
    """Wang's start: the mean shape, with the centres of its eyes on the true ones.

    The eyes are the first two closed contours, as they are in the iBUG and IMM schemes.
    """
    eyes = [list(contour.points) for contour in scheme.contours if contour.closed][:2]
    if len(eyes) < 2:
        raise TrackerError("a start from the eyes needs two closed contours: use the start `displaced`")
    scale_rotation, shift = similarity(
        *(np.stack([shape[eye].mean(0) for eye in eyes]) for shape in (mean, truth))
    )
    return as_points(scale_rotation * as_complex(mean) + shift)
