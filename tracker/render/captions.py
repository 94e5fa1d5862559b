"""The words on an overlay video: the time, and each face's id and values."""

from collections.abc import Sequence

import numpy as np

from tracker.arrays import Array
from tracker.face.channels import CHANNELS
from tracker.face.face import Face
from tracker.render import palette
from tracker.render.overlay import Placing, colour_of
from tracker.render.painter import ImagePainter
from tracker.render.palette import Colour

_SIZE, _LINE, _PAD = 13, 15, 4
_PANEL_WIDTH, _CLOCK_WIDTH = 116, 176
_SHOWN = [channel for channel in CHANNELS if channel.label and not channel.shape]

Row = tuple[str, str, Colour]
"""Text on the left, text on the right, and their colour."""


def clock(seconds: float, decimals: int = 2) -> str:
    """1:02.50, or 1:01:02.50 past an hour."""
    minutes, rest = divmod(round(seconds, decimals), 60)
    hours, minutes = divmod(int(minutes), 60)
    return (f"{hours}:{minutes:02}" if hours else str(minutes)) + f":{rest:0{3 + decimals}.{decimals}f}"


def draw_captions(
    painter: ImagePainter, number: int, seconds: float, faces: Sequence[Face], place: Placing
) -> None:
    """The time in a corner, and each face's values beside it. A small face gets its id alone."""
    height, width = np.divide(painter.image.shape[:2], painter.scale)
    for face in faces:
        points = place(face.points)
        (left, top), (right, bottom) = points.min(0), points.max(0)
        rows: list[Row] = [(f"id {face.id}", "", colour_of(face))]
        if len(faces) > 2 and right - left < _PANEL_WIDTH:
            _panel(painter, rows, left, bottom + _PAD, 48)
            continue
        for channel in _SHOWN:
            if (value := channel.of(face)) is not None:
                text = f"{round(value):+d}" if channel.unit == "degrees" else f"{value:.2f}"
                rows.append((channel.label, text, palette.WHITE))
        beside = right + 3 * _PAD if right + _PANEL_WIDTH < width else left - 3 * _PAD - _PANEL_WIDTH
        _panel(painter, rows, beside, top, _PANEL_WIDTH)
    _panel(painter, [(clock(seconds), f"frame {number + 1}", palette.WHITE)], 0, height, _CLOCK_WIDTH)


def _panel(painter: ImagePainter, rows: Sequence[Row], x: float, y: float, width: float) -> None:
    """Text on a darkened box, which is moved into the picture."""
    height, scale = len(rows) * _LINE + _PAD, painter.scale
    x = max(min(x, painter.image.shape[1] / scale - width), 0)
    y = max(min(y, painter.image.shape[0] / scale - height), 0)
    left, top, right, bottom = (round(side * scale) for side in (x, y, x + width, y + height))
    box: Array = painter.image[top:bottom, left:right]
    box >>= 2
    for line, (name, value, colour) in enumerate(rows):
        middle = y + _PAD / 2 + (line + 0.5) * _LINE
        painter.text(name, x + _PAD, middle, _SIZE, colour)
        painter.text(value, x + width - _PAD, middle, _SIZE, colour, align=1)
