"""The live view's panels: speed, pose, expression, blendshapes and the shape-free texture."""

import statistics
import time
from collections import deque
from collections.abc import Sequence

import cv2
import numpy as np

from tracker.arrays import Array
from tracker.face.blendshapes import NAMES
from tracker.face.channels import CHANNELS
from tracker.face.face import Face
from tracker.model.appearance import AppearanceModel
from tracker.render import palette
from tracker.render.overlay import colour_of
from tracker.ui.canvas import Box, Canvas
from tracker.ui.view import View, whole
from tracker.ui.widgets import MARGIN, PADDING, meter, shortened
from tracker.warp.warper import Warper

FIGURES = Box(MARGIN, MARGIN, 236, 82)
READINGS_WIDTH = 184
BARS, FAINTEST = 8, 0.1
"""The most blendshapes that are shown, and the least value."""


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
    canvas.panel(FIGURES)
    for column, (value, name) in enumerate(figures):
        x = MARGIN + PADDING + (0, 58, 138)[column]
        canvas.text(value, x, MARGIN + 22, 22)
        canvas.text(name, x, MARGIN + 44, 11, palette.MUTED)
    canvas.text(shortened(canvas, footnote, 212, 11), MARGIN + PADDING, MARGIN + 66, 11, palette.ACCENT)


def draw_readings(canvas: Canvas, face: Face) -> float:
    """One face's labelled channels at the top right, angles as figures and the rest as meters. Return the
    panel's bottom."""
    shown = [(each, value) for each in CHANNELS if each.label and (value := each.of(face)) is not None]
    angles = [(each, value) for each, value in shown if each.unit == "degrees"]
    meters = [(each, value) for each, value in shown if each.unit != "degrees"]
    if not shown:
        return 0
    left, y, height = canvas.width - MARGIN - READINGS_WIDTH + PADDING, MARGIN + 20, 56 + 21 * len(meters)
    canvas.panel(Box(left - PADDING, MARGIN, READINGS_WIDTH, height))
    for column, (channel, value) in enumerate(angles):
        canvas.text(f"{round(value)}°", left + 26 + 54 * column, y, 17, align=0.5)
        canvas.text(channel.label, left + 26 + 54 * column, y + 20, 11, palette.MUTED, align=0.5)
    for row, (channel, value) in enumerate(meters):
        blinking = face.expression and face.expression.blink and channel.name.startswith("eye")
        canvas.text(channel.label, left, y + 46 + 20 * row, 11, palette.MUTED)
        meter(
            canvas,
            Box(left + 66, y + 44 + 20 * row, 94, 5),
            value,
            palette.RED if blinking else colour_of(face),
        )
    return MARGIN + height


def strongest(blendshapes: Array) -> list[int]:
    """The shapes to show, in ARKit's order, so that bars do not swap places as they rise and fall."""
    return sorted(i for i in np.argsort(-blendshapes)[:BARS].tolist() if blendshapes[i] >= FAINTEST)


def draw_blendshapes(canvas: Canvas, face: Face, top: float) -> None:
    """The strongest blendshapes as named bars, under the readings."""
    values = np.asarray(face.blendshapes)
    shown, width = strongest(values), READINGS_WIDTH - 2 * PADDING
    left = canvas.width - MARGIN - PADDING - width
    canvas.panel(Box(left - PADDING, top, READINGS_WIDTH, 34 + 20 * len(shown)))
    canvas.text("blendshapes" if shown else "blendshapes: at rest", left, top + 16, 11, palette.MUTED)
    for row, shape in enumerate(shown):
        y = top + 37 + 20 * row
        canvas.panel(Box(left, y - 8, width * values[shape], 16), palette.faded(colour_of(face), 0.42), 4)
        canvas.text(NAMES[shape], left + 5, y, 11)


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
            canvas.text(name, room.centre[0], room.y + side + 15, 11, palette.MUTED, align=0.5)
