"""Stegmann's two error measures (section 5.5), in pixels."""

import numpy as np

from tracker.arrays import Array
from tracker.model.scheme import Scheme


def point_to_point(found: Array, truth: Array) -> Array:
    """The mean distance between corresponding landmarks of (..., N, 2) shapes."""
    return np.linalg.norm(found - truth, axis=-1).mean(-1)


def point_to_curve(found: Array, truth: Array, scheme: Scheme) -> Array:
    """The mean distance from each landmark to the true contour's two segments that meet at its counterpart.

    An isolated point has no segments, so its distance is to the counterpart itself.
    """
    offsets = (found - truth)[..., None, :]
    segments = truth[..., scheme.neighbours, :] - truth[..., None, :]
    along = (offsets * segments).sum(-1) / np.maximum((segments**2).sum(-1), 1e-12)
    return np.linalg.norm(offsets - np.clip(along, 0, 1)[..., None] * segments, axis=-1).min(-1).mean(-1)
