"""Pieces of a heads-up display that the windows share."""

import math
from collections.abc import Sequence

from tracker.render import palette
from tracker.render.palette import Colour
from tracker.ui.canvas import Box, Canvas

_ROW = 26

MARGIN = 12
PADDING = 12
GAP = 8


def key_bar(canvas: Canvas, keys: Sequence[tuple[str, str]], room: float | None = None) -> float:
    """List keys and what they do along the bottom, on as many rows as it takes. Return the bar's top."""
    room = room or canvas.width
    caps = [max(canvas.measure(key, 11) + 10, 18) for key, _ in keys]
    spans = [
        cap + 6 + canvas.measure(action, 12) + PADDING for cap, (_, action) in zip(caps, keys, strict=True)
    ]
    limit = max(room - 2 * MARGIN - PADDING, 1)
    limit = min(limit, sum(spans) / math.ceil(sum(spans) / limit) + max(spans))  # rows of about one length
    rows: list[list[tuple[float, float, str, str]]] = [[]]
    widths = [0.0]
    for (key, action), cap, width in zip(keys, caps, spans, strict=True):
        if widths[-1] + width > limit:
            rows.append([])
            widths.append(0.0)
        rows[-1].append((widths[-1], cap, key, action))
        widths[-1] += width

    top = canvas.height - MARGIN - _ROW * len(rows) - 8
    canvas.panel(Box((room - max(widths) - PADDING) / 2, top, max(widths) + PADDING, _ROW * len(rows) + 8))
    for number, (row, width) in enumerate(zip(rows, widths, strict=True)):
        left, y = (room - width + PADDING) / 2, top + 4 + _ROW * (number + 0.5)
        for x, cap, key, action in row:
            canvas.panel(Box(left + x, y - 9, cap, 18), palette.KEYCAP, 4)
            canvas.text(key, left + x + cap / 2 + 0.5, y, 11, align=0.5)
            canvas.text(action, left + x + cap + 6, y, 12, palette.MUTED)
    return top


def notices(canvas: Canvas, bottom: float, lines: Sequence[tuple[str, Colour]]) -> None:
    """Short messages, each with a coloured light, centred and stacked upwards from `bottom`."""
    for number, (text, colour) in enumerate(lines):
        text = shortened(canvas, text, canvas.width - 80)
        width, y = canvas.measure(text) + 40, bottom - 22 - 34 * number
        left = (canvas.width - width) / 2
        canvas.panel(Box(left, y - 14, width, 28), radius=14)
        canvas.panel(Box(left + 12, y - 4, 8, 8), colour)
        canvas.text(text, left + 27, y)


def meter(canvas: Canvas, box: Box, value: float, colour: Colour) -> None:
    """A bar, filled from 0 to 1."""
    canvas.panel(box, palette.KEYCAP)
    if value > 0.01:
        canvas.panel(box._replace(width=max(box.width * min(value, 1), box.height)), colour)


def shortened(canvas: Canvas, text: str, room: float, size: float = 13) -> str:
    """`text`, less as much of its middle as it takes to fit."""
    if (width := canvas.measure(text, size)) <= room:
        return text
    keep = max(int(len(text) * room / width / 2) - 2, 1)
    return f"{text[:keep]}…{text[-keep:]}"
