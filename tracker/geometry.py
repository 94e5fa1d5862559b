"""Shapes in the plane, and the similarity transforms between them."""

import numpy as np

from tracker.arrays import Array, ComplexShape, Points


def as_complex(points: Points) -> ComplexShape:
    return points[..., 0] + 1j * points[..., 1]


def as_points(shape: ComplexShape) -> Points:
    return np.stack([shape.real, shape.imag], axis=-1)


def radius(points: Points) -> Array:
    """The root-mean-square distance of the points from their centre."""
    return np.sqrt(points.var(-2).sum(-1))


def point_to_point(found: Points, truth: Points, known: Array | None = None) -> Array:
    """The mean distance between corresponding points of (..., N, 2) shapes, or those that are `known`."""
    return np.linalg.norm(found - truth, axis=-1).mean(-1, where=True if known is None else known)


def complex_similarity(
    source: ComplexShape, target: ComplexShape, used: Array | None = None
) -> tuple[Array, Array]:
    """Complex (..., 1) `scale_rotation` and `shift`, such that `scale_rotation * source + shift` is the
    least-squares match to `target`. `used` (..., N) marks the points that count."""

    def mean(values: Array) -> Array:
        if used is None:
            return values.mean(-1, keepdims=True)
        return (used * values).sum(-1, keepdims=True) / used.sum(-1, keepdims=True)

    source_centre, target_centre = mean(source), mean(target)
    centred = source - source_centre
    scale_rotation = mean(centred.conj() * (target - target_centre)) / mean((centred.conj() * centred).real)
    return scale_rotation, target_centre - scale_rotation * source_centre


def similarity(source: Points, target: Points) -> tuple[Array, Array]:
    """`complex_similarity` for x, y points."""
    return complex_similarity(as_complex(source), as_complex(target))


def align(source: Points, target: Points) -> Points:
    """`source`, moved, rotated and scaled onto `target`."""
    scale_rotation, shift = similarity(source, target)
    return as_points(scale_rotation * as_complex(source) + shift)


def unpose(points: Points, mean: Points) -> Points:
    """`points` in the frame of `mean`, which lands them in its tangent space."""
    scale_rotation, shift = similarity(mean, points)
    return as_points((as_complex(points) - shift) / scale_rotation)


def similarity_basis(mean: ComplexShape) -> Array:
    """(4, 2N): how `mean` moves with scale, rotation, x and y."""
    return as_points(np.array([mean, 1j * mean, np.ones_like(mean), 1j * np.ones_like(mean)])).reshape(4, -1)


def principal_axes(covariance: Array) -> tuple[Array, Array]:
    """The variances of (..., D, D) covariances, largest first, and their unit directions as rows."""
    variances, directions = np.linalg.eigh(covariance)
    return variances[..., ::-1].clip(0), directions.mT[..., ::-1, :]
