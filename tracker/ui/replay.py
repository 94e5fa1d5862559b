"""A recording's faces, frame by frame, to draw over its video."""

import logging
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from tracker.arrays import Array
from tracker.errors import TrackerError
from tracker.face.expression import Expression
from tracker.face.pose import Pose
from tracker.io.recordings import read_recording
from tracker.io.sources import Frame

log = logging.getLogger(__name__)


class RecordedFace(NamedTuple):
    """What the window reads of a `Face`, from a row of a recording."""

    points: Array
    id: int
    confidence: float
    pose: Pose | None
    expression: Expression | None


class Replay:
    def __init__(self, path: Path) -> None:
        self.path, self._rows = path, read_recording(path)
        if "file" in self._rows:
            raise TrackerError(f"{path} holds fits of stills: replay a file that `tracker record` wrote")
        self._order = np.argsort(self._rows["frame"], kind="stable")
        self._frames = self._rows["frame"][self._order]
        self._warned = False

    def faces(self, frame: Frame) -> list[RecordedFace]:
        first, last = np.searchsorted(self._frames, (frame.number + 1, frame.number + 2))
        rows = self._order[first:last]
        if not self._warned and (np.abs(self._rows["timestamp"][rows] - frame.seconds) > 0.5).any():
            log.warning("%s has other times than this video: it may have been made from another", self.path)
            self._warned = True
        return [self._face(row) for row in rows if self._rows["success"][row]]

    def _face(self, row: int) -> RecordedFace:
        fields = {name: column[row] for name, column in self._rows.items()}
        pose = expression = None
        angles = [float(fields[name]) for name in ("pitch", "yaw", "roll")]
        if np.isfinite(angles).all():
            x, y, z = (cv2.Rodrigues(turn)[0] for turn in np.diag(np.radians(angles)))
            pose = Pose(angles[1], angles[0], angles[2], fields["position"], x @ y @ z)
        if np.isfinite(values := [fields[name] for name in Expression._fields]).all():
            expression = Expression(*values)
        identity, confidence = int(fields["face_id"]), float(fields["confidence"])
        return RecordedFace(fields["points"], identity, confidence, pose, expression)
