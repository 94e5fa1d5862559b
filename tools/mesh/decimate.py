"""Decimation by half-edge collapses, so that every vertex that stays is one of the original's.

The cost is Garland and Heckbert's quadric error ("Surface Simplification Using Quadric Error Metrics",
SIGGRAPH 1997), summed over several expressions, so that what unfolds in a blink keeps its vertices.
"""

import heapq
from collections import defaultdict
from collections.abc import Collection, Iterator

import numpy as np

from tools.geometry import Array, unit

EVENNESS = 0.002
"""The cost of an edge's length, which keeps flat skin from becoming a few slivers."""
MIN_COSINE = 0.4
"""A collapse may not turn a triangle further than this."""


def triangle_normals(poses: Array, triangles: Array) -> Array:
    """(T, P, 3) for (V, P, 3) vertices, as long as twice the triangle's area."""
    a, b, c = poses[triangles.T]
    return np.cross(b - a, c - a)


def _quadrics(points: Array, normals: Array) -> Array:
    """The squared distance to each plane, as a form on x, y, z, 1."""
    planes = np.concatenate([normals, -(normals * points).sum(-1, keepdims=True)], axis=-1)
    return planes[..., :, None] * planes[..., None, :]


class _Collapser:
    def __init__(self, poses: Array, triangles: Array, regions: Array, weights: Array) -> None:
        self.poses, self.triangles, self.weights = poses, triangles.copy(), weights
        self.fans: dict[int, set[int]] = defaultdict(set)
        sides = defaultdict(list)
        for t, corners in enumerate(triangles.tolist()):
            for k in range(3):
                self.fans[corners[k]].add(t)
                sides[min(corners[k], corners[k - 1]), max(corners[k], corners[k - 1])].append(t)

        self.normals = unit(triangle_normals(poses, triangles))
        self.quadrics = np.zeros((*poses.shape[:2], 4, 4))
        np.add.at(self.quadrics, triangles, _quadrics(poses[triangles[:, 0]], self.normals)[:, None])
        self.borders: dict[int, set[int]] = defaultdict(set)
        for (a, b), beside in sides.items():
            if len(beside) == 1 or regions[beside[0]] != regions[beside[1]]:
                self.borders[a].add(b)
                self.borders[b].add(a)
                across = unit(np.cross(poses[b] - poses[a], self.normals[beside[0]]))
                self.quadrics[[a, b]] += _quadrics(poses[a], across)
        self.quadrics *= weights[:, None, None, None]
        self.masses = weights.copy()
        points = np.concatenate([poses, np.ones((*poses.shape[:2], 1))], axis=-1)
        self.squares = (points[..., :, None] * points[..., None, :]).reshape(len(poses), -1) / poses.shape[1]

    def neighbours(self, vertex: int) -> set[int]:
        return set(self.triangles[list(self.fans[vertex])].ravel().tolist()) - {vertex}

    def offers(self, source: int) -> Iterator[tuple[float, int]]:
        """The cost of each vertex that `source` could merge into. A border only shortens along itself."""
        border = self.borders[source]
        if len(border) > 2:
            return
        targets = sorted(border or self.neighbours(source))
        lengths = ((self.poses[targets, 0] - self.poses[source, 0]) ** 2).sum(1)
        costs = self.squares[targets] @ self.quadrics[source].ravel()
        yield from zip((costs + EVENNESS * self.masses[source] * lengths).tolist(), targets, strict=True)

    def collapse(self, source: int, target: int) -> bool:
        """Merge the two, unless that would pinch the surface or fold it."""
        gone = self.fans[source] & self.fans[target]
        kept = sorted(self.fans[source] - gone)
        if not kept or len(self.neighbours(source) & self.neighbours(target)) != len(gone):
            return False
        moved = np.where(self.triangles[kept] == source, target, self.triangles[kept])
        cosines = (unit(triangle_normals(self.poses, moved)) * self.normals[kept]).sum(-1)
        if cosines[:, 0].min() < MIN_COSINE or (cosines < 0).sum(1).max() > 1:
            return False
        for t in gone:
            for corner in self.triangles[t].tolist():
                self.fans[corner].discard(t)
        self.triangles[kept] = moved
        self.fans[target] |= self.fans.pop(source)
        for other in self.borders.pop(source):
            self.borders[other].discard(source)
            if other != target:
                self.borders[other].add(target)
                self.borders[target].add(other)
        self.quadrics[target] += self.quadrics[source]
        self.masses[target] += self.masses[source]
        return True


def decimate(
    poses: Array, triangles: Array, regions: Array, weights: Array, locked: Collection[int], count: int
) -> tuple[Array, Array]:
    """The triangles and their regions, once `count` vertices are left, or no more can go.

    `poses` is (V, P, 3), the neutral one first. `weights` is each vertex's importance. The outlines of the
    mesh and of its `regions` are kept.
    """
    mesh = _Collapser(poses.astype(float), triangles, regions, weights.astype(float))
    heap: list[tuple[float, int, int, int]] = []
    versions = [0] * len(poses)

    def offer(vertex: int) -> None:
        versions[vertex] += 1
        if vertex not in locked:
            for cost, target in mesh.offers(vertex):
                heapq.heappush(heap, (cost, vertex, target, versions[vertex]))

    for vertex in list(mesh.fans):
        offer(vertex)
    while heap and len(mesh.fans) > count:
        _, source, target, version = heapq.heappop(heap)
        if version == versions[source] and source in mesh.fans:
            around = mesh.neighbours(source)
            if mesh.collapse(source, target):
                for vertex in around:
                    offer(vertex)
    left = sorted(set().union(*mesh.fans.values()))
    return mesh.triangles[left], regions[left]
