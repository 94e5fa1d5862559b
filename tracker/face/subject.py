"""What is remembered about one person from frame to frame."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from tracker.arrays import Array
from tracker.face.camera import Camera
from tracker.face.expression import Expression, Neutral
from tracker.face.pose import Pose, find_pose, pose_model
from tracker.model import ibug

if TYPE_CHECKING:
    from tracker.model.model import Model

__all__ = ["Camera", "Reading", "Subject"]

Reading = tuple[Pose | None, Array | None, Expression | None]


class Subject:
    """Reads pose and expression from one track's points. The neutral face learns from each frame read."""

    def __init__(self, model: Model, camera: Camera) -> None:
        self._pose_model = None if model.shape3d is None else pose_model(model.shape3d, model.scheme)
        self._is_ibug = set(ibug.GROUPS) <= set(model.scheme.groups)
        self._camera = camera
        self._neutral = Neutral()

    def recalibrate(self) -> None:
        """Take the face in the next frames as neutral."""
        self._neutral = Neutral(posed=True)

    def read(self, points: Array, seconds: float, frame_size: tuple[int, int]) -> Reading:
        if (model := self._pose_model) is None:
            return None, None, None
        pose, points3d, unposed = find_pose(
            model, points, self._camera.intrinsics(frame_size), self._camera.known
        )
        return pose, points3d, self._neutral.read(unposed, seconds) if self._is_ibug else None

    def project(self, points3d: Array, pose: Pose, frame_size: tuple[int, int]) -> Array:
        fx, fy, cx, cy = self._camera.intrinsics(frame_size)
        points3d = np.asarray(points3d)
        depth = points3d[..., 2:] if self._camera.known else pose.position[2]
        return points3d[..., :2] / depth * (fx, fy) + (cx, cy)
