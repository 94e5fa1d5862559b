"""From one person's fits to their faces."""

from collections.abc import Mapping

import numpy as np

from tracker.arrays import Array, Points
from tracker.face.camera import Camera
from tracker.face.expression import ExpressionReader
from tracker.face.face import Face
from tracker.face.gaze import gaze_along, place_eyes, sight_rotation
from tracker.face.pose import head_pose
from tracker.model.face_heads import bundled_heads
from tracker.model.model import Model


class Subject:
    """Remembers one person's resting face, which learns from every frame."""

    def __init__(self, model: Model, camera: Camera, id: int, smoothing: float = 1.0) -> None:
        self.id = id
        self._camera, self._estimate_pose = camera, head_pose(model)
        self._reader = ExpressionReader(smoothing)

    def recalibrate(self) -> None:
        """Take the face in the next frames as neutral."""
        self._reader.recalibrate()

    def face(
        self,
        points: Points,
        confidence: float,
        outputs: Mapping[str, Array | None],
        seconds: float,
        frame_size: tuple[int, int],
    ) -> Face:
        """The face at `points`, with the `outputs` of `Fitter.predict`."""
        camera, heads, shapes = self._camera, outputs.get("heads"), None
        face = Face(
            points, self.id, confidence, seconds, frame_size, camera, visibility=outputs.get("visibility")
        )
        if heads is not None:
            face.blendshapes, face.action_units, face.expression, pupils, gaze = self._reader.read(
                heads, seconds
            )
            face.pupils, *direction = place_eyes(points, bundled_heads().mean, pupils, gaze)
            shapes = np.asarray(face.blendshapes)
        if self._estimate_pose:
            face.pose, face.points3d = self._estimate_pose(
                points, camera, frame_size, face.visibility, shapes
            )
        if heads is not None:
            in_camera = camera.known and face.pose
            face.gaze = gaze_along(
                *(sight_rotation(in_camera.position) @ direction if in_camera else direction)
            )
        return face
