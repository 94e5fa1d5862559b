"""FaceOSC's messages, for patches that were written for it."""

import math

import numpy as np

from tracker.io.streams.avatar import Avatar
from tracker.io.streams.osc import bundles

POINTS = [point for point in range(68) if point not in (60, 64)]
WIDTH = 40
# Pairs of iBUG points. FaceOSC's left is the image's.
GESTURES = {
    "mouth/width": (48, 54),
    "mouth/height": (62, 66),
    "eyebrow/left": (38, 20),
    "eyebrow/right": (43, 23),
    "eye/left": (38, 41),
    "eye/right": (43, 46),
    "jaw": (33, 8),
    "nostrils": (31, 35),
}


def faceosc(avatar: Avatar) -> list[bytes]:
    if (face := avatar.face) is None or (pose := face.pose) is None or (points3d := face.points3d) is None:
        return bundles([("/found", [0])])
    points3d = points3d * (WIDTH / np.linalg.norm(points3d[16] - points3d[0]))
    starts, ends = zip(*GESTURES.values(), strict=True)
    gestures = np.linalg.norm(points3d[list(starts)] - points3d[list(ends)], axis=1).tolist()
    points = face.points[POINTS]
    scale = math.sqrt(points.var(0).sum() / points3d[POINTS, :2].var(0).sum())
    return bundles(
        [
            ("/found", [1]),
            ("/pose/position", points.mean(0).tolist()),
            ("/pose/scale", [scale]),
            ("/pose/orientation", [math.radians(angle) for angle in (pose.pitch, pose.yaw, pose.roll)]),
            *((f"/gesture/{name}", [size]) for name, size in zip(GESTURES, gestures, strict=True)),
            ("/raw", points.ravel().tolist()),
        ]
    )
