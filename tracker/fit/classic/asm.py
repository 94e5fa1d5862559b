"""The papers' ASM step: each landmark moves along its normal to the best profile (Wang's section 2.1)."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tracker.arrays import Array
from tracker.fit.classic.aam import PixelSpace
from tracker.fit.strip_features import normals
from tracker.geometry import radius
from tracker.model.appearance import AppearanceModel
from tracker.model.classic import ProfileStage
from tracker.model.scheme import Scheme
from tracker.warp.frame import ReferenceFrame
from tracker.warp.region import cut
from tracker.warp.warper import Warper


class ProfileSampler:
    """Reads `length` differences along each landmark's normal, through a mesh with one quad a row."""

    def __init__(self, scheme: Scheme, spacing: float, length: int) -> None:
        self._neighbours, self._spacing = scheme.neighbours, spacing
        self._corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * (length + 1, 1) / 2
        centres = np.column_stack([np.full(scheme.count, length / 2), np.arange(scheme.count)])
        triangles = 4 * np.arange(scheme.count)[:, None, None] + [[0, 1, 2], [0, 2, 3]]
        self._frame = ReferenceFrame(
            (centres[:, None] + self._corners).reshape(-1, 2).astype(np.float32),
            triangles.reshape(-1, 3).astype(np.int32),
            length + 1,
            scheme.count,
        )

    def read(self, warper: Warper, image: Array, points: Array) -> tuple[Array, Array]:
        """The (N, length) first derivatives, and the (N, 2) step from one sample to the next."""
        spacing = self._spacing * float(radius(points))
        along = normals(points, self._neighbours) * spacing
        axes = np.stack([along, along[:, ::-1] * (-1, 1)], axis=1)
        vertices = (points[:, None] + self._corners @ axes).reshape(-1, 2)
        region = cut(image, vertices, spacing=spacing, grey=True)
        return np.diff(warper.analyse(region.image, self._frame, region.locate(vertices))), along


def normalised(derivatives: Array) -> Array:
    """Profiles divided by their absolute sum, which removes the lighting's gain."""
    return derivatives / np.maximum(np.abs(derivatives).sum(-1, keepdims=True), 1e-3)


def mahalanobis(stage: ProfileStage, profiles: Array) -> Array:
    """f(g) = (g - mean)' S^-1 (g - mean), for (N, candidates, L) profiles."""
    return (((profiles - stage.means[:, None]) @ stage.whiteners) ** 2).sum(-1)


class ProfileStep:
    """One iteration of the ASM: search each profile, then take the nearest plausible shape."""

    def __init__(
        self, stage: ProfileStage, appearance: AppearanceModel, scheme: Scheme, warper: Warper
    ) -> None:
        self.stage, self._warper = stage, warper
        self._sampler = ProfileSampler(scheme, stage.spacing, stage.means.shape[1] + 2 * stage.reach)
        self._space = PixelSpace(appearance, combined=False)
        # Shortest first, so that a landmark with nothing to see stays where it is.
        self._moves = np.array(sorted(range(-stage.reach, stage.reach + 1), key=abs))

    def __call__(self, image: Array, points: Array) -> Array:
        stage = self.stage
        derivatives, along = self._sampler.read(self._warper, image, points)
        profiles = normalised(sliding_window_view(derivatives, stage.means.shape[1], axis=1))
        moves = self._moves[mahalanobis(stage, profiles)[:, self._moves + stage.reach].argmin(1)]
        return self._space.points(self._space.estimate(points + moves[:, None] * along))
