"""Stegmann's point-to-curve error (section 5.5), in pixels."""

import numpy as np

from tracker.arrays import Array
from tracker.model.scheme import Scheme


def point_to_curve(found: Array, truth: Array, scheme: Scheme, known: Array | None = None) -> Array:
    """The mean distance from each landmark to the true contour's two segments that meet at its counterpart.

    An isolated point has no segments, so its distance is to the counterpart itself. Only the points and
    segments that are `known`, by an (N,) mask, count.
    """
    offsets = (found - truth)[..., None, :]
    known = np.ones(scheme.count, bool) if known is None else known
    segments = (truth[..., scheme.neighbours, :] - truth[..., None, :]) * known[scheme.neighbours, None]
    along = (offsets * segments).sum(-1) / np.maximum((segments**2).sum(-1), 1e-12)
    return (
        np.linalg.norm(offsets - np.clip(along, 0, 1)[..., None] * segments, axis=-1)
        .min(-1)
        .mean(-1, where=known)
    )
