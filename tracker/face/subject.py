"""From one person's fits to their faces."""

from collections.abc import Mapping

from tracker.arrays import Array, Points
from tracker.face.camera import Camera
from tracker.face.expression import Neutral
from tracker.face.face import Face
from tracker.face.pose import find_pose, pose_model
from tracker.model import ibug
from tracker.model.model import Model


class Subject:
    """Remembers one person's resting face, which learns from every frame."""

    def __init__(self, model: Model, camera: Camera, id: int) -> None:
        self.id = id
        self._pose_model = model.shape3d and pose_model(model.shape3d, model.scheme)
        self._is_ibug = set(ibug.GROUPS) <= set(model.scheme.groups)
        self._camera = camera
        self._neutral = Neutral()

    def recalibrate(self) -> None:
        """Take the face in the next frames as neutral."""
        self._neutral = Neutral(posed=True)

    def face(
        self,
        points: Points,
        confidence: float,
        outputs: Mapping[str, Array | None],
        seconds: float,
        frame_size: tuple[int, int],
    ) -> Face:
        """The face at `points`. Each of the heads' `outputs` fills the field of its name, if there is one."""
        camera = self._camera
        face = Face(points, self.id, confidence, seconds, frame_size, camera)
        for name in outputs.keys() & Face.__dataclass_fields__.keys():
            setattr(face, name, outputs[name])
        if self._pose_model:
            face.pose, face.points3d, unposed = find_pose(
                self._pose_model, points, camera.intrinsics(frame_size), camera.known
            )
            if self._is_ibug:
                face.expression = self._neutral.read(unposed, seconds)
        return face
