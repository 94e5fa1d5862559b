"""MakeHuman's version of ARKit's shapes, carried over to ICT's mesh.

Heads that see one rig learn its sculptor's habits. A second keeps them to what the two have in common.
"""

from pathlib import Path

import numpy as np
from scipy.interpolate import RBFInterpolator
from scipy.sparse import coo_array
from scipy.spatial import KDTree

from tools import ict
from tools.geometry import Array, mirror_indices
from tools.ict_markup import JAW_EDGE, VERTICES
from tools.pack_ict import records
from tracker.face.blendshapes import INDEX, NAMES

SHARED = [name for name in NAMES if not name.startswith(("eye", "jaw", "tongue", "mouthClose", "mouthRoll"))]
"""The others must keep to ICT's eyeballs and teeth, or fold too tightly to carry over."""
_LANDMARKS = {17: 212, 19: 204, 21: 209, 27: 134, 30: 5054, 31: 320, 33: 312, 36: 1065, 39: 73}
_LANDMARKS |= {48: 424, 50: 457, 51: 455, 57: 492, 59: 406}
_TWINS = {VERTICES[point][0]: vertex for point, vertex in _LANDMARKS.items()}
_TWINS |= {JAW_EDGE[0]: 5195, JAW_EDGE[-1]: 5225}
"""MakeHuman's vertex for some of ICT's, on the subject's right side and the midline."""
_BODY, _CENTIMETRES, _NEIGHBOURS, _SMOOTHINGS = 13380, 10, 8, 8
_JAW = 1.5
"""Two vertices are this many centimetres further apart if only one follows the jaw, as with shut lips."""


def _offsets(folder: Path, name: str) -> Array:
    rows, offsets = np.loadtxt(folder / f"{name}.target", ndmin=2), np.zeros((_BODY, 3))
    rows = rows[rows[:, 0] < _BODY]
    offsets[rows[:, 0].astype(int)] = _CENTIMETRES * rows[:, 1:]
    return offsets


def _with_jaw(vertices: Array, opening: Array, lower_lip: int) -> Array:
    return np.c_[vertices, _JAW * (opening[:, 1] / opening[lower_lip, 1]).clip(0, 1)]


def carry_over(folder: Path, head: ict.Ict) -> Array:
    """ICT's (52, V, 3) shapes, with the SHARED ones replaced. `folder` holds base.obj and the targets."""
    body = _CENTIMETRES * np.array(records(folder / "base.obj", "v")[:_BODY], float)
    skin, shapes = head.neutral[ict.SKIN_AND_SOCKETS], head.shapes.copy()
    ours, theirs = np.array(list(_TWINS.items())).T
    ours, theirs = np.r_[ours, mirror_indices(skin)[ours]], np.r_[theirs, mirror_indices(body)[theirs]]
    placed = RBFInterpolator(skin[ours], body[theirs], smoothing=0.3, kernel="linear", degree=1)(skin)
    opening = head.shapes[INDEX["jawOpen"], ict.SKIN_AND_SOCKETS]
    distances, nearest = KDTree(_with_jaw(body, _offsets(folder, "jawOpen"), _LANDMARKS[57])).query(
        _with_jaw(placed, opening, VERTICES[57][0]), _NEIGHBOURS + 1
    )
    weights = (distances[:, -1:] ** 2 - distances[:, :-1] ** 2) ** 2 + 1e-12  # none at the edge, so no seams
    weights /= weights.sum(1, keepdims=True)
    triangles = head.part(ict.SKIN_AND_SOCKETS)
    edges = coo_array(
        (np.ones(triangles.size), (triangles.ravel(), np.roll(triangles, 1, 1).ravel()))
    ).tocsr()
    for name in SHARED:
        offsets = np.einsum("vn,vnd->vd", weights, _offsets(folder, name)[nearest[:, :-1]])
        for _ in range(_SMOOTHINGS):
            offsets = (offsets + edges @ offsets / edges.sum(1)[:, None]) / 2
        shapes[INDEX[name], ict.SKIN_AND_SOCKETS] = offsets
    return shapes
