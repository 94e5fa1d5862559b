"""Aligned crops of faces, as JPEG files."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from tracker.arrays import Array, Points
from tracker.errors import TrackerError
from tracker.geometry import similarity
from tracker.io.images import write_image

if TYPE_CHECKING:
    from tracker.face.face import Face
    from tracker.io.sources import Source
    from tracker.model.model import Model

SIDE = 224
MARGIN = 0.25
"""Around the mean shape, as a share of its longer side."""
_MAX_OVERSAMPLING = 4


def aligned_crop(image: Array, points: Points, mean: Points, pixel_aspect: float = 1.0) -> Array:
    """The square in which `points` lie nearest to the mean shape, after a shift, a roll and a scale."""
    side = float(np.ptp(mean, axis=0).max()) * (1 + 2 * MARGIN)
    template = (mean - (mean.min(0) + mean.max(0)) / 2) / side
    scale_rotation, centre = (part.item() for part in similarity(template, points * (pixel_aspect, 1)))
    # A large face is sampled finely and then averaged down, or it would alias.
    fine = SIDE * min(math.ceil(abs(scale_rotation) / SIDE), _MAX_OVERSAMPLING)
    step = scale_rotation / fine
    corner = centre - step * (fine - 1) * (0.5 + 0.5j)
    matrix = np.array([[step.real, -step.imag, corner.real], [step.imag, step.real, corner.imag]])
    matrix[0] /= pixel_aspect
    crop = cv2.warpAffine(image, matrix, (fine, fine), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    return cv2.resize(crop, (SIDE, SIDE), interpolation=cv2.INTER_AREA)


def _saved(folder: Path) -> Iterator[Path]:
    return (path for path in folder.glob("face_*/*.jpg") if (path.parent.name[5:] + path.stem).isdecimal())


def check_crops(folder: Path, *, force: bool) -> None:
    if folder.exists() and not folder.is_dir():
        raise TrackerError(f"{folder} is a file: name a folder for the crops")
    if not force and any(_saved(folder)):
        raise TrackerError(f"{folder} already holds crops: name another, or pass --force to replace them")


def clear_crops(folder: Path) -> None:
    """Remove an earlier run's crops, and nothing else: they would pass for this run's."""
    for path in list(_saved(folder)):
        path.unlink()
    for person in folder.glob("face_*"):
        with suppress(OSError):
            person.rmdir()


class CropWriter:
    """Writes `face_ID/FRAME.jpg`, with the recording's `face_id` and `frame`."""

    def __init__(self, folder: Path, model: Model, source: Source | None = None) -> None:
        self._folder, self._mean, self._source = folder, model.shape.mean, source
        folder.mkdir(parents=True, exist_ok=True)
        clear_crops(folder)

    def write(self, number: int, seconds: float, faces: Sequence[Face], image: Array) -> None:
        aspect = self._source.pixel_aspect if self._source else 1.0
        for face in faces:
            path = self._folder / f"face_{face.id}" / f"{number + 1:06}.jpg"
            try:
                path.parent.mkdir(exist_ok=True)
                write_image(path, aligned_crop(image, face.points, self._mean, aspect))
            except OSError as error:
                with suppress(OSError):
                    path.unlink()
                raise TrackerError(f"cannot write {path}: {error.strerror}") from error

    def close(self) -> None:
        pass
