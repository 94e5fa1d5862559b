"""Frames whose pixels are not square, as in DV, HDV and DVD video."""

import math
from numbers import Real

import cv2
import numpy as np

from tracker.arrays import Array
from tracker.errors import TrackerError
from tracker.face.camera import Camera
from tracker.face.channels import CHANNELS
from tracker.face.face import Face
from tracker.limits import MAX_SIDE

_IN_PIXELS = [channel.path[0] for channel in CHANNELS if channel.unit == "pixels"]


def _stretched(camera: Camera, size: tuple[int, int], zoom: float) -> Camera:
    """The camera whose pictures are those of `camera`, of this size, made `zoom` times as wide."""
    fx, fy, cx, cy = camera.intrinsics(size)
    stretched = Camera(matrix=[[fx * zoom, 0, (cx + 0.5) * zoom - 0.5], [0, fy, cy], [0, 0, 1]])
    stretched.known = camera.known
    return stretched


class Resampler:
    """Makes frames of `size` square-pixelled for tracking, and puts their faces back in the stored pixels.

    If `calibrated`, the `lens` is a matrix in the stored pixels.
    """

    def __init__(self, size: tuple[int, int], pixel_aspect: float, lens: Camera, *, calibrated: bool) -> None:
        if not (isinstance(pixel_aspect, Real) and 0 < pixel_aspect < math.inf):
            raise TrackerError(f"pixel_aspect must be a positive number, not {pixel_aspect!r}")
        self.size: tuple[int, int] = size
        self.pixel_aspect: float = pixel_aspect
        self._square: tuple[int, int] = min(max(round(size[0] * pixel_aspect), 1), MAX_SIDE), size[1]
        self.zoom: float = self._square[0] / size[0]
        self.camera: Camera = _stretched(lens, size, self.zoom) if calibrated else lens
        """For the square pixels."""
        self._stored: Camera = _stretched(self.camera, self._square, 1 / self.zoom)
        self._scale: Array = np.array([1 / self.zoom, 1], np.float32)

    def square(self, frame: Array) -> Array:
        return cv2.resize(frame, self._square)

    def restore(self, face: Face) -> None:
        for name in _IN_PIXELS:
            if (points := getattr(face, name)) is not None:
                setattr(face, name, (points + 0.5) * self._scale - 0.5)
        face.frame_size, face.camera = self.size, self._stored
