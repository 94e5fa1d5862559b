"""The part of an image around an object, shrunk so that a coarse warp does not alias."""

from typing import NamedTuple

import cv2
import numpy as np

from tracker.arrays import Array


class Region(NamedTuple):
    image: Array
    origin: Array
    """Where the centre of the region's top-left pixel lies in the whole image."""
    step: int

    def locate(self, points: Array) -> Array:
        """Points of the whole image, in the region's pixels."""
        return np.ascontiguousarray((points - self.origin) / self.step, np.float32)


def cut(image: Array, points: Array, *, spacing: float, grey: bool, room: float = 0) -> Region:
    """The pixels under (N, 2) `points`, for samples that will be `spacing` apart. `room`, a share of the
    points' extent, is added all round for a search to move in."""
    size = np.array(image.shape[1::-1])
    step = int(np.clip(spacing + 0.4, 1, size.min()))
    margin = room * np.ptp(points, axis=0).max() + step
    low = np.clip((points.min(0) - margin) // step, 0, size // step - 1).astype(int)
    high = np.clip((points.max(0) + margin) // step + 1, low + 1, size // step).astype(int)
    part = image[low[1] * step : high[1] * step, low[0] * step : high[0] * step]
    if grey and part.ndim == 3:
        part = cv2.cvtColor(part, cv2.COLOR_BGR2GRAY)
    if step > 1:
        part = cv2.resize(part, (high - low).tolist(), interpolation=cv2.INTER_AREA)
    return Region(part, low * step + (step - 1) / 2, step)
