"""What the renderer draws, and the few solids that hair, clothes and props are built from."""

from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np

from tools.geometry import Array, unit


@dataclass(frozen=True)
class Surface:
    """Triangles, and the inputs of the fragment shader that draws them.

    An input is per vertex if surface.vert declares it, where one value may stand for all, and else a uniform.
    """

    shader: str
    vertices: Array
    triangles: Array
    inputs: dict[str, Any] = field(default_factory=dict)
    hides: Array | None = None
    """The triangles that cover a point, or None if it leaves points visible."""

    def moved(self, turn: Array, offset: Array) -> "Surface":
        return replace(self, vertices=self.vertices @ turn.T + offset)


@cache
def grid_triangles(rows: int, columns: int) -> Array:
    corner = (np.arange(rows - 1)[:, None] * columns + np.arange(columns - 1)).reshape(-1, 1)
    quad = 0, columns, 1, 1, columns, columns + 1
    return (corner + quad).reshape(-1, 3).astype(np.int32)


def sheet(grid: Array, colour: Any, *, gloss: float = 0.05, hides: bool = True, **inputs: Any) -> Surface:
    """An opaque surface through a (rows, columns, 3) grid."""
    triangles, vertices = grid_triangles(*grid.shape[:2]), grid.reshape(-1, 3)
    inputs = {"colour": colour, "gloss": gloss, "chart": vertices[:, :2], "pattern": 0, "grain": 0.1} | inputs
    return Surface("solid", vertices, triangles, inputs, triangles if hides else None)


def tube(path: Array, radii: Any, *, flatten: float = 1, sides: int = 8) -> Array:
    """A grid round a polyline. `flatten` scales it along the axis that the path follows least."""
    tangents = unit(np.gradient(path, axis=0))
    across = unit(np.cross(tangents, np.eye(3)[np.abs(tangents).max(axis=0).argmin()]))
    angles = np.linspace(0, 2 * np.pi, sides + 1)[:, None]
    ring = across[:, None] * np.cos(angles) + flatten * np.cross(across, tangents)[:, None] * np.sin(angles)
    return path[:, None] + np.reshape(radii, (-1, 1, 1)) * ring


def superellipse(count: int, exponent: float) -> Array:
    """A closed (count, 2) curve: a circle at exponent 2, and squarer above."""
    angles = np.linspace(0, 2 * np.pi, count)
    circle = np.c_[np.cos(angles), np.sin(angles)]
    return circle / np.linalg.norm(circle, exponent, axis=1, keepdims=True)


def blob(half_sizes: Any, exponent: float = 2) -> Array:
    """The grid of a superellipsoid, with its poles on the z axis."""
    profile, ring = superellipse(33, exponent)[:17], superellipse(25, exponent)
    heights = np.broadcast_to(profile[:, None, :1], (len(profile), len(ring), 1))
    return np.dstack([profile[:, None, 1:] * ring, heights]) * half_sizes
