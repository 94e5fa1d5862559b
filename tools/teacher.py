"""The teacher's mesh, the 68 points on it, and what `run_teacher` wrote."""

import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tools.geometry import Y_UP_TO_CAMERA, Array, align, euler_angles, mirror_indices, radius
from tools.markup import Markup
from tracker.face import blendshapes

FACE_VERTICES = 468
PUPILS = [468, 473]
IRIS_TWINS = 473, 476, 475, 474, 477, 468, 471, 470, 469, 472
SHAPE_NAMES = ("_neutral", *sorted(set(blendshapes.NAMES) - {"tongueOut"}))

# Chosen on the mean of FairFace's photos, warped to the teacher's mesh. A brow lies between two of its rows.
BLENDS: dict[int, dict[int, float]] = {
    17: {70: 0.5, 46: 0.5},
    18: {63: 0.39, 53: 0.31, 105: 0.17, 52: 0.13},
    19: {105: 0.34, 52: 0.28, 66: 0.21, 65: 0.17},
    20: {66: 0.4, 65: 0.33, 107: 0.15, 55: 0.12},
    21: {107: 0.55, 55: 0.45},
    27: {168: 0.6, 6: 0.4},
    28: {197: 1},
    29: {195: 0.3, 5: 0.7},
    30: {4: 0.85, 1: 0.15},
    31: {98: 0.75, 97: 0.25},
    32: {97: 0.9, 2: 0.1},
    33: {2: 1},
    36: {33: 1},
    37: {160: 0.8, 159: 0.2},
    38: {158: 0.9, 157: 0.1},
    39: {133: 1},
    40: {153: 1},
    41: {144: 0.9, 145: 0.1},
    48: {61: 1},
    49: {40: 0.45, 39: 0.55},
    50: {37: 1},
    51: {0: 1},
    57: {17: 1},
    58: {84: 0.85, 181: 0.15},
    59: {91: 0.5, 181: 0.5},
    60: {78: 1},
    61: {81: 0.35, 82: 0.65},
    62: {13: 1},
    66: {14: 1},
    67: {178: 0.35, 87: 0.65},
}
PARALLELS = (
    (127, 34, 143, 35, 226),
    (234, 227, 116, 117, 118),
    (93, 137, 123, 50, 36),
    (132, 177, 147, 187, 205),
    (58, 215, 213, 207, 216),
    (172, 138, 192, 214, 212),
    (136, 135, 210, 202),
    (150, 169, 211, 204),
    (149, 170, 32, 194),
    (176, 140, 208, 201),
    (148, 171, 208),
    (152, 175, 199),
)


@dataclass(frozen=True)
class Reading:
    """What the teacher said of one photo, with true sides, in each of the N views where it found a face."""

    name: str
    meshes: Array  # (N, 478, 3) pixels
    shapes: Array  # (N, 52)


class Teacher:
    """The canonical mesh of a face_landmarker.task file."""

    def __init__(self, task: Path) -> None:
        with zipfile.ZipFile(task) as archive:
            vertices, self.triangles = parse_mesh(
                archive.read("geometry_pipeline_metadata_landmarks.binarypb")
            )
        self.canonical = vertices * Y_UP_TO_CAMERA
        self.twins = np.r_[mirror_indices(vertices), IRIS_TWINS]
        self.markup = Markup.symmetric(BLENDS, PARALLELS, self.twins)

    def pose(self, mesh: Array) -> Array:
        """Yaw, pitch and roll from the canonical mesh, in degrees."""
        return euler_angles(align(self.canonical, mesh[:FACE_VERTICES]))

    def readings(self, folder: Path) -> Iterator[Reading]:
        """One for each photo in which any view showed a face."""
        order = [SHAPE_NAMES.index(name) for name in blendshapes.NAMES[:-1]]
        for path in sorted(folder.glob("*.npz")):
            with np.load(path) as shard:
                names, mirrored, meshes = shard["names"], shard["mirrored"], shard["meshes"]
                shapes = shard["blendshapes"][..., order]
            shapes = np.pad(shapes, ((0, 0), (0, 0), (0, 1)), constant_values=np.nan)
            meshes[:, mirrored] = meshes[:, mirrored][:, :, self.twins]
            shapes[:, mirrored] = shapes[:, mirrored][:, :, blendshapes.TWINS]
            for row, found in enumerate(np.isfinite(meshes[:, :, 0, 0])):
                if found.any():
                    yield Reading(str(names[row]), meshes[row, found], shapes[row, found])

    def consensus(self, reading: Reading) -> tuple[Array, Array, float]:
        """The mean mesh and shapes, and the mean distance between two views' points, in radii.

        A stray view is outvoted. One view alone has an infinite disagreement.
        """
        points = np.array([self.markup.locate(mesh[:, :2]) for mesh in reading.meshes])
        distances = np.linalg.norm(points[:, None] - points, axis=-1).mean(-1) / np.median(radius(points))
        spread = distances.sum(axis=1)
        kept = np.flatnonzero(spread <= 1.6 * spread.min())
        pairs = distances[np.ix_(kept, kept)][np.triu_indices(len(kept), 1)]
        disagreement = pairs.mean() if len(pairs) else np.inf
        return reading.meshes[kept].mean(0, float), reading.shapes[kept].mean(0), disagreement


def tolerance(yaw: float) -> float:
    """How far the views may disagree, in radii. Turned faces are harder, and scarce."""
    return float(np.interp(abs(yaw), (10, 35), (0.035, 0.06)))


def parse_mesh(message: bytes) -> tuple[Array, Array]:
    """The vertices and triangles in a GeometryPipelineMetadata protocol buffer."""
    tagged_float, index_tag = np.dtype([("tag", "u1"), ("value", "<f4")]), 0x20
    start = message.index(b"\x1d")
    floats = np.frombuffer(message, tagged_float, FACE_VERTICES * 5, start)  # x, y, z, u and v
    indices, at = [], start + floats.nbytes
    while message[at] == index_tag:
        low, high = message[at + 1 : at + 3]
        indices.append(low if low < 128 else low - 128 + 128 * high)
        at += 2 if low < 128 else 3
    return floats["value"].reshape(-1, 5)[:, :3].astype(float), np.array(indices, np.int32).reshape(-1, 3)
