"""Fit ICT's pose and identity to a photo's 68 points, with a weak-perspective camera."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from tools.geometry import Y_UP_TO_CAMERA, Array, radius
from tools.heads.template import Template
from tools.ict import IDENTITY_MODES
from tools.markup import BROWS, EYES, JAW, POINTS
from tracker.face.blendshapes import indices

RESIDUAL_SHAPES = "mouthSmile", "mouthFrown", "mouthPress", "eyeSquint", "jawOpen"
"""What a face at rest still shows. They are fitted so that they stay out of the identity."""
SHAPE_DEVIATION = 0.08


@dataclass(frozen=True)
class Fit:
    identity: Array  # (50,)
    shapes: Array  # (52,)
    projection: Array  # (3, 3): ICT's axes to the photo's pixels, with depth
    offset: Array  # (2,)

    def project(self, vertices: Array) -> Array:
        return vertices @ self.projection[:2].T + self.offset


class IdentityFitter:
    def __init__(self, template: Template) -> None:
        used, self.markup = template.markup.compact()
        self.expressions = np.zeros((len(RESIDUAL_SHAPES), len(template.shapes)))
        for row, name in enumerate(RESIDUAL_SHAPES):
            self.expressions[row, indices(name)] = SHAPE_DEVIATION
        shapes = np.tensordot(self.expressions, template.shapes[:, used], 1)
        self.neutral, self.modes = (
            template.neutral[used],
            np.concatenate([template.identity[:, used], shapes]),
        )
        self.noise = np.full(POINTS, 0.1)
        """The labels' deviation from the mesh, in centimetres. The mesh knows little of a brow's hair."""
        self.noise[JAW], self.noise[BROWS], self.noise[EYES] = 0.2, 0.35, 0.05
        self.bias = np.zeros(IDENTITY_MODES)

    def calibrate(self, points: Array, known: Array) -> None:
        """Learn what many photos' fits share. Most of it is the teacher's habit, and no one's face."""
        rng = np.random.default_rng(0)
        self.bias += 0.7 * np.mean(
            [self.fit(*photo, rng).identity for photo in zip(points, known, strict=True)], 0
        )

    def fit(self, points: Array, known: Array, rng: Generator) -> Fit:
        """Gauss-Newton, then a draw from the posterior: a photo from the front says little of the profile."""
        count = len(self.modes)
        weights, offset = np.zeros(count), points.mean(axis=0)
        scale, pose = radius(points) / 5.3, np.eye(3)
        columns = self.modes.transpose(1, 0, 2).reshape(len(self.neutral), -1)
        prior = np.diag(np.r_[np.ones(count), np.zeros(6)])
        for _ in range(4):
            turn = pose * Y_UP_TO_CAMERA
            located = self.markup.locate(
                np.c_[(self.neutral + np.tensordot(weights, self.modes, 1)) @ turn.T, columns]
            )
            x, y, z = located[:, :3].T
            modes = (located[:, 3:].reshape(POINTS, count, 3) @ turn[:2].T).transpose(0, 2, 1)
            zero, one = np.zeros(POINTS), np.ones(POINTS)
            rigid = np.array([[zero, z, -y, x, one, zero], [-z, zero, x, y, zero, one]]).transpose(2, 0, 1)
            precision = np.where(known, 1, 0.4)[:, None] / self.noise[:, None]
            jacobian = (np.concatenate([modes, rigid], axis=2) * precision[..., None]).reshape(2 * POINTS, -1)
            residuals = (((points - offset) / scale - located[:, :2]) * precision).ravel()
            hessian = jacobian.T @ jacobian + prior
            step = np.linalg.solve(hessian, jacobian.T @ residuals - np.r_[weights, np.zeros(6)])
            weights, offset = weights + step[:count], offset + scale * step[-2:]
            pose, scale = Rotation.from_rotvec(step[-6:-3]).as_matrix() @ pose, scale * (1 + step[-3])
        identity = weights[:IDENTITY_MODES] - self.bias
        factor = np.linalg.cholesky(hessian[:IDENTITY_MODES, :IDENTITY_MODES])
        identity = identity + 0.8 * np.linalg.solve(factor.T, rng.normal(size=IDENTITY_MODES))
        shapes = weights[IDENTITY_MODES:] @ self.expressions
        return Fit(identity.astype("f4"), shapes.astype("f4"), scale * pose * Y_UP_TO_CAMERA, offset)
