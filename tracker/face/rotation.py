"""The Euler convention of every angle that is reported: a rotation is Rx(pitch) Ry(yaw) Rz(roll)."""

import math

import numpy as np

from tracker.arrays import Array

Rows = list[list[float]]


def rotation_matrix(yaw: float, pitch: float, roll: float) -> Array:
    """The (3, 3) matrix for angles in degrees."""
    (cx, sx), (cy, sy), (cz, sz) = ((math.cos(a), math.sin(a)) for a in map(math.radians, (pitch, yaw, roll)))
    return np.array(
        [
            [cy * cz, -cy * sz, sy],
            [cx * sz + sx * sy * cz, cx * cz - sx * sy * sz, -sx * cy],
            [sx * sz - cx * sy * cz, sx * cz + cx * sy * sz, cx * cy],
        ]
    )


def euler_angles(rotation: Array) -> tuple[float, float, float]:
    """Yaw, pitch and roll in degrees: the inverse of `rotation_matrix`."""
    xx, xy, xz, yz, zz = rotation[0, 0], rotation[0, 1], rotation[0, 2], rotation[1, 2], rotation[2, 2]
    yaw, pitch, roll = math.atan2(xz, math.hypot(xx, xy)), math.atan2(-yz, zz), math.atan2(-xy, xx)
    return math.degrees(yaw), math.degrees(pitch), math.degrees(roll)


def quaternion(rotation: Array) -> list[float]:
    """x, y, z, w of a (3, 3) rotation, with w positive."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = rotation.tolist()
    # Each row is the quaternion times four times one of its parts. The largest part divides safely.
    rows = [
        [1 + xx - yy - zz, xy + yx, xz + zx, zy - yz],
        [xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx],
        [xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy],
        [zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz],
    ]
    row = rows[max(range(4), key=lambda i: rows[i][i])]
    length = math.copysign(math.hypot(*row), row[3])
    return [part / length for part in row]


def sight_rotation(position: Array) -> Rows:
    """From axes whose z is the line of sight to `position`, to the camera's."""
    x, y, z = position.tolist()
    length = math.hypot(x, y, z)
    x, y, z, k = x / length, y / length, z / length, length / (length + z)
    return [[1 - k * x * x, -k * x * y, x], [-k * x * y, 1 - k * y * y, y], [-x, -y, z]]


def product(first: Rows, second: Rows) -> Rows:
    """(N, 3) times (3, 3). After the wait for a frame, waking BLAS costs more than these sums."""
    (a, b, c), (d, e, f), (g, h, i) = second
    return [[x * a + y * d + z * g, x * b + y * e + z * h, x * c + y * f + z * i] for x, y, z in first]
