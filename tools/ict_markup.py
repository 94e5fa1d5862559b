"""The 68 points on ICT's mesh. Vertex numbers are of the subject's right side and the midline."""

import numpy as np
from scipy.spatial import KDTree

from tools.geometry import Array, mirror_indices
from tools.markup import Markup

FACE_VERTICES = 9409
VERTICES = {
    **{17: [992], 18: [495], 19: [1916], 20: [2036], 21: [2002]},
    **{
        27: [971, 1307],
        28: [1348, 979],
        29: [4840, 4839],
        30: [4857, 4841],
        31: [1267],
        32: [2088],
        33: [5, 4558],
    },
    **{36: [1507], 37: [1540, 1541], 38: [1537], 39: [1528], 40: [1518], 41: [1513, 1512]},
    **{48: [5708], 49: [5695], 50: [2081], 51: [0], 57: [5518], 58: [5976], 59: [5841, 5852]},
    **{60: [5702], 61: [5736], 62: [5533], 66: [5517], 67: [5981]},
}
"""Each point is the mean of its vertices."""
JAW_EDGE = 1278, 8136, 8142, 1453, 777, 843, 1675, 330, 1496, 965
"""From the front of the ear to the chin."""
CHEEK_FRONT = 912, 1161, 25, 465, 1468, 212, 396, 1451, 452, 968
"""Where each parallel ends: short of the eye, nose and lips, which are never the outline."""
PARALLEL_LENGTH = 16


def ict_markup(neutral: Array, uv: Array) -> Markup:
    """From ICT's neutral vertices, and one texture coordinate for each. Parallels are straight in texture."""
    lines = np.linspace(uv[list(JAW_EDGE)], uv[list(CHEEK_FRONT)], PARALLEL_LENGTH, axis=1)
    twins = mirror_indices(neutral[:FACE_VERTICES])
    parallels = KDTree(uv[:FACE_VERTICES]).query(lines)[1]
    midline = np.flatnonzero(twins == np.arange(FACE_VERTICES))
    parallels[-1] = midline[KDTree(uv[midline]).query(lines[-1])[1]]
    blends = {point: dict.fromkeys(vertices, 1.0) for point, vertices in VERTICES.items()}
    return Markup.symmetric(blends, parallels.tolist(), twins)
