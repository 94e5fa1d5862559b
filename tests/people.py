"""Heads drawn from the bundled mesh's own model, whose true pose and vertices are known."""

import numpy as np
from heads import turned
from scipy.interpolate import interpn

from tracker.face.blendshapes import Blendshapes, indices
from tracker.face.camera import Camera
from tracker.face.face import Expression, Face
from tracker.face.pose import REST, face_estimator
from tracker.model.face_mesh import MAX_PITCH, MAX_YAW, bundled_mesh

MATRIX, SIZE = np.array([[603.0, 0, 300], [0, 597, 250], [0, 0, 1]]), (640, 480)


def photographed(points):
    return (points @ MATRIX[:2].T / points[:, 2:]).astype(np.float32)


def shapes_of(*names):
    return np.isin(range(52), indices(*names)).astype(np.float32)


class Person:
    """With no seed, the average head."""

    def __init__(self, seed=None, expressive=False):
        rng, self.mesh = np.random.default_rng(seed), bundled_mesh()
        self.identity = rng.normal(0, 0 if seed is None else 0.8, len(self.mesh.identity))
        self.blendshapes = (rng.random(52) * (rng.random(52) < 0.08 * expressive)).astype(np.float32)

    def _offsets(self):
        return np.tensordot(self.identity, self.mesh.identity, 1) + np.tensordot(
            self.blendshapes, self.mesh.shapes, 1
        )

    def vertices(self, angles, place):
        return turned((self.mesh.neutral + self._offsets()) @ REST.T, *angles) + place

    def points(self, angles, place):
        """The (68, 3) landmarks in the camera's axes, with the jaw where that camera sees it."""
        mesh, offsets = self.mesh, self._offsets()
        x, y, z = turned(REST.T, *angles) @ place / np.linalg.norm(place)
        limits, views = np.array([MAX_YAW, MAX_PITCH]), mesh.landmarks.jaw
        grid = [np.linspace(-limit, limit, count) for limit, count in zip(limits, views.shape, strict=False)]
        sight = np.degrees([np.arctan2(-x, z), np.arcsin(y)]).clip(-limits, limits)
        jaw = mesh.landmarks.mean[:17] + interpn(grid, views, sight)[0]
        nearest = np.linalg.norm(jaw[:, None] - mesh.neutral, axis=2).argmin(1)
        jaw += np.tensordot(self.identity, mesh.identity[:, nearest], 1)
        jaw += np.tensordot(self.blendshapes, mesh.landmarks.shapes[:, :17], 1)
        return (
            turned(np.vstack([jaw, (mesh.neutral + offsets)[mesh.anchors].mean(1)]) @ REST.T, *angles) + place
        )

    def face(self, angles=(0, 0, 0), place=(0, 0, 700), known=True):
        points, camera = photographed(self.points(angles, place)), Camera(matrix=MATRIX if known else None)
        pose, points3d = face_estimator()(points, camera, SIZE, None, self.blendshapes)
        rest = Expression(1, 1, 0, 0, 0, 0, False)
        return Face(
            points, 0, 1.0, 0.0, SIZE, camera, pose, points3d, rest, blendshapes=Blendshapes(self.blendshapes)
        )
