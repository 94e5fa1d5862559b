"""The teacher's systematic error on turned faces, as a polynomial in its own yaw and pitch.

Offsets are complex numbers, x + iy, in radii, in the axes of the upright face.
"""

import numpy as np

from tools.geometry import Array, radius, unit
from tools.markup import BRIDGE, CHIN, MIRROR

LIMITS = np.array([55, 40])
"""Yaw and pitch in degrees. The teacher seldom succeeds beyond them, so the polynomial stops there."""


def terms(pose: Array) -> Array:
    yaw, pitch = np.clip(pose[..., :2] / LIMITS, -1, 1).T
    return np.stack([np.ones_like(yaw), yaw, pitch, yaw**2, yaw * pitch, pitch**2, yaw**3], axis=-1)


def face_axis(points: Array) -> Array:
    """The scale and rotation that take an upright face of radius 1 to (..., 68, 2) points."""
    return radius(points) * (unit(points[..., CHIN, :] - points[..., BRIDGE, :]) @ (-1j, 1))


def fit_bias(points: Array, poses: Array, truth: Array) -> Array:
    """(terms, 68) coefficients, from the teacher's (N, 68, 2) points and its poses, and the exact points."""
    offsets = (points - truth) @ (1, 1j) / face_axis(points)[:, None]
    offsets = np.vstack([offsets, -offsets[:, MIRROR].conj()])
    design = terms(np.vstack([poses, poses * (-1, 1, -1)]))
    weights = np.ones((len(design), 1))
    for _ in range(5):  # Reweighted, since some fits are plain wrong.
        bias = np.linalg.lstsq(design * weights, offsets * weights)[0]
        weights = 1 / np.sqrt(np.abs(offsets - design @ bias).mean(axis=1, keepdims=True) + 0.01)
    # From the front a rendering's features are where the teacher saw them in its photo. What remains there
    # is its response to renderings, which photos do not share.
    bias[0] = 0
    return bias


def remove_bias(points: Array, pose: Array, bias: Array) -> Array:
    offsets = terms(pose) @ bias * face_axis(points)[..., None]
    return points - np.stack([offsets.real, offsets.imag], axis=-1)
