"""Faces drawn over their frames, with no display."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from tracker.arrays import Array
from tracker.errors import TrackerError
from tracker.io.settings import VIDEO_CODECS
from tracker.io.sources.container import is_cut_short
from tracker.io.sources.files import ffmpeg_name, stated_count

if TYPE_CHECKING:
    from tracker.face.face import Face
    from tracker.model.scheme import Scheme

COLOURS = ((170, 255, 60), (60, 190, 255), (255, 170, 80), (220, 120, 255), (90, 240, 250), (120, 120, 255))
SHIFT = 4  # OpenCV draws between pixels by taking fixed-point coordinates


def draw_faces(image: Array, faces: Sequence[Face], scheme: Scheme) -> Array:
    """A BGR copy of `image` with each face's contours and points, and its id if there are several."""
    canvas = image.copy() if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)
    for face in faces:
        colour = COLOURS[face.id % len(COLOURS)]
        size = float(np.ptp(face.points, axis=0).max())
        thickness = max(round(size / 220), 1)
        points = np.rint(face.points * 2**SHIFT).astype(np.int32)
        cv2.polylines(canvas, list(points[scheme.edges]), False, colour, thickness, cv2.LINE_AA, SHIFT)
        # On a small face, dots would hide the lines.
        dots = points if size > 120 else np.delete(points, scheme.edges, axis=0)
        for point in dots.tolist():
            cv2.circle(canvas, point, thickness * 2**SHIFT, (255, 255, 255), cv2.FILLED, cv2.LINE_AA, SHIFT)
        if len(faces) > 1:
            left, top = face.points.min(0).astype(int).tolist()
            corner, font = (max(left, 0), max(top - 6, 14 * thickness)), cv2.FONT_HERSHEY_SIMPLEX
            cv2.putText(canvas, str(face.id), corner, font, thickness / 2, colour, thickness, cv2.LINE_AA)
    return canvas


def write_image(path: Path, image: Array) -> None:
    """Through bytes, because imwrite fails on non-ASCII paths in Windows."""
    path.write_bytes(cv2.imencode(path.suffix, image)[1].tobytes())


class OverlayWriter:
    """One frame out for each frame in, at a constant rate. A thread encodes while the next is tracked."""

    def __init__(self, path: Path, scheme: Scheme, fps: float) -> None:
        self._path, self._scheme, self._fps = path, scheme, fps
        self._video: cv2.VideoWriter | None = None
        self._encoder = ThreadPoolExecutor(1)
        self._encoding: Future[None] | None = None

    def write(self, number: int, seconds: float, faces: Sequence[Face], image: Array) -> None:
        if self._encoding:
            self._encoding.result()
        self._encoding = self._encoder.submit(self._encode, image, faces)

    def _encode(self, image: Array, faces: Sequence[Face]) -> None:
        canvas = draw_faces(image, faces, self._scheme)
        # The encoders take only even sizes, and would crop.
        canvas = cv2.copyMakeBorder(canvas, 0, len(canvas) % 2, 0, canvas.shape[1] % 2, cv2.BORDER_REPLICATE)
        if self._video is None:
            self._size = canvas.shape[1::-1]
            codec = cv2.VideoWriter.fourcc(*VIDEO_CODECS[self._path.suffix[1:].lower()])
            self._video = cv2.VideoWriter(
                ffmpeg_name(self._path), cv2.CAP_FFMPEG, codec, self._fps, self._size
            )
        if not self._video.isOpened():
            raise TrackerError(f"cannot encode {self._path} at this frame size and rate: try .avi")
        if canvas.shape[1::-1] != self._size:
            canvas = cv2.resize(canvas, self._size, interpolation=cv2.INTER_AREA)
        if self._video.write(canvas) is False:
            raise self._incomplete()

    def close(self) -> None:
        self._encoder.shutdown()
        if self._video is None or self._encoding is None:
            return
        self._video.release()
        self._encoding.result()
        # OpenCV does not report a failure to write the last frames and the index.
        capture = cv2.VideoCapture(ffmpeg_name(self._path), cv2.CAP_FFMPEG)
        whole = stated_count(capture) and not is_cut_short(self._path)
        capture.release()
        if not whole:
            raise self._incomplete()

    def _incomplete(self) -> TrackerError:
        return TrackerError(f"{self._path} could not be written in full: check that the disk has room")
