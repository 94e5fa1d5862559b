"""A 68-point head made from formulae, whose true pose and expression are known."""

import numpy as np
from scipy.spatial.transform import Rotation

from tracker.model.ibug import GROUPS
from tracker.model.scheme import Contour, Scheme

MIRROR = (
    *range(16, -1, -1), *range(26, 16, -1), 27, 28, 29, 30, *range(35, 30, -1),
    45, 44, 43, 42, 47, 46, 39, 38, 37, 36, 41, 40,
    *range(54, 47, -1), *range(59, 54, -1), *range(64, 59, -1), 67, 66, 65,
)  # fmt: skip
RUNS = (0, 17), (17, 22), (22, 27), (27, 31), (31, 36), (36, 42), (42, 48), (48, 60), (60, 68)
IBUG = Scheme(68, tuple(Contour(tuple(range(*run)), closed=run[0] >= 36) for run in RUNS), MIRROR, GROUPS)


def ring(count, x, y, width, height):
    """Clockwise from the image-left corner."""
    angles = np.arange(count) * 2 * np.pi / count
    return np.column_stack([x - width / 2 * np.cos(angles), y - height / 2 * np.sin(angles)])


def head(eye_left=1.0, eye_right=1.0, mouth_open=0.0, smile=0.0, brow_left=0.0, brow_right=0.0):
    """(68, 3) in mm, facing the camera, with 63 between the eyes."""
    jaw, five = np.linspace(0, np.pi, 17), np.linspace(-1, 1, 5)
    flat = np.vstack([
        np.column_stack([-70 * np.cos(jaw), 110 * np.sin(jaw)]),
        np.column_stack([-34 + 22 * five, -22 + 5 * five**2 - 7 * brow_right]),
        np.column_stack([34 + 22 * five, -22 + 5 * five**2 - 7 * brow_left]),
        np.column_stack([np.zeros(4), np.linspace(0, 35, 4)]),
        np.column_stack([14 * five, 49 - 4 * five**2]),
        ring(6, -31.5, 0, 26, 9 * eye_right),
        ring(6, 31.5, 0, 26, 9 * eye_left),
        ring(12, 0, 69, 50, 18),
        ring(8, 0, 69, 42, 0.6),
    ])  # fmt: skip
    points = np.column_stack([flat, flat[:, 0] ** 2 / 110])
    points[:17, 2] += 15
    points[27:36, 2] -= (8, 15, 22, 30, 10, 14, 16, 14, 10)
    corner = points[48:, 0] / 25
    points[48:, :2] += smile * np.column_stack([8 * corner, -7 * corner**2])
    points[[55, 56, 57, 58, 59, 65, 66, 67], 1] += 25 * mouth_open
    points[3:14, 1] += 20 * mouth_open * np.sin(jaw[3:14]) ** 2
    return points - (0, 40, 10)


def turned(points, yaw=0.0, pitch=0.0, roll=0.0):
    return Rotation.from_euler("XYZ", (pitch, yaw, roll), degrees=True).apply(points)


def view(points, yaw=0.0, pitch=0.0, roll=0.0):
    """(N, 2) pixels in a 640x480 frame, seen from afar."""
    return (turned(points, yaw, pitch, roll)[:, :2] + (319.5, 239.5)).astype(np.float32)


def crowd(count, seed=0, turn=20.0):
    """(count, 68, 2) views of varied people, with a little labelling noise."""
    rng = np.random.default_rng(seed)
    shapes = []
    for _ in range(count):
        eyes, brows = rng.uniform(0.5, 1.2), rng.uniform(-0.5, 1)
        points = head(eyes, eyes, rng.uniform(0, 0.5), rng.uniform(0, 1), brows, brows)
        points[:17, 0] *= rng.normal(1, 0.04)
        points[:, 1] *= rng.normal(1, 0.03)
        shapes.append(view(points, *rng.normal(0, (turn, turn / 2, 5))) + rng.normal(0, 0.5, (68, 2)))
    return np.array(shapes)
