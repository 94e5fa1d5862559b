"""A recording's faces, frame by frame, to draw over its video."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tracker.errors import TrackerError
from tracker.face.channels import recorded_face
from tracker.face.face import Face
from tracker.fit.fitter import Fitter
from tracker.fit.roi import MIN_SIDE
from tracker.geometry import point_to_point
from tracker.io.recordings import read_recording
from tracker.io.sources import Frame

_CHECKS, _EVERY = 12, 5
_ASTRAY = 0.12
"""The mean distance, in radii, beyond which a recorded face is not the one in the frame."""

log = logging.getLogger(__name__)


class Replay:
    def __init__(self, path: Path) -> None:
        self.path, self._rows = path, read_recording(path)
        if "file" in self._rows:
            raise TrackerError(f"{path} holds fits of stills: replay a file that `tracker record` wrote")
        self._order = np.argsort(self._rows["frame"], kind="stable")
        self._frames = self._rows["frame"][self._order]
        self._warned = False
        self._checked = self._astray = 0

    def faces(self, frame: Frame) -> list[Face]:
        first, last = np.searchsorted(self._frames, (frame.number + 1, frame.number + 2))
        rows = self._order[first:last]
        if (np.abs(self._rows["timestamp"][rows] - frame.seconds) > 0.5).any():
            self._warn("has other times than this video")
        return [
            recorded_face({name: column[row] for name, column in self._rows.items()})
            for row in rows
            if self._rows["success"][row]
        ]

    def check(self, frame: Frame, faces: Sequence[Face], fitter: Fitter) -> None:
        """A recording does not name its video, so fit a few of its faces again to see that they are there."""
        if self._checked >= _CHECKS or frame.number % _EVERY or not faces:
            return
        if (
            len(points := faces[0].points) == len(fitter.state.points)
            and min(frame.image.shape[:2]) >= MIN_SIDE
        ):
            fit = fitter.follow(frame.image, points)
            moved = point_to_point(fit.points, points) / fit.radius
            self._checked += 1
            self._astray += not (fit.score > fitter.thresholds.hold and moved < _ASTRAY)
            if self._astray > max(self._checked / 2, 1):
                self._warn("has faces where this video has none")

    def _warn(self, sign: str) -> None:
        if not self._warned:
            log.warning("%s %s: it may have been made from another", self.path, sign)
        self._warned = True
