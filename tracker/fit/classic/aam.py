"""The papers' AAM step: a residual of shape-free pixels, and the parameters that it corrects."""

from typing import NamedTuple

import numpy as np

from tracker.arrays import Array
from tracker.geometry import as_complex, as_points, similarity
from tracker.model.appearance import AppearanceModel
from tracker.model.classic import POSE, PixelStage
from tracker.warp.region import Region
from tracker.warp.warper import Warper

LIMIT = 3.0
"""Parameters stay within this many standard deviations."""


class Estimate(NamedTuple):
    """The model's shape for `parameters`, times `scale_rotation`, plus `shift`, as x + iy in the image."""

    scale_rotation: Array
    shift: Array
    parameters: Array

    def displaced(self, by: Array) -> "Estimate":
        """The estimates after (..., POSE + Q) displacements, made in the model's own axes."""
        x, y, scale, angle = (by[..., i : i + 1] for i in range(POSE))
        return Estimate(
            self.scale_rotation * np.exp(scale + 1j * angle),
            self.shift + self.scale_rotation * (x + 1j * y),
            self.parameters + by[..., POSE:],
        )


class PixelSpace:
    """What a search moves through: Stegmann's combined parameters, or else Wang's shape parameters,
    with which the model's texture is always the mean."""

    def __init__(self, appearance: AppearanceModel, *, combined: bool) -> None:
        self.appearance, self.combined = appearance, combined
        self.layout = appearance.texture.layout
        self.deviations = appearance.deviations if combined else appearance.shape.deviations
        self._to_shape: Array = np.eye(len(self.deviations), dtype=np.float32)
        self._mean = appearance.texture.mean[: self.layout.samples]
        if combined:
            self._to_shape, to_texture = appearance.split(self._to_shape)
            self._to_texture = to_texture @ appearance.texture.modes[:, : self.layout.samples]
        # A shape leaves the combined parameters partly free: take the likeliest.
        spread = self.deviations[:, None]
        self._from_shape = np.linalg.pinv(spread * self._to_shape, rcond=0.01) * spread.T

    def estimate(self, points: Array) -> Estimate:
        """The estimate nearest to (N, 2) points. The mean shape gives the mean configuration."""
        shape = self.appearance.shape
        return self.limited(
            Estimate(*similarity(shape.mean, points), shape.project(points) @ self._from_shape)
        )

    def optimum(self, warper: Warper, region: Region, points: Array) -> Estimate:
        """Stegmann's p+, for an example with these true points."""
        shape, texture = self.appearance.shape, self.appearance.texture
        parameters = shape.project(points)
        if self.combined:
            parameters = self.appearance.combine(
                parameters, texture.project(self.sample(warper, region, points))
            )
        return Estimate(*similarity(shape.mean, points), parameters)

    def limited(self, estimate: Estimate) -> Estimate:
        bound = LIMIT * self.deviations
        return estimate._replace(parameters=np.clip(estimate.parameters, -bound, bound))

    def points(self, estimate: Estimate) -> Array:
        shape = self.appearance.shape.instance(estimate.parameters @ self._to_shape)
        return as_points(estimate.scale_rotation * as_complex(shape) + estimate.shift)

    def region(self, image: Array, points: Array) -> Region:
        return self.layout.region(image, self.appearance.vertices(points), room=0.5)

    def sample(self, warper: Warper, region: Region, points: Array) -> Array:
        """t_image: the normalised texture under the points."""
        levels = self.layout.levels(warper, region, self.appearance.vertices(points))
        return self.appearance.texture.normalise(levels[: self.layout.samples])

    def synthetic(self, parameters: Array) -> Array:
        """t_model, for (..., Q) parameters."""
        if not self.combined:
            return np.tile(self._mean, (*parameters.shape[:-1], 1))
        textures = parameters.astype(np.float32) @ self._to_texture
        textures += self._mean
        return textures

    def residual(self, warper: Warper, region: Region, estimate: Estimate) -> Array:
        """Stegmann's equation 7, r = t_image - t_model, for one estimate or a batch. It is Wang's delta g."""
        points, residuals = self.points(estimate), self.synthetic(estimate.parameters)
        for index in np.ndindex(points.shape[:-2]):
            np.subtract(self.sample(warper, region, points[index]), residuals[index], out=residuals[index])
        return residuals


class PixelStep:
    """One iteration of the AAM: sample, predict the displacement, and take it back."""

    def __init__(self, stage: PixelStage, appearance: AppearanceModel, warper: Warper) -> None:
        self.space, self._warper = PixelSpace(appearance, combined=stage.combined), warper
        self._prediction = np.ascontiguousarray(stage.prediction.matrix.T)

    def residual(self, region: Region, estimate: Estimate) -> Array:
        return self.space.residual(self._warper, region, estimate)

    def predict(self, residual: Array) -> Array:
        """Equation 5: the displacement that would leave this residual."""
        return self._prediction @ residual

    def corrected(self, estimate: Estimate, displacement: Array) -> Estimate:
        return self.space.limited(estimate.displaced(-displacement))

    def __call__(self, region: Region, points: Array) -> Array:
        estimate = self.space.estimate(points)
        return self.space.points(self.corrected(estimate, self.predict(self.residual(region, estimate))))
