"""Noticing that a part of the picture has changed, which a poster's or a frozen tile's does not."""

import cv2
import numpy as np

from tracker.arrays import Array
from tracker.fit.result import Fit

CELLS = 12
_SAMPLES = 4
"""Along a cell's side. Reading every pixel would cost more than the fit."""
_REACH = 1.4
"""Half the side of the square around an object, in radii."""
_NOISE, _CHANGE = 1.0, 0.06
"""A mean change of this many grey levels, plus this share of the contrast, is movement."""


def coarse(image: Array) -> Array:
    """(CELLS, CELLS) float32 means of the green, or only, channel."""
    side = CELLS * _SAMPLES
    if image.strides[-1] != 1 or min(image.strides) < 0:  # OpenCV would copy all of a mirrored or RGB view
        image = image[:: max(image.shape[0] // (2 * side), 1), :: max(image.shape[1] // (2 * side), 1)]
    samples = cv2.resize(image, (side, side))
    green = samples[..., 1] if samples.ndim == 3 else samples
    return cv2.resize(green.astype(np.float32), (CELLS, CELLS), interpolation=cv2.INTER_AREA)


class MotionSensor:
    """Watches the square in which an object lay. It stays put, so the fit's own noise moves nothing."""

    def __init__(self, frame: Array, fit: Fit) -> None:
        self._shape = frame.shape[:2]
        self._box = tuple(
            slice(
                int(min(max(middle - _REACH * fit.radius, 0), side - 1)),
                int(max(middle + _REACH * fit.radius, 1)),
            )
            for middle, side in zip((fit.centre.imag, fit.centre.real), self._shape, strict=True)
        )
        self._before = self._picture(frame)

    def _picture(self, frame: Array) -> Array:
        picture = coarse(frame[self._box]).ravel()
        return picture - picture.sum() / picture.size

    def has_moved(self, frame: Array) -> bool:
        """Since the sensor was made. A change of exposure is no movement."""
        if frame.shape[:2] != self._shape:
            return True
        before, now = self._before, self._picture(frame)
        variance = float(now @ now) / now.size
        explained = (float(now @ before) / now.size) ** 2 / (float(before @ before) / now.size + 1e-6)
        return variance - explained > (_NOISE + _CHANGE * variance**0.5) ** 2
