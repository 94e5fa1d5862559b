"""One face in one frame."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tracker.arrays import Array
    from tracker.face.expression import Expression
    from tracker.face.pose import Pose
    from tracker.face.subject import Reading, Subject


class Face:
    """`points` is (N, 2) float32 x, y in pixels, `id` names the track, and `confidence` is from 0 to 1.

    `pose`, `points3d` and `expression` are computed when first read, and are None if the model lacks them.
    `frame_size` is (width, height).
    """

    __slots__ = ("_reading", "_subject", "confidence", "frame_size", "id", "points", "seconds")

    def __init__(
        self,
        points: Array,
        id: int,
        confidence: float,
        subject: Subject,
        seconds: float,
        frame_size: tuple[int, int],
    ) -> None:
        self.points = points
        self.id = id
        self.confidence = confidence
        self.seconds = seconds
        self.frame_size = frame_size
        self._subject = subject
        self._reading: Reading | None = None

    @property
    def pose(self) -> Pose | None:
        return self._read()[0]

    @property
    def points3d(self) -> Array | None:
        """(N, 3) float32 in mm from the camera: X is image-right, Y down and Z away."""
        return self._read()[1]

    @property
    def expression(self) -> Expression | None:
        return self._read()[2]

    def project(self, points3d: Array) -> Array | None:
        """The (M, 2) pixels of (M, 3) points near this face, given in mm as `points3d` is."""
        return None if (pose := self.pose) is None else self._subject.project(points3d, pose, self.frame_size)

    def _read(self) -> Reading:
        if self._reading is None:
            self._reading = self._subject.read(self.points, self.seconds, self.frame_size)
        return self._reading

    def __repr__(self) -> str:
        x, y = self.points.mean(0)
        return f"<Face {self.id} at ({x:.0f}, {y:.0f}), confidence {self.confidence:.2f}>"
