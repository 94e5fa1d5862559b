"""The live view's panels: speed and confidence, pose and expression, and the shape-free texture."""

import statistics
import time
from collections import deque
from collections.abc import Sequence

import cv2
import numpy as np

from tracker.arrays import Array
from tracker.model.appearance import AppearanceModel
from tracker.ui import style
from tracker.ui.canvas import Box, Canvas
from tracker.ui.overlay import Shown, colour_of
from tracker.ui.style import MARGIN, PADDING
from tracker.ui.view import View, whole
from tracker.ui.widgets import meter, shortened
from tracker.warp.warper import Warper

EXPRESSIONS = {
    "eye_left": "left eye",
    "eye_right": "right eye",
    "brow_left": "left brow",
    "brow_right": "right brow",
    "mouth_open": "mouth",
    "smile": "smile",
}


class Speed:
    """The real frame rate and the median time of a fit, as text that changes slowly enough to read."""

    def __init__(self) -> None:
        self.rate = self.fit = "-"
        self.arrivals: deque[float] = deque(maxlen=30)
        self.fits: deque[float] = deque(maxlen=30)
        self._due = 0.0

    def count_frame(self) -> None:
        self.arrivals.append(now := time.perf_counter())
        if now >= self._due and len(self.arrivals) > 2:
            self._due = now + 0.4
            self.rate = f"{(len(self.arrivals) - 1) / (now - self.arrivals[0]):.0f}"
            if self.fits:
                self.fit = f"{1000 * statistics.median(self.fits):.2f}"


def draw_figures(canvas: Canvas, figures: Sequence[tuple[str, str]], footnote: str) -> None:
    """Large numbers over their names, at the top left."""
    canvas.panel(Box(MARGIN, MARGIN, 236, 82))
    for column, (value, name) in enumerate(figures):
        x = MARGIN + PADDING + (0, 58, 138)[column]
        canvas.text(value, x, MARGIN + 22, 22)
        canvas.text(name, x, MARGIN + 44, 11, style.MUTED)
    canvas.text(shortened(canvas, footnote, 212, 11), MARGIN + PADDING, MARGIN + 66, 11, style.ACCENT)


def draw_readings(canvas: Canvas, face: Shown) -> None:
    """One face's angles and expression, at the top right."""
    pose, expression, width = face.pose, face.expression, 184
    if pose is None:
        return
    left, y = canvas.width - MARGIN - width + PADDING, MARGIN + 20
    canvas.panel(Box(left - PADDING, MARGIN, width, 182 if expression else 56))
    for column, name in enumerate(("yaw", "pitch", "roll")):
        canvas.text(f"{round(getattr(pose, name))}°", left + 26 + 54 * column, y, 17, align=0.5)
        canvas.text(name, left + 26 + 54 * column, y + 20, 11, style.MUTED, align=0.5)
    if expression:
        for row, (field, name) in enumerate(EXPRESSIONS.items()):
            colour = style.RED if expression.blink and field.startswith("eye") else colour_of(face)
            canvas.text(name, left, y + 46 + 20 * row, 11, style.MUTED)
            meter(canvas, Box(left + 66, y + 44 + 20 * row, 94, 5), getattr(expression, field), colour)


class TexturePanel:
    """What the analysis warp sees, beside the nearest texture that the model can make."""

    def __init__(self, appearance: AppearanceModel, warper: Warper) -> None:
        self._appearance, self._warper = appearance, warper
        inside = appearance.texture.layout.inside.astype(np.uint8)
        x, y, width, height = cv2.boundingRect(inside)
        self._crop = slice(max(y - 2, 0), y + height + 2), slice(max(x - 2, 0), x + width + 2)
        self._opacity = cv2.GaussianBlur(255 * inside, (3, 3), 0)[self._crop]

    def draw(self, canvas: Canvas, image: Array, points: Array, bottom: float, *, mirrored: bool) -> None:
        model, side = self._appearance.texture, min(128, canvas.width / 6)
        seen = self._appearance.sample(self._warper, image, points)
        top = bottom - side - 44 - MARGIN
        canvas.panel(Box(MARGIN, top, 2 * side + 3 * PADDING, side + 44))
        for column, (name, texture) in enumerate(
            {"shape-free": seen, "model": model.reconstruct(seen)}.items()
        ):
            levels = np.atleast_3d(model.image(texture)[self._crop])
            picture = np.dstack([np.broadcast_to(levels, (*levels.shape[:2], 3)), self._opacity])
            room = Box(MARGIN + PADDING + column * (side + PADDING), top + PADDING, side, side)
            View.fitting(whole(picture), room, mirrored=mirrored).draw(canvas, picture)
            canvas.text(name, room.centre[0], room.y + side + 15, 11, style.MUTED, align=0.5)
