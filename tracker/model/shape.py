"""The point distribution model, and the similarity transforms that place it in an image."""

from dataclasses import dataclass

import numpy as np

from tracker.arrays import Array
from tracker.errors import TrackerError


def as_complex(points: Array) -> Array:
    """(..., N, 2) points as (..., N) x + iy, where a similarity transform is a product and a sum."""
    return points[..., 0] + 1j * points[..., 1]


def as_points(numbers: Array) -> Array:
    return np.stack([numbers.real, numbers.imag], axis=-1)


def radius(points: Array) -> Array:
    """The root-mean-square distance of (..., N, 2) points from their centre."""
    return np.sqrt(points.var(-2).sum(-1))


def similarity(source: Array, target: Array) -> tuple[Array, Array]:
    """Complex (..., 1) `scale_rotation` and `shift`: `scale_rotation * source + shift` is the least-squares match to `target`."""
    a, b = as_complex(source), as_complex(target)
    a_centre, b_centre = a.mean(-1, keepdims=True), b.mean(-1, keepdims=True)
    a, b = a - a_centre, b - b_centre
    scale_rotation = (a.conj() * b).sum(-1, keepdims=True) / (a.conj() * a).real.sum(-1, keepdims=True)
    return scale_rotation, b_centre - scale_rotation * a_centre


def align(source: Array, target: Array) -> Array:
    """`source`, moved, turned and scaled onto `target`."""
    scale_rotation, shift = similarity(source, target)
    return as_points(scale_rotation * as_complex(source) + shift)


def unpose(points: Array, mean: Array) -> Array:
    """`points` in the frame of `mean`, which lands them in its tangent space."""
    scale_rotation, shift = similarity(mean, points)
    return as_points((as_complex(points) - shift) / scale_rotation)


@dataclass(frozen=True, eq=False)
class ShapeModel:
    """s = mean + b @ modes (Stegmann's equation 1), all float32.

    `mean` is (N, 2), centred, with radius 1. `modes` is (K, 2N), orthonormal, with x and y in turn.
    `variances` has every eigenvalue, kept or not.
    """

    mean: Array
    modes: Array
    variances: Array

    def __post_init__(self) -> None:
        if self.mean.shape[1:] != (2,) or self.modes.shape[1:] != (self.mean.size,):
            raise TrackerError("the shape modes do not match the mean shape")
        if self.variances.ndim != 1 or (self.variances[: len(self.modes)] > 0).sum() < len(self.modes):
            raise TrackerError("each shape mode needs a positive variance")

    @property
    def deviations(self) -> Array:
        """The standard deviation of each kept mode."""
        return np.sqrt(self.variances[: len(self.modes)])

    def instance(self, parameters: Array) -> Array:
        """The (..., N, 2) shapes for (..., K) parameters."""
        return self.mean + (parameters @ self.modes).reshape(*parameters.shape[:-1], -1, 2)

    def project(self, points: Array) -> Array:
        """The (..., K) parameters of (..., N, 2) points in any pose."""
        return (unpose(points, self.mean) - self.mean).reshape(*points.shape[:-2], -1) @ self.modes.T
