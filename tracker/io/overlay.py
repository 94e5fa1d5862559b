"""Writing a video of the frames with their faces drawn."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from tracker.arrays import Array
from tracker.errors import TrackerError
from tracker.io.encoder import Encoder
from tracker.io.sources.source import DEFAULT_FPS, Source
from tracker.render.captions import draw_captions
from tracker.render.overlay import Overlay
from tracker.render.painter import ImagePainter

# isort: split
import av

if TYPE_CHECKING:
    from tracker.face.face import Face
    from tracker.model.model import Model


class OverlayWriter:
    """One frame out for each frame in, at its own time. A thread encodes while the next is tracked."""

    def __init__(self, path: Path, model: Model, source: Source | None) -> None:
        self._path, self._overlay, self._source = path, Overlay(model), source
        self._size = (0, 0)
        self._encoder: Encoder | None = None
        self._thread = ThreadPoolExecutor(1)
        self._encoding: Future[None] | None = None

    def write(self, number: int, seconds: float, faces: Sequence[Face], image: Array) -> None:
        if self._encoding:
            self._encoding.result()
        aspect = self._source.pixel_aspect if self._source else 1.0
        self._encoding = self._thread.submit(self._encode, number, seconds, faces, image, aspect)

    def _encode(
        self, number: int, seconds: float, faces: Sequence[Face], image: Array, aspect: float
    ) -> None:
        shown = np.array([image.shape[1] * aspect, image.shape[0]])
        with self._reported():
            if self._encoder is None:
                width, height = (round(side) + round(side) % 2 for side in shown)  # as chroma needs
                self._size = width, height
                fps, sound = (self._source.fps, self._source.sound) if self._source else (DEFAULT_FPS, None)
                self._encoder = Encoder(self._path, self._size, fps, seconds, sound)
            canvas, zoom, corner = _letterbox(image, shown, self._size)
            painter = ImagePainter(canvas)

            def place(points: Array) -> Array:
                return ((points + 0.5) * zoom - 0.5 + corner) / painter.scale

            for face in faces:
                self._overlay.draw(painter, [face], "contours", place)
            draw_captions(painter, number, seconds, faces, place)
            self._encoder.write(seconds, painter.image)

    @contextmanager
    def _reported(self) -> Iterator[None]:
        try:
            yield
        except (av.FFmpegError, OSError) as error:
            kept = "it keeps the frames written so far" if self._encoder else "try another format"
            raise TrackerError(f"cannot write {self._path}: {error.strerror}; {kept}") from error

    def close(self) -> None:
        self._thread.shutdown()
        with self._reported():
            if self._encoder:
                self._encoder.close()
        if self._encoding:
            self._encoding.result()


def _letterbox(image: Array, shown: Array, size: tuple[int, int]) -> tuple[Array, Array, Array]:
    """The image in the shape `shown`, centred in `size`; with its zoom in x and y, and its corner."""
    scale = min(size / shown)
    width, height = np.maximum(np.rint(shown * (1 if 1 <= scale < 1 + 2 / min(size) else scale)), 1).astype(
        int
    )
    zoom = np.array([width / image.shape[1], height / image.shape[0]])
    if (zoom != 1).any():
        image = cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)
    left, top = (size[0] - width) // 2, (size[1] - height) // 2
    if (width, height) != size:
        borders = top, size[1] - height - top, left, size[0] - width - left
        image = cv2.copyMakeBorder(image, *borders, cv2.BORDER_CONSTANT)
    return image, zoom, np.array([left, top])
