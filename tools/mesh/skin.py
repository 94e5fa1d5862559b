"""ICT's skin with fewer vertices, and its colours. In ICT's axes and cm."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from tools import ict
from tools.geometry import Array, mirror_indices, smoothstep
from tools.heads.template import LOWER_LIDS, UPPER_LIDS, Template
from tools.mesh.decimate import decimate
from tracker.face.blendshapes import indices

FACE, HEAD, MOUTH, EYE_SOCKETS = range(4)
REGION_STARTS = 6706, ict.MOUTH_SOCKET.start, ict.MOUTH_SOCKET.stop
HALF_VERTICES = 1020
EXPRESSIONS = "eyeBlink", "jawOpen", "mouthSmile browInnerUp", "mouthPucker browDown", "mouthFunnel eyeWide"
SKIN, LIPS, HAIR, LASHES = (206, 158, 130), (182, 114, 104), (62, 50, 44), (58, 42, 38)
INSIDE_MOUTH, INSIDE_EYES = (58, 20, 24), (170, 104, 98)


def decimated(head: Template) -> tuple[Array, Array]:
    """Triangles of ICT's vertices, and the region of each. One half is decimated, and then mirrored."""
    skin, twins = head.skin, mirror_indices(head.skin)
    half = head.skin_triangles[skin[head.skin_triangles, 0].mean(1) < 0]
    offsets = [head.shapes[indices(*names.split()), : len(skin)].sum(0) for names in EXPRESSIONS]
    poses = np.stack([skin, *(skin + offset for offset in offsets)], axis=1)

    rims = np.minimum(head.distance(skin, UPPER_LIDS[0]), head.distance(skin, LOWER_LIDS[0]))
    weights = np.array([1, 0.1, 0.004, 0.01])[np.digitize(np.arange(len(skin)), REGION_STARTS)]
    weights *= (1 + 8 * smoothstep(0.6, 0.1, rims) + 3 * _lips(head)) * (1 - 0.75 * head.ears)
    weights *= 1 - 0.85 * _nostrils(head)
    locked = set(head.markup.vertices[head.markup.weights > 0].tolist())
    half, regions = decimate(
        poses, half, np.digitize(half.max(1), REGION_STARTS), weights, locked, HALF_VERTICES
    )
    return np.vstack([half, twins[half[:, ::-1]]]), np.tile(regions, 2)


def caps(vertices: Array, triangles: Array) -> Array:
    """Triangles that close the eyes and the mouth of a face: each hole but the largest, from side to side."""
    sides = {(a, b) for a, b in triangles[:, [[0, 1], [1, 2], [2, 0]]].reshape(-1, 2).tolist()}
    following = {a: b for a, b in sides if (b, a) not in sides}
    starts, ends = np.array(sorted(following.items())).T
    loops = connected_components(coo_array((np.ones(len(starts)), (starts, ends)), (len(vertices),) * 2))[1]
    holes = sorted(
        (starts[loops[starts] == loop] for loop in np.unique(loops[starts])),
        key=lambda hole: np.ptp(vertices[hole, 0]),
    )
    closing = []
    for hole in holes[:-1]:
        ring = [int(hole[vertices[hole, 0].argmin()])]
        while len(ring) < len(hole):
            ring.append(following[ring[-1]])
        while len(ring) > 2:  # cut off the leftmost corner, and go on from its nearer neighbour
            closing.append((ring[1], ring[0], ring[-1]))
            ring = ring[1:] if vertices[ring[1], 0] < vertices[ring[-1], 0] else [ring[-1], *ring[1:-1]]
    return np.array(closing)


def _nostrils(head: Template) -> Array:
    """Their insides are tightly curved, and would take vertices that nobody sees."""
    return smoothstep(2.2, 1.8, head.distance(head.skin, [32, 34])) * smoothstep(0.65, 0.4, head.occlusion)


def _lips(head: Template) -> Array:
    """1 within the vermilion border, and 0 outside."""
    x, y, z = head.skin.T
    top, bottom = (head.points(head.skin, row) for row in (list(range(48, 55)), [48, 59, 58, 57, 56, 55, 54]))
    inside = np.minimum(np.interp(x, *top.T[:2]) - y, y - np.interp(x, *bottom.T[:2]))
    return smoothstep(-0.12, 0.06, np.minimum(inside, top[-1, 0] - np.abs(x))) * (z > 8)


def colours(head: Template) -> Array:
    """RGB for each of ICT's skin vertices, with the ambient occlusion baked in."""
    y = head.skin[:, 1]
    hairline = np.interp(np.abs(head.azimuth), (0, 35, 62, 80, 100, 125, 180), (10, 10, 7, 4, 4, -1, -3))
    painted = np.tile(np.array(SKIN, float), (len(y), 1))
    for colour, cover in (
        (LIPS, _lips(head)),
        (HAIR, smoothstep(-1.6, 1.2, y - hairline) * (1 - head.ears)),
        (LASHES, 0.9 * head.eye_rims * (1 - head.lids.max(0)) ** 2),
    ):
        painted += cover[:, None] * (colour - painted)
    painted *= 0.45 + 0.55 * np.sqrt(np.clip(head.occlusion + head.opening_light, 0, 1))[:, None]
    painted[ict.MOUTH_SOCKET], painted[ict.MOUTH_SOCKET.stop :] = INSIDE_MOUTH, INSIDE_EYES
    return painted
