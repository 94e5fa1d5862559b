"""Writing a video of the frames with their faces drawn."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

import cv2

from tracker.arrays import Array
from tracker.errors import TrackerError
from tracker.io.settings import VIDEO_CODECS
from tracker.io.sources.container import is_cut_short
from tracker.io.sources.files import ffmpeg_name, stated_count
from tracker.render.overlay import Overlay

if TYPE_CHECKING:
    from tracker.face.face import Face
    from tracker.model.model import Model


class OverlayWriter:
    """One frame out for each frame in, at a constant rate. A thread encodes while the next is tracked."""

    def __init__(self, path: Path, model: Model, fps: float) -> None:
        self._path, self._overlay, self._fps = path, Overlay(model), fps
        self._video: cv2.VideoWriter | None = None
        self._encoder = ThreadPoolExecutor(1)
        self._encoding: Future[None] | None = None

    def write(self, number: int, seconds: float, faces: Sequence[Face], image: Array) -> None:
        if self._encoding:
            self._encoding.result()
        self._encoding = self._encoder.submit(self._encode, image, faces)

    def _encode(self, image: Array, faces: Sequence[Face]) -> None:
        canvas = self._overlay.over(image, faces)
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
