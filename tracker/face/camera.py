"""The pinhole camera that turns pixels into directions."""

import math
from typing import Any

import numpy as np

from tracker.arrays import Array, Points
from tracker.errors import TrackerError

DEFAULT_FOV = 60.0


class Camera:
    """`fov` is the angle across the frame's longer side in degrees, and `matrix` is OpenCV's 3x3.

    With neither, the camera is not `known`, and a usual webcam's field of view stands in.
    """

    def __init__(self, fov: float | None = None, matrix: Any = None) -> None:
        if fov is not None and matrix is not None:
            raise TrackerError("give a field of view or a camera matrix, not both")
        self.known = fov is not None or matrix is not None
        self._fixed = None if matrix is None else _read_matrix(matrix)
        self._spread = 2 * math.tan(math.radians(DEFAULT_FOV if fov is None else _read_fov(fov)) / 2)

    def intrinsics(self, frame_size: tuple[int, int]) -> tuple[float, float, float, float]:
        """fx, fy, cx, cy in pixels, for frames of (width, height)."""
        if self._fixed:
            return self._fixed
        width, height = frame_size
        focal = max(width, height) / self._spread
        return focal, focal, (width - 1) / 2, (height - 1) / 2


def recover_camera(points: Points, points3d: Array, distance: float) -> Camera:
    """The camera that projects a recorded face's 3D points, at `distance`, onto its landmarks."""
    best, least = Camera(), math.inf
    for known, depth in (False, distance), (True, points3d[:, 2:]):
        with np.errstate(all="ignore"):  # a damaged row may have no depth or no extent
            rays = points3d[:, :2].astype(float) / depth
            centred = rays - rays.mean(0)
            focal = (centred * points).sum(0) / (centred**2).sum(0)
            centre = points.mean(0) - focal * rays.mean(0)
            error = np.abs(rays * focal + centre - points).mean()
        if error < least and focal.min() > 0:
            best, least = Camera(matrix=np.vstack([np.c_[np.diag(focal), centre], (0, 0, 1)])), error
            best.known = known
    return best


def _read_fov(fov: Any) -> float:
    if not isinstance(fov, int | float | np.integer | np.floating) or not 2 <= fov <= 170:
        raise TrackerError(f"the field of view must be from 2 to 170 degrees, not {fov!r}")
    return float(fov)


def _read_matrix(matrix: Any) -> tuple[float, float, float, float]:
    problem = (
        "the camera matrix must be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]] in pixels, with fx and fy positive"
    )
    try:
        (fx, skew, cx), (zero, fy, cy), last = np.asarray_chkfinite(matrix, float).tolist()
    except (TypeError, ValueError) as error:
        raise TrackerError(problem) from error
    if skew or zero or last != [0, 0, 1] or min(fx, fy) <= 0:
        raise TrackerError(problem)
    return fx, fy, cx, cy
