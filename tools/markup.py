"""The 68 points of the Multi-PIE markup on any symmetric face mesh, with a jaw that follows the outline.

The jaw is found by landmark marching: Zhu et al., "High-Fidelity Pose and Expression Normalization for
Face Recognition in the Wild", CVPR 2015.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tools.geometry import Array, depth_map, pixels_at, radius, smoothstep, unit

POINTS, CHIN, BRIDGE, OUTER_CORNERS = 68, 8, 27, (36, 45)
JAW, BROWS, NOSE, EYES, LIPS = slice(0, 17), slice(17, 27), slice(27, 36), slice(36, 48), slice(48, 68)
INNER = slice(17, 68)
MIRROR = np.r_[
    16:-1:-1, 26:16:-1, 27:31, 35:30:-1,
    45:41:-1, 47, 46, 39:35:-1, 41, 40,
    54:47:-1, 59:54:-1, 64:59:-1, 67:64:-1,
]  # fmt: skip
"""Each point's twin on the other side of the face."""
SOFTNESS = 0.004
"""In radii. Vertices this near the silhouette share a jaw point, so that it slides and does not jump."""
EYE_LEVEL_PULL = 0.4
"""A nod takes the ears off the eyes' level. The jaw's ends slide this much of the way back to it."""
BLEND = 4
"""The most vertices that one point is a mean of."""


@dataclass(frozen=True)
class Markup:
    """Points 17 to 67 are fixed blends of vertices. The jaw marches along parallels.

    A parallel runs over the cheek, from the jaw's edge towards the front of the face. They are in order from
    the subject's right ear to the left, and the middle one climbs the chin.
    """

    vertices: Array  # (51, BLEND)
    weights: Array  # (51, BLEND)
    parallels: Array  # (2 K + 1, J) vertices

    @classmethod
    def symmetric(
        cls, blends: Mapping[int, Mapping[int, float]], parallels: Sequence[Sequence[int]], twins: Array
    ) -> "Markup":
        """Complete a markup from the subject's right side and midline, and each vertex's twin."""
        vertices, weights = np.zeros((POINTS, BLEND), int), np.zeros((POINTS, BLEND))
        for point, blend in blends.items():
            vertices[MIRROR[point], : len(blend)] = twins[list(blend)]
            vertices[point, : len(blend)] = list(blend)
            weights[[point, MIRROR[point]], : len(blend)] = list(blend.values())
        length = max(map(len, parallels))
        right = np.array([np.pad(row, (0, length - len(row)), "edge") for row in parallels])
        weights = weights[INNER] / weights[INNER].sum(1, keepdims=True)
        return cls(vertices[INNER], weights, np.vstack([right, twins[right[-2::-1]]]))

    def compact(self) -> tuple[Array, "Markup"]:
        """The vertices that the markup reads, and the markup on a mesh of those alone."""
        used = np.union1d(self.vertices, self.parallels)
        return used, Markup(used.searchsorted(self.vertices), self.weights, used.searchsorted(self.parallels))

    def inner(self, mesh: Array) -> Array:
        """Points 17 to 67 of (..., V, D) vertices."""
        return np.einsum("pb,...pbd->...pd", self.weights, mesh[..., self.vertices, :])

    def locate(self, mesh: Array) -> Array:
        """The (68, D) points of a projected mesh, (V, D): x and y in the image, then any other columns."""
        inner = self.inner(mesh)
        bridge, *corners = inner[np.array([BRIDGE, *OUTER_CORNERS]) - INNER.start, :2]
        chin = len(self.parallels) // 2
        down = mesh[self.parallels[chin, 0], :2] - bridge
        outline = march(mesh[self.parallels], down)
        right, left = (
            resample(half, CHIN + 1, start=EYE_LEVEL_PULL * (corner - half[0, :2]) @ unit(down))
            for half, corner in zip((outline[: chin + 1], outline[: chin - 1 : -1]), corners, strict=True)
        )
        return np.vstack([right, left[-2::-1], inner])


def outward_normals(outline: Array) -> Array:
    """Of an outline that runs from the subject's right ear to the left."""
    tangents = np.gradient(outline[:, :2], axis=0)
    return unit(tangents[:, ::-1] * (-1, 1))


def march(parallels: Array, down: Array) -> Array:
    """The outermost point of each of the (K, J, D) parallels: the silhouette, or else the jaw's edge."""
    chin = len(parallels) // 2
    softness = SOFTNESS * np.hypot(*down) / 2  # From bridge to chin is about two radii at any yaw.
    outline = parallels.mean(axis=1)
    for _ in range(3):
        normals = outward_normals(outline)
        normals[chin] = unit(down)
        reach = np.einsum("kjd,kd->kj", parallels[..., :2], normals)
        weights = np.exp((reach - reach.max(1, keepdims=True)) / softness)
        outline = np.einsum("kj,kjd->kd", weights / weights.sum(1, keepdims=True), parallels)
    return outline


def resample(curve: Array, count: int, *, start: float = 0) -> Array:
    """Points evenly spaced along a polyline, by its arc length in the first two columns.

    They begin `start` along it. If that is negative, its first segment is extended.
    """
    if start < 0:
        step = curve[1] - curve[0]
        curve, start = np.vstack([curve[0] + step * start / np.hypot(*step[:2]), curve]), 0
    arc = np.r_[0, np.cumsum(np.hypot(*np.diff(curve[:, :2], axis=0).T))]
    place = np.interp(np.linspace(start, arc[-1], count), arc, np.arange(len(curve)))
    return np.maximum(1 - np.abs(place[:, None] - np.arange(len(curve))), 0) @ curve


def nudge_jaw(points: Array, radii: float) -> Array:
    """The (68, 2) points with the jaw moved outwards, since a test right on the silhouette is a toss-up."""
    nudged = points[:, :2].astype(float)
    nudged[JAW] += radii * radius(nudged) * outward_normals(points[JAW])
    return nudged


def self_visibility(points: Array, mesh: Array, triangles: Array, size: int) -> Array:
    """0 to 1: that the mesh does not hide each of its (68, 3) points. Depth is in pixels too.

    Anything shallower than a lip hides nothing, so shut lips and lids count as visible.
    """
    covered = points[:, 2] - pixels_at(depth_map(mesh, triangles, size), nudge_jaw(points, 0.03))
    return smoothstep(0.22, 0.12, covered / radius(points))


def in_frame(points: Array, size: int) -> Array:
    """Whether each of (..., 2) points is inside a square image."""
    return np.abs(points - (size - 1) / 2).max(axis=-1) <= size / 2
