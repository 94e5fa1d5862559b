"""iBUG .pts: one shape, x y, 1-based."""

import re

import numpy as np

from tracker.data.annotations.entry import DECIMALS, Entry, content_lines
from tracker.errors import TrackerError
from tracker.model.scheme import Scheme

_HEADER = re.compile(r"(version|n_?points|image_size_[xy])\s*[:=]?\s*(\S*)", re.IGNORECASE)


def parse(data: bytes) -> list[Entry]:
    rows: list[tuple[float, float]] = []
    stated = ""
    for number, line in content_lines(data):
        if not rows and (header := _HEADER.match(line)):
            stated = header[2] if header[1][0] in "nN" else stated
        elif line := line.strip("{} \t,;"):
            rows.append(_point(line, number))
    if not rows:
        raise TrackerError("holds no points")
    if stated and stated != str(len(rows)):
        raise TrackerError(f"n_points is {stated}, but {len(rows)} points follow")
    points = np.array(rows)
    # Tools with no way to say "missing" write one of these, and neither is a pixel when counting from 1.
    points[(points == 0).all(1) | (points == -1).all(1)] = np.nan
    return [Entry(points - 1)]


def _point(line: str, number: int) -> tuple[float, float]:
    try:
        x, y = line.replace(",", " ").replace(";", " ").split()
        return float(x), float(y)
    except ValueError:
        raise TrackerError(f"line {number} should be x and y, such as 12.5 40, not {line[:40]!r}") from None


def dump(entries: list[Entry], scheme: Scheme) -> str:
    rows = "".join(f"{x + 1:.{DECIMALS}f} {y + 1:.{DECIMALS}f}\n" for x, y in entries[0].points.tolist())
    return f"version: 1\nn_points: {scheme.count}\n{{\n{rows}}}\n"
