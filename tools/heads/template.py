"""What every head shares: ICT's model, and regions and maps that are worked out on it once."""

from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from tools import ict
from tools.geometry import Array, depth_map, pixels_at, smoothstep, unit, vertex_normals
from tools.heads.camera import SHADOW_SIZE, light_view
from tools.ict_markup import ict_markup
from tools.markup import INNER, resample
from tracker.face.blendshapes import indices

UPPER_LIDS = [36, 37, 38, 39], [42, 43, 44, 45]
LOWER_LIDS = [36, 41, 40, 39], [42, 47, 46, 45]


class Template(ict.Ict):
    """Per-vertex arrays here cover ict.SKIN_AND_SOCKETS, and weights run from 0 to 1."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.markup = ict_markup(self.neutral, self.uv)
        self.skin_triangles = self.part(ict.SKIN_AND_SOCKETS)
        self.outer_triangles = self.part(ict.SKIN)
        self.gum_triangles, self.teeth_triangles = self.part(ict.GUMS_AND_TONGUE), self.part(ict.TEETH)
        before_molars = self.neutral[ict.TEETH, 2][self.teeth_triangles[:, 0]] > 6.9
        self.teeth_triangles = self.teeth_triangles[before_molars]
        self.eyeball_triangles = [self.part(eyeball) for eyeball in ict.EYEBALLS]
        self.lash_triangles = [self.part(lashes) for lashes in ict.UPPER_LASHES]

        skin = self.skin = self.neutral[ict.SKIN_AND_SOCKETS]
        x, y, z = skin.T
        self.normals = vertex_normals(skin, self.skin_triangles)
        self.azimuth = np.degrees(np.arctan2(x, z))
        self.chart = np.c_[np.radians(self.azimuth) * 10, y].astype(np.float32)
        """Roughly centimetres on the unrolled head."""
        self.body = smoothstep(-4.5, -12, y + 0.55 * z)
        """How much a vertex follows the shoulders and not the skull."""
        self.under_jaw = smoothstep(-2.6, -4.6, y + 0.55 * z) * smoothstep(-14, -6, y + 0.55 * z)
        self.under_jaw *= smoothstep(-3, 2, z)
        self.ears = smoothstep(0, 0.4, np.abs(x) - 7.3 - 0.17 * (y - 1)) * (np.hypot(y - 0.6, z) < 3.3)
        self.occlusion = ambient_occlusion(skin, self.normals, self.skin_triangles)
        gaping = skin + self.shapes[indices("jawOpen")[0], ict.SKIN_AND_SOCKETS] * 0.5
        self.lips = smoothstep(0.75, 0.35, self.distance(skin, [60, 61, 62, 63, 64]))
        self.lips[ict.MOUTH_SOCKET] = 1
        opened = ambient_occlusion(gaping, vertex_normals(gaping, self.skin_triangles), self.skin_triangles)
        self.opening_light = self.lips * (opened - self.occlusion)
        """What parted lips add to the occlusion term."""
        self.eye_rims = smoothstep(
            0.45, 0.2, np.min([self.distance(skin, lid) for lid in UPPER_LIDS], axis=0)
        )
        self.lids = np.array([self.lid(side) for side in range(2)])
        self.lash_roots = [resample(self.points(skin, lid), 20) for lid in UPPER_LIDS]

    def points(self, vertices: Array, which: list[int]) -> Array:
        """Some of points 17 to 67."""
        return self.markup.inner(vertices)[np.array(which) - INNER.start]

    def distance(self, vertices: Array, curve: list[int]) -> Array:
        """From each vertex to the polyline through some points."""
        return KDTree(resample(self.points(vertices, curve), 60)).query(vertices)[0].astype(np.float32)

    def lid(self, side: int) -> Array:
        """The skin that a blink unfolds, which a photo of open eyes does not show."""
        blink = self.shapes[indices("eyeBlink")[1 - side], ict.SKIN_AND_SOCKETS]
        from_margin = self.distance(self.skin + blink, UPPER_LIDS[side])
        return smoothstep(0.05, 0.25, -blink[:, 1]) * smoothstep(0.12, 0.3, from_margin)


def ambient_occlusion(vertices: Array, normals: Array, triangles: Array, directions: int = 150) -> Array:
    """The share of the sky that each vertex sees, weighted by the cosine."""
    seen, total = np.zeros((2, len(vertices)), np.float32)
    for direction in unit(np.random.default_rng(0).normal(size=(directions, 3))):
        view = light_view(direction)
        projected = (vertices @ view[:, :3].T + view[:, 3]) * (3, 3, 1)
        depths = pixels_at(depth_map(projected, triangles, 3 * SHADOW_SIZE), projected)
        cosine = np.maximum(normals @ direction, 0)
        seen += cosine * (projected[:, 2] < depths + 0.25)
        total += cosine
    return seen / total
