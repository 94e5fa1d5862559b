"""What is remembered about one person from frame to frame."""

from typing import Any

from tracker.arrays import Array
from tracker.track.camera import Camera
from tracker.track.expression import Expression
from tracker.track.pose import Pose

__all__ = ["Camera", "Reading", "Subject"]

Reading = tuple[Pose | None, Array | None, Expression | None]


class Subject:
    def __init__(self, model: Any, camera: Camera) -> None:
        self._solid = model.solid
        self._camera = camera
        self.recalibrate()

    def recalibrate(self) -> None:
        """Forget the neutral face."""
        self._neutral = None

    def read(self, points: Array, seconds: float, frame_size: tuple[int, int]) -> Reading:
        return None, None, None
