"""Light stand-ins for ICT's eyeballs, teeth and tongue, and brows, which it lacks. In ICT's axes and cm."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from tools import ict
from tools.geometry import Array, smoothstep
from tools.heads.template import Template
from tools.markup import resample
from tracker.face.blendshapes import INDEX

EYE_CENTRES, EYE_RADIUS = np.array([(-3.12, 3.55, 7.88), (3.12, 3.55, 7.88)]), 1.55
EYE_RINGS = {  # by degrees from the pupil's centre
    0: (8, 8, 10),
    8: (8, 8, 10),
    9.5: (112, 82, 50),
    18: (84, 60, 40),
    21.5: (36, 28, 24),
    23.5: (222, 216, 210),
    45: (228, 218, 212),
    75: (200, 165, 158),
    110: (170, 120, 115),
}
TOOTH, GUM, TONGUE, BROW = (232, 226, 210), (170, 92, 92), (196, 96, 102), (92, 68, 54)
TONGUE_OUT = 0, 0.2, 3.4


class Piece(NamedTuple):
    vertices: Array
    shapes: Array
    triangles: Array
    colours: Array


def _sheet(grid: Array, colours: Array, shapes: Array | None = None) -> Piece:
    """A (rows, columns, 3) grid. Seen from outside, rows go down and columns to the right."""
    index = np.arange(grid[..., 0].size).reshape(grid.shape[:2])
    a, b, c, d = index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]
    vertices = grid.reshape(-1, 3)
    return Piece(
        vertices,
        np.zeros((len(INDEX), *vertices.shape)) + (0 if shapes is None else shapes),
        np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3),
        np.broadcast_to(colours, grid.shape).reshape(-1, 3),
    )


def _globe(degrees: Array, sectors: int) -> Array:
    """Rings of a unit sphere about +z."""
    polar, around = np.radians(degrees)[:, None], np.linspace(0, 2 * np.pi, sectors + 1)
    x, y = np.sin(polar) * np.cos(around), np.sin(polar) * np.sin(around)
    return np.stack([x, y, np.broadcast_to(np.cos(polar), x.shape)], axis=-1)


def eyeballs() -> list[Piece]:
    globe = EYE_RADIUS * _globe(np.array(list(EYE_RINGS)), 16)
    return [_sheet(globe + centre, np.array(list(EYE_RINGS.values()))[:, None]) for centre in EYE_CENTRES]


def mouth(head: Template) -> list[Piece]:
    """The upper teeth, and the lower teeth and the tongue, which follow the jaw."""
    teeth = head.neutral[ict.TEETH]
    jaw = head.shapes[:, ict.TEETH][:, KDTree(teeth).query((0, -4.2, 10.4))[1], None]
    angles = np.radians(np.linspace(-85, 85, 11))
    shade = 0.35 + 0.65 * np.cos(angles)[:, None] ** 2

    def arch(width: float, front: float, rows: dict[float, tuple[int, ...]], shapes: Array | None) -> Piece:
        x, z = width * np.sin(angles), 7.2 + (front - 7.2) * np.cos(angles)
        grid = np.array([np.c_[x, np.full_like(x, y), z] for y in rows])
        return _sheet(grid, np.array(list(rows.values()))[:, None] * shade, shapes)

    body = _globe(np.linspace(0, 150, 6), 10)
    tongue = _sheet(body * (1.7, 0.5, 2.0) + (0, -3.8, 7.8), TONGUE * (0.6 + 0.4 * body[..., 2:]), jaw)
    tongue.shapes[INDEX["tongueOut"]] = TONGUE_OUT
    return [
        arch(2.7, 10.6, {-1.9: GUM, -2.4: GUM, -2.5: TOOTH, -3.5: TOOTH}, None),
        arch(2.5, 10.3, {-3.4: TOOTH, -4.2: TOOTH, -4.3: GUM, -4.9: GUM}, jaw),
        tongue,
    ]


def brows(head: Template) -> list[Piece]:
    """Tapered strips that float just above the skin, and move with it."""
    pieces = []
    skin = KDTree(head.skin[ict.FACE, :2] + 99 * (head.skin[ict.FACE, 2:] < 5))  # as seen from the front
    for points in [17, 18, 19, 20, 21], [22, 23, 24, 25, 26]:
        line = resample(head.points(head.skin, points), 9)
        line[:, 1] += 0.35 * (line[:, 1].mean() - line[:, 1])  # a gentler arch than the points'
        height = 0.2 + 0.5 * smoothstep(6.0, 3.0, np.abs(line[:, 0])) * smoothstep(0, 2, np.abs(line[:, 0]))
        grid = np.array([line + side * height[:, None] * (0, 1, 0) for side in (0.3, -0.7)])
        under = skin.query(grid[..., :2].reshape(-1, 2), 4)[1]
        grid[..., 2] = head.skin[under, 2].mean(1).reshape(2, -1)
        grid += 0.17 * head.normals[under].mean(1).reshape(grid.shape)
        pieces.append(_sheet(grid, np.array(BROW), head.shapes[:, under].mean(2)))
    return pieces
