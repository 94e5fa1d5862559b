"""ASF, from appendix A of Stegmann's report: one shape, in fractions of the photo's width and height."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from tracker.data.annotations.entry import Entry, content_lines, contours_from_edges
from tracker.errors import TrackerError
from tracker.model.scheme import Contour, Scheme

INSIDE, OPEN, HOLE = 1, 4, 8  # the bits of a point's type
_FIELDS = "path, type, x, y, point number, connects from, connects to"


def parse(data: bytes) -> list[Entry]:
    lines = list(content_lines(data))
    if not lines or not lines[0][1].isdecimal():
        raise TrackerError("the first line should be the number of points")
    count = int(lines[0][1])
    if len(lines) - 1 not in (count, count + 1) or not count:
        raise TrackerError(f"should have {count} points and a host image, but {len(lines) - 1} lines follow")
    points, links = [], []
    for number, line in lines[1 : count + 1]:
        try:
            _, kind, x, y, _, before, after, *_ = line.split()  # later writers add columns of their own
            points.append((float(x), float(y)))
            links.append((int(kind), int(before), int(after)))
        except ValueError:
            raise TrackerError(f"line {number} should give {_FIELDS}, not {line[:60]!r}") from None
    host = lines[-1][1] if len(lines) > count + 1 else ""
    return [Entry(np.array(points), _paths(tuple(links)), host)]


@lru_cache(maxsize=16)
def _paths(links: tuple[tuple[int, int, int], ...]) -> tuple[Contour, ...]:
    edges = [(point, other) for point, (_, *others) in enumerate(links) for other in others]
    paths = []
    for path in contours_from_edges(edges, len(links)):
        kind = links[path.points[1]][0]
        # The report's list of bits makes a hole 8, and its worked example gives a closed hole the 4.
        hole = path.closed and bool(kind & HOLE or (kind & OPEN and kind & INSIDE))
        paths.append(replace(path, outer=not kind & INSIDE, hole=hole))
    return tuple(paths)


def dump(entries: list[Entry], scheme: Scheme) -> str:
    # A shape must have an outer edge. Where none is marked, all are, as in the report's own files.
    unmarked = not any(contour.outer for contour in scheme.contours)
    owners = {point: contour for contour in reversed(scheme.contours) for point in contour.points}
    numbers: dict[Contour, int] = {}
    rows = []
    for point, (x, y) in enumerate(entries[0].points.tolist()):
        path = owners.get(point, Contour((point,)))
        outer = path.outer or (unmarked and not path.hole)
        kind = INSIDE * (not outer) + OPEN * (not path.closed) + HOLE * path.hole
        before, after = scheme.neighbours[point]
        number = numbers.setdefault(path, len(numbers))
        rows.append(f"{number}\t{kind}\t{x:.9f}\t{y:.9f}\t{point}\t{before}\t{after}\n")
    return (
        f"# number of points\n{scheme.count}\n# {_FIELDS}\n{''.join(rows)}# host image\n{entries[0].image}\n"
    )
