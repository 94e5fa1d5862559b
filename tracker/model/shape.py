"""The point distribution model."""

from dataclasses import dataclass

import numpy as np

from tracker.arrays import Array
from tracker.errors import TrackerError
from tracker.geometry import unpose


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
