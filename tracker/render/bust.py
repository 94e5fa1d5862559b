"""ICT's average head, which is nobody's, posed by blendshapes and a gaze, and lit."""

from functools import cache

import numpy as np

from tracker.arrays import Array
from tracker.compiled.jit import kernel
from tracker.face.rotation import rotation_matrix
from tracker.model.face_mesh import bundled_mesh

PIVOT = np.array([0, 25, 85], np.float32)
"""Where the skull sits on the neck, in the head's axes."""
SHOULDERS_FOLLOW = 0.45
MAX_EYE_TURN = 40.0
AMBIENT = np.float32(0.36)
LIGHTS = np.array([(-0.36, -0.44, -0.82), (0.62, 0.1, -0.78), (0.85, -0.3, 0.43)], np.float32).T
LIGHT_COLOURS = np.array([(0.64, 0.62, 0.6), (0.14, 0.16, 0.2), (0.3, 0.42, 0.55)], np.float32)
"""Key, fill and rim."""


class Bust:
    """`triangles` index the vertices that `posed` gives."""

    def __init__(self) -> None:
        mesh = bundled_mesh()
        self._eyes, self._eye_centres = mesh.bust.eyes, mesh.bust.eye_centres - PIVOT
        self._neutral = np.vstack([mesh.neutral, mesh.bust.neutral]) - PIVOT
        shapes = np.hstack([mesh.shapes, mesh.bust.shapes], dtype=np.float32)
        self._shapes = shapes.reshape(len(shapes), -1)
        _, down, back = self._neutral.T
        below = np.clip((down + 0.55 * back - 20) / 75, 0, 1)[:, None]
        self._lag = (1 - SHOULDERS_FOLLOW) * below**2 * (3 - 2 * below)
        self.triangles = mesh.bust.triangles.astype(np.uint32)
        self._albedo = mesh.bust.colours / np.float32(255)

    def posed(self, rotation: Array, blendshapes: Array, gaze: Array) -> tuple[Array, Array]:
        """The (V, 3) float32 vertices in mm from PIVOT, and their lit RGB colours, from 0 to about 1.

        The vertices and `gaze`, a unit vector, are in the camera's axes.
        """
        vertices = self._neutral + (blendshapes.astype(np.float32) @ self._shapes).reshape(-1, 3)
        x, y, z = gaze @ rotation
        yaw, pitch = np.degrees([np.arcsin(np.clip(-x, -1, 1)), np.arctan2(y, -z)])
        eye_turn = rotation_matrix(*np.clip([yaw, pitch, 0], -MAX_EYE_TURN, MAX_EYE_TURN))
        centres = self._eye_centres[:, None]
        vertices[self._eyes] = (vertices[self._eyes] - centres) @ eye_turn.T + centres
        turned = vertices @ rotation.T.astype(np.float32)
        turned += self._lag * (vertices - turned)
        diffuse = np.maximum(_normals(turned, self.triangles) @ LIGHTS, 0) @ LIGHT_COLOURS
        return turned, self._albedo * (AMBIENT + diffuse)


@cache
def bust() -> Bust:
    return Bust()


@kernel
def _normals(vertices: Array, triangles: Array) -> Array:
    """Each vertex's unit normal, weighted by the areas of its triangles."""
    normals = np.zeros(vertices.shape, np.float32)
    for t in range(len(triangles)):
        a, b, c = triangles[t, 0], triangles[t, 1], triangles[t, 2]
        for axis in range(3):
            p, q = (axis + 1) % 3, (axis + 2) % 3
            area = (vertices[b, p] - vertices[a, p]) * (vertices[c, q] - vertices[a, q])
            area -= (vertices[b, q] - vertices[a, q]) * (vertices[c, p] - vertices[a, p])
            for corner in range(3):
                normals[triangles[t, corner], axis] += area
    for i in range(len(normals)):
        length = np.sqrt(normals[i, 0] ** 2 + normals[i, 1] ** 2 + normals[i, 2] ** 2) + 1e-12
        for axis in range(3):
            normals[i, axis] /= length
    return normals
