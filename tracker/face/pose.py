"""Head pose and 3D points, from landmarks and the model's 3D shape."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tracker.arrays import Array
from tracker.compiled.jit import kernel, subkernel
from tracker.face.camera import Camera
from tracker.face.face import Pose
from tracker.face.rotation import euler_angles
from tracker.model.model import Model
from tracker.model.scheme import Scheme
from tracker.model.shape3d import Shape3D

EYE_DISTANCE = 63.0  # mm between the eyes' centres, in an average adult
NOMINAL_RADIUS = 55.0  # mm, for an object that we cannot tell to be a face
MAX_STEPS, MIN_STEP = 12, 5e-4
DEPTH_FREEDOM = 0.1  # a point's variance in the head's depth, against 1 across and down
SCALE, SHIFT_X, SHIFT_Y, MODES = 3, 4, 5, 6
"""Where each unknown lies in a step, after the rotation's three, and in the parameters."""


class PoseModel(NamedTuple):
    """The 3D shape, ready to fit. `basis` is (N, 1 + K, 3) in mm: each point's mean, and then its modes.

    The pose comes from the `rigid` points alone, each with its entry in `weights`: 1 / noise in mm.
    """

    basis: Array
    rigid: Array
    weights: Array


Estimator = Callable[[Array, Camera, tuple[int, int], Array | None, Array | None], tuple[Pose, Array]]
"""From points, camera, frame size, visibility and blendshapes to the pose and the 3D points."""


def head_pose(model: Model) -> Estimator | None:
    """The estimator for a model's points, or None if it has no 3D shape."""
    if model.shape3d is None:
        return None
    shape = pose_model(model.shape3d, model.scheme)
    return lambda points, camera, frame_size, visibility, blendshapes: find_pose(
        shape, points, camera.intrinsics(frame_size), camera.known
    )[:2]


@lru_cache(maxsize=8)
def pose_model(shape3d: Shape3D, scheme: Scheme) -> PoseModel:
    mean, modes = shape3d.mean.astype(float), shape3d.modes.astype(float)
    rigid = np.array(scheme.group("rigid") or range(len(mean)))
    left, right = scheme.group("left_eye"), scheme.group("right_eye")
    apart = abs(mean[left, 0].mean() - mean[right, 0].mean()) if left and right else 0
    millimetres = EYE_DISTANCE / apart if apart else NOMINAL_RADIUS
    basis = np.ascontiguousarray(millimetres * np.concatenate([mean[None], modes]).transpose(1, 0, 2))
    return PoseModel(basis, rigid, 1 / (millimetres * shape3d.noise[rigid].astype(float)))


def find_pose(
    model: PoseModel, points: Array, intrinsics: tuple[float, float, float, float], known: bool
) -> tuple[Pose, Array, Array]:
    """The pose of (N, 2) points, their (N, 3) places in the camera's axes, and the same in the head's.

    Where the camera is not `known`, its intrinsics place the head, which is taken to be seen from afar
    and straight ahead.
    """
    points = np.ascontiguousarray(points, np.float32)
    if points.shape != (len(model.basis), 2):
        raise ValueError(f"expected {len(model.basis)} points, not an array of shape {points.shape}")
    found, spaces = np.empty((4, 3)), np.empty((2, len(points), 3), np.float32)
    _find_pose(points, model.basis, model.rigid, model.weights, *intrinsics, known, found, spaces)
    return Pose(*euler_angles(found[:3]), found[3], found[:3]), spaces[0], spaces[1]


@kernel
def _find_pose(
    points: Array,
    basis: Array,
    rigid: Array,
    weights: Array,
    fx: float,
    fy: float,
    cx: float,
    cy: float,
    known: bool,
    found: Array,
    spaces: Array,
) -> None:
    """Fill `found` with the rotation and the position, and `spaces` with the 3D points."""
    count, unknowns = len(points), MODES - 1 + basis.shape[1]
    rays, state = np.zeros((count, 2)), np.zeros((2, unknowns))
    rotation, aim = np.zeros((3, 3)), np.zeros((3, 3))
    jacobian, normal = np.zeros((unknowns + 1, 2 * len(rigid))), np.zeros((unknowns, unknowns + 1))
    parameters, step = state[0], state[1]

    # Fit in a camera that is aimed at the face, where perspective is a small correction.
    x = y = 0.0
    for i in range(count):
        rays[i, 0], rays[i, 1] = (points[i, 0] - cx) / fx, (points[i, 1] - cy) / fy
        x, y = x + rays[i, 0] / count, y + rays[i, 1] / count
    for axis in range(3):
        rotation[axis, axis] = aim[axis, axis] = 1.0
    perspective = 1.0 if known else 0.0
    half = perspective / (1 + math.sqrt(1 + x * x + y * y))
    _rotate(aim, y * half, -x * half, 0.0)
    for i in range(count):
        x, y, z = _multiply(aim, rays[i, 0], rays[i, 1], 1.0)
        rays[i, 0], rays[i, 1] = x / z, y / z

    _start(rays, basis, rotation, parameters)
    for _ in range(MAX_STEPS):
        _linearise(rays, basis, rigid, weights, rotation, parameters, perspective, jacobian)
        _solve(jacobian, parameters, normal, step)
        _rotate(rotation, step[0] / 2, step[1] / 2, step[2] / 2)
        parameters[SHIFT_X], parameters[SHIFT_Y] = (
            parameters[SHIFT_X] + parameters[SCALE] * step[SHIFT_X],
            parameters[SHIFT_Y] + parameters[SCALE] * step[SHIFT_Y],
        )
        parameters[SCALE] *= math.exp(step[SCALE])
        for k in range(MODES, unknowns):
            parameters[k] += step[k]
        if step[0] ** 2 + step[1] ** 2 + step[2] ** 2 + step[SCALE] ** 2 < MIN_STEP**2:
            break

    _lift(rays, basis, rotation, aim, parameters, perspective, spaces)
    found[3, 0], found[3, 1], found[3, 2] = _multiply_transposed(
        aim,
        parameters[SHIFT_X] / parameters[SCALE],
        parameters[SHIFT_Y] / parameters[SCALE],
        1 / parameters[SCALE],
    )
    for k in range(3):
        found[0, k], found[1, k], found[2, k] = _multiply_transposed(
            aim, rotation[0, k], rotation[1, k], rotation[2, k]
        )


@subkernel
def _multiply(m: Array, x: float, y: float, z: float) -> tuple[float, float, float]:
    return (
        m[0, 0] * x + m[0, 1] * y + m[0, 2] * z,
        m[1, 0] * x + m[1, 1] * y + m[1, 2] * z,
        m[2, 0] * x + m[2, 1] * y + m[2, 2] * z,
    )


@subkernel
def _multiply_transposed(m: Array, x: float, y: float, z: float) -> tuple[float, float, float]:
    return (
        m[0, 0] * x + m[1, 0] * y + m[2, 0] * z,
        m[0, 1] * x + m[1, 1] * y + m[2, 1] * z,
        m[0, 2] * x + m[1, 2] * y + m[2, 2] * z,
    )


@subkernel
def _rotate(rotation: Array, a: float, b: float, c: float) -> None:
    """Follow `rotation` with a turn about (a, b, c), whose length is the tangent of half the angle."""
    gain = 2 / (1 + a * a + b * b + c * c)
    for k in range(3):
        x, y, z = rotation[0, k], rotation[1, k], rotation[2, k]
        u, v, w = b * z - c * y, c * x - a * z, a * y - b * x
        rotation[0, k] += gain * (u + b * w - c * v)
        rotation[1, k] += gain * (v + c * u - a * w)
        rotation[2, k] += gain * (w + a * v - b * u)


@subkernel
def _start(rays: Array, basis: Array, rotation: Array, parameters: Array) -> None:
    """The frontal view that best matches the rays. The mean shape is centred."""
    along = across = size = 0.0
    for i in range(len(rays)):
        x, y = basis[i, 0, 0], basis[i, 0, 1]
        along += x * rays[i, 0] + y * rays[i, 1]
        across += x * rays[i, 1] - y * rays[i, 0]
        size += x * x + y * y
        parameters[SHIFT_X] += rays[i, 0] / len(rays)
        parameters[SHIFT_Y] += rays[i, 1] / len(rays)
    parameters[SCALE] = math.hypot(along, across) / size
    _rotate(rotation, 0.0, 0.0, math.tan(math.atan2(across, along) / 2))


@subkernel
def _residual(
    rays: Array, basis: Array, i: int, rotation: Array, parameters: Array, perspective: float
) -> tuple[float, float, float, float, float]:
    """Point i of the turned model, and how far its ray passes from it in x and y, all in mm."""
    x, y, z = basis[i, 0, 0], basis[i, 0, 1], basis[i, 0, 2]
    for k in range(1, basis.shape[1]):
        weight = parameters[MODES - 1 + k]
        x, y, z = x + weight * basis[i, k, 0], y + weight * basis[i, k, 1], z + weight * basis[i, k, 2]
    x, y, z = _multiply(rotation, x, y, z)
    distance = 1 / parameters[SCALE]
    depth = distance + perspective * z
    return (
        x,
        y,
        z,
        rays[i, 0] * depth - parameters[SHIFT_X] * distance - x,
        rays[i, 1] * depth - parameters[SHIFT_Y] * distance - y,
    )


@subkernel
def _linearise(
    rays: Array,
    basis: Array,
    rigid: Array,
    weights: Array,
    rotation: Array,
    parameters: Array,
    perspective: float,
    jacobian: Array,
) -> None:
    """A row of `jacobian` for each unknown, then the residuals; two columns for each rigid point."""
    for j in range(len(rigid)):
        i, w, u, v = rigid[j], weights[j], 2 * j, 2 * j + 1
        x, y, z, residual_x, residual_y = _residual(rays, basis, i, rotation, parameters, perspective)
        jacobian[1, u], jacobian[2, u], jacobian[SCALE, u], jacobian[SHIFT_X, u] = w * z, -w * y, w * x, w
        jacobian[0, v], jacobian[2, v], jacobian[SCALE, v], jacobian[SHIFT_Y, v] = -w * z, w * x, w * y, w
        for k in range(1, basis.shape[1]):
            x, y, z = _multiply(rotation, basis[i, k, 0], basis[i, k, 1], basis[i, k, 2])
            jacobian[MODES - 1 + k, u], jacobian[MODES - 1 + k, v] = w * x, w * y
        jacobian[-1, u], jacobian[-1, v] = w * residual_x, w * residual_y


@subkernel
def _solve(jacobian: Array, parameters: Array, normal: Array, step: Array) -> None:
    """The Gauss-Newton step, with a unit prior on each mode's weight and damping on the rotation."""
    size = len(step)
    for a in range(size):
        for b in range(a, size + 1):
            total = 0.0
            for column in range(jacobian.shape[1]):
                total += jacobian[a, column] * jacobian[b, column]
            normal[a, b] = total
        normal[a, a] += 1.0 if a < SCALE or a >= MODES else 0.0
        normal[a, size] -= parameters[a] if a >= MODES else 0.0
    for a in range(size):
        for b in range(a + 1, size):
            ratio = normal[a, b] / normal[a, a]
            for c in range(b, size + 1):
                normal[b, c] -= ratio * normal[a, c]
    for a in range(size - 1, -1, -1):
        total = normal[a, size]
        for b in range(a + 1, size):
            total -= normal[a, b] * step[b]
        step[a] = total / normal[a, a]


@subkernel
def _lift(
    rays: Array,
    basis: Array,
    rotation: Array,
    aim: Array,
    parameters: Array,
    perspective: float,
    spaces: Array,
) -> None:
    """Move each of the model's points onto its ray, mostly across the face and little into it."""
    nose_x, nose_y, nose_z = rotation[0, 2], rotation[1, 2], rotation[2, 2]
    stiffness = 1 - DEPTH_FREEDOM
    sink = -stiffness * nose_z / (1 - stiffness * (nose_x * nose_x + nose_y * nose_y))
    distance = 1 / parameters[SCALE]
    for i in range(len(rays)):
        _, _, z, residual_x, residual_y = _residual(rays, basis, i, rotation, parameters, perspective)
        z += sink * (nose_x * residual_x + nose_y * residual_y)
        x, y = rays[i, 0] * (distance + perspective * z), rays[i, 1] * (distance + perspective * z)
        spaces[0, i, 0], spaces[0, i, 1], spaces[0, i, 2] = _multiply_transposed(aim, x, y, distance + z)
        x, y = x - parameters[SHIFT_X] * distance, y - parameters[SHIFT_Y] * distance
        spaces[1, i, 0], spaces[1, i, 1], spaces[1, i, 2] = _multiply_transposed(rotation, x, y, z)
