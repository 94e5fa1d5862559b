"""The stages of Stegmann's and Wang's searches."""

from dataclasses import dataclass

from tracker.arrays import Array
from tracker.errors import TrackerError
from tracker.model.appearance import AppearanceModel
from tracker.model.network import Layer

POSE = 4
"""A displacement is x and y in shape radii, log scale and angle in radians, then the model's parameters."""
MAX_REACH = 64


@dataclass(frozen=True, eq=False)
class PixelStage:
    """An AAM stage on shape-free pixels. `prediction` is the matrix R, from a residual to a displacement
    of the pose and of the `combined` parameters (Stegmann), or else of the shape's (Wang)."""

    combined: bool
    prediction: Layer

    def check(self, appearance: AppearanceModel) -> None:
        parameters = len(appearance.modes if self.combined else appearance.shape.modes)
        if self.prediction.weights.shape != (appearance.texture.layout.samples, POSE + parameters):
            raise TrackerError("a pixel stage does not match the appearance model")


@dataclass(frozen=True, eq=False)
class ProfileStage:
    """An ASM stage at one resolution: samples `spacing` radii apart, and up to `reach` of them a move.

    `means` (N, L) are the landmarks' mean profiles. `whiteners` (N, L, L) are square roots of their inverse
    covariances, so that a Mahalanobis distance is a sum of squares.
    """

    spacing: float
    reach: int
    means: Array
    whiteners: Array

    def check(self, appearance: AppearanceModel) -> None:
        count, length = len(appearance.shape.mean), self.means.shape[-1:]
        if self.means.shape != (count, *length) or self.whiteners.shape != (count, *length, *length):
            raise TrackerError("a profile stage does not match the shape model")
        if not (self.spacing > 0 and 0 < self.reach <= MAX_REACH and self.means.size):
            raise TrackerError("a profile stage needs a positive spacing, reach and length")
