"""What overlays draw with: a window's canvas, or an image in memory."""

from typing import Protocol

import cv2
import numpy as np

from tracker.arrays import Array, Points
from tracker.render.palette import BACKGROUND, SHADOW, Colour

_SHIFT = 4  # OpenCV draws between pixels by taking fixed-point coordinates
_USUAL_SIDE = 720


class Painter(Protocol):
    def lines(self, segments: Array, width: float, colour: Colour) -> None:
        """Draw (S, 2, 2) segments."""

    def dots(self, points: Points, radius: float, colour: Colour) -> None: ...

    def text(self, text: str, x: float, y: float, size: float, colour: Colour, align: float = 0) -> object:
        """Write one line centred on `y`. `align` is 0 for left, and 1 for right."""


class ImagePainter:
    """A `Painter` on a BGR copy of an image, with `scale` pixels to its unit.

    OpenCV does not blend, so a translucent colour is mixed with the palette's background instead.
    """

    def __init__(self, image: Array) -> None:
        self.image = image.copy() if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)
        self.scale = max(min(image.shape[:2]) / _USUAL_SIDE, 1)

    def _fixed(self, points: Points) -> Array:
        return np.rint(points * self.scale * 2**_SHIFT).astype(np.int32)

    def lines(self, segments: Array, width: float, colour: Colour) -> None:
        if colour[:3] == SHADOW[:3]:
            return  # an opaque shadow would bury the line
        thickness = max(int(width * self.scale), 1)
        paths = list(self._fixed(segments.reshape(-1, 2, 2)))
        cv2.polylines(self.image, paths, False, _bgr(colour), thickness, cv2.LINE_AA, _SHIFT)

    def dots(self, points: Points, radius: float, colour: Colour) -> None:
        size = round(radius * self.scale * 2**_SHIFT)
        for point in self._fixed(points.reshape(-1, 2)).tolist():
            cv2.circle(self.image, point, size, _bgr(colour), cv2.FILLED, cv2.LINE_AA, _SHIFT)

    def text(self, text: str, x: float, y: float, size: float, colour: Colour, align: float = 0) -> None:
        font, zoom = cv2.FONT_HERSHEY_SIMPLEX, size * self.scale / 30
        (width, height), _ = cv2.getTextSize(text, font, zoom, 1)
        corner = round(x * self.scale - align * width), round(y * self.scale + height / 2)
        cv2.putText(self.image, text, corner, font, zoom, _bgr(colour), round(self.scale), cv2.LINE_AA)


def _bgr(colour: Colour) -> list[float]:
    return [255 * (BACKGROUND[i] + colour[3] * (colour[i] - BACKGROUND[i])) for i in (2, 1, 0)]
