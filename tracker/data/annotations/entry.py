"""One shape as a file holds it, and what the formats share."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from tracker.arrays import Array
from tracker.errors import TrackerError
from tracker.model.scheme import Contour

DECIMALS = 3


class Entry(NamedTuple):
    """`points` is (N, 2) x, y, 0-based, with NaN where a point is missing.

    `image` and `size` are the photo's name and (width, height), where the format states them. `place`
    tells a file's entries apart, and `fault` says what is wrong with one that could not be read.
    """

    points: Array
    contours: tuple[Contour, ...] = ()
    image: str = ""
    size: tuple[int, int] | None = None
    place: str = ""
    fault: str = ""


class ForeignFileError(TrackerError):
    """Well-formed XML or JSON that holds no landmarks."""


def content_lines(data: bytes) -> Iterator[tuple[int, str]]:
    """The lines that are neither empty nor comments, with their numbers."""
    for number, line in enumerate(data.decode("utf-8-sig", errors="replace").splitlines(), 1):
        if (line := line.strip()) and not line.startswith("#"):
            yield number, line


def contours_from_edges(edges: Iterable[Any], count: int, *, first: int = 0) -> tuple[Contour, ...]:
    """Chain pairs of point numbers, counted from `first`, whatever their order and direction."""
    return _chain(tuple(map(tuple, edges)), count, first)


@lru_cache(maxsize=16)  # a folder repeats one scheme thousands of times
def _chain(edges: tuple[tuple[int, int], ...], count: int, first: int) -> tuple[Contour, ...]:
    links: dict[int, set[int]] = defaultdict(set)
    for edge in edges:
        a, b = (int(end) - first for end in edge)
        if not (0 <= a < count and 0 <= b < count):
            raise TrackerError(f"the edge {list(edge)} names a point outside {first} to {count - 1 + first}")
        if a != b:
            links[a].add(b)
            links[b].add(a)
    ends = {point for point, others in links.items() if len(others) != 2}
    contours = []
    for start in sorted(links, key=lambda point: (point not in ends, point)):
        while links[start]:
            path = [start]
            while len(path) == 1 or not (path[-1] in ends or path[-1] == start):
                path.append(min(links[path[-1]]))
                links[path[-2]].remove(path[-1])
                links[path[-1]].remove(path[-2])
            closed = path[-1] == start
            contours.append(Contour(tuple(path[: len(path) - closed]), closed))
    return tuple(sorted(contours, key=lambda contour: contour.points))


def rounded(points: Array) -> Array:
    """Points at the precision that every format keeps, so that the same labels give the same numbers."""
    return np.round(np.asarray(points, float), DECIMALS) + 0.0  # adding zero turns -0.0 into 0.0


def present(points: Array) -> Array:
    """(..., N) bool: the points that are not missing."""
    return ~np.isnan(points[..., 0] + points[..., 1])


def bounds(points: Array) -> tuple[float, float, float, float]:
    """Left, top, right and bottom of the points that are present."""
    return (*np.nanmin(points, 0).tolist(), *np.nanmax(points, 0).tolist())


def point_names(count: int) -> list[str]:
    """Zero-padded, because dlib sorts the names as text."""
    return [f"{index:0{max(2, len(str(count - 1)))}}" for index in range(count)]
