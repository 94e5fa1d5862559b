"""How an object's landmarks connect."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from tracker.arrays import Array, Points
from tracker.errors import TrackerError


@dataclass(frozen=True)
class Contour:
    """A path through landmarks. `outer` marks ASF's outer edge, and `hole` a region with no texture."""

    points: tuple[int, ...]
    closed: bool = False
    outer: bool = False
    hole: bool = False


@dataclass(frozen=True)
class Group:
    """Landmarks that have a name together, such as `left_eye`."""

    name: str
    points: tuple[int, ...]


@dataclass(frozen=True)
class Scheme:
    """`count` landmarks. `mirror[i]` is the point that i becomes in a mirror; empty with no symmetry."""

    count: int
    contours: tuple[Contour, ...] = ()
    mirror: tuple[int, ...] = ()
    groups: tuple[Group, ...] = ()

    def __post_init__(self) -> None:
        named = [contour.points for contour in self.contours] + [group.points for group in self.groups]
        if any(not 0 <= point < self.count for points in named for point in points):
            raise TrackerError(f"a contour or group names a point outside 0 to {self.count - 1}")
        if self.mirror and (len(self.mirror) != self.count or sorted(self.mirror) != list(range(self.count))):
            raise TrackerError("the mirror pairs must name each point once")

    def group(self, name: str) -> list[int]:
        """The landmarks of that name, or none."""
        return next((list(group.points) for group in self.groups if group.name == name), [])

    def mirrored(self, points: Points, width: int = 1) -> Points:
        """The shapes as they lie in a flipped image of that width, with left and right renumbered."""
        flipped = points[..., self.mirror, :]
        flipped[..., 0] = width - 1 - flipped[..., 0]
        return flipped

    @cached_property
    def edges(self) -> Array:
        """(E, 2) int32: the contours' segments."""
        edges: list[tuple[int, int]] = []
        for contour in self.contours:
            path = contour.points + contour.points[: contour.closed]
            edges += pairwise(path)
        return np.array(edges, np.int32).reshape(-1, 2)

    @cached_property
    def neighbours(self) -> Array:
        """(N, 2) int32: the points before and after each on its contour, or the point itself if none."""
        neighbours = np.repeat(np.arange(self.count, dtype=np.int32)[:, None], 2, axis=1)
        neighbours[self.edges[:, 1], 0] = self.edges[:, 0]
        neighbours[self.edges[:, 0], 1] = self.edges[:, 1]
        return neighbours
