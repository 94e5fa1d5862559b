"""Filling in missing points from the shapes of the other examples."""

import numpy as np

from tracker.arrays import Array
from tracker.data.annotations.entry import present
from tracker.geometry import as_complex, as_points, complex_similarity, radius, similarity_basis

ROUNDS = 6


def smooth_covariance(mean: Array, *, bending: float, noise: float) -> Array:
    """(2N, 2N): how any object might vary about its (N, 2) `mean` of radius 1, before examples say more.

    It shifts, stretches and bends by `bending`, near points together, and each point errs by `noise`.
    """
    together = np.exp(-0.5 * ((mean[:, None] - mean) ** 2).sum(-1)) + mean @ mean.T + 1
    return np.kron(bending**2 * together + noise**2 * np.eye(len(mean)), np.eye(2))


def impute(shapes: Array) -> Array:
    """(P, N, 2) shapes with each NaN point at its most likely place, given the points that are present.

    The shape model is a Gaussian, learnt from these same shapes by expectation-maximisation.
    """
    known = present(shapes)
    partial = np.flatnonzero(~known.all(1))
    if not len(partial):
        return shapes
    given = as_complex(np.nan_to_num(shapes))
    mean = _mean_of_known(given, known)
    scale_rotation, shift = complex_similarity(given, mean, known)
    filled = np.where(known, scale_rotation * given + shift, mean)
    prior = smooth_covariance(as_points(mean), bending=0.02, noise=0.01)
    # The alignment saw only some of the points, so it must be free to differ from the whole shape's.
    poses = similarity_basis(mean)
    prior += poses.T @ poses
    rows = as_points(filled).reshape(len(shapes), -1)
    # The first round only bends the mean, lest the examples teach the model their own stopgaps.
    covariance = smooth_covariance(as_points(mean), bending=0.1, noise=0.015)
    for _ in range(ROUNDS):
        centre, precision = rows.mean(0), np.linalg.inv(covariance + prior)
        posterior = np.zeros_like(prior)
        for index in partial:
            gaps = np.flatnonzero(np.repeat(~known[index], 2))
            spread = np.linalg.inv(precision[np.ix_(gaps, gaps)])
            rows[index, gaps] -= spread @ (precision[gaps] @ (rows[index] - centre))
            posterior[np.ix_(gaps, gaps)] += spread / len(shapes)
        covariance = np.cov(rows.T, bias=True) + posterior
    guessed = as_points((as_complex(rows.reshape(shapes.shape)) - shift) / scale_rotation)
    return np.where(known[..., None], shapes, guessed)


def _mean_of_known(shapes: Array, known: Array) -> Array:
    """The complex mean shape, grown outwards from the fullest example through the points that they share."""
    fullest = known.sum(1).argmax()
    mean, placed = shapes[fullest], known[fullest]
    for _ in range(ROUNDS):
        linked = (known & placed).sum(1) >= 2
        scale_rotation, shift = complex_similarity(shapes[linked], mean, known[linked] & placed)
        counts = known[linked].sum(0)
        mean = ((scale_rotation * shapes[linked] + shift) * known[linked]).sum(0) / np.maximum(counts, 1)
        placed = counts > 0
    return (mean - mean.mean()) / radius(as_points(mean))
