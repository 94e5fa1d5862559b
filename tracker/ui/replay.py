"""A recording's faces, frame by frame, to draw over its video."""

import logging
from pathlib import Path

import numpy as np

from tracker.errors import TrackerError
from tracker.face.channels import recorded_face
from tracker.face.face import Face
from tracker.io.recordings import read_recording
from tracker.io.sources import Frame

log = logging.getLogger(__name__)


class Replay:
    def __init__(self, path: Path) -> None:
        self.path, self._rows = path, read_recording(path)
        if "file" in self._rows:
            raise TrackerError(f"{path} holds fits of stills: replay a file that `tracker record` wrote")
        self._order = np.argsort(self._rows["frame"], kind="stable")
        self._frames = self._rows["frame"][self._order]
        self._warned = False

    def faces(self, frame: Frame) -> list[Face]:
        first, last = np.searchsorted(self._frames, (frame.number + 1, frame.number + 2))
        rows = self._order[first:last]
        if not self._warned and (np.abs(self._rows["timestamp"][rows] - frame.seconds) > 0.5).any():
            log.warning("%s has other times than this video: it may have been made from another", self.path)
            self._warned = True
        return [
            recorded_face({name: column[row] for name, column in self._rows.items()})
            for row in rows
            if self._rows["success"][row]
        ]
