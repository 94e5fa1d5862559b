"""Fitting a deformable 3D shape to landmarks, by Gauss-Newton with a unit prior on the modes."""

import math
from typing import NamedTuple

import numpy as np

from tracker.arrays import Array, Points
from tracker.compiled.handle import Handle
from tracker.compiled.jit import subkernel
from tracker.compiled.memory import LANES, zeros
from tracker.compiled.simd import load, store
from tracker.model.face_mesh import MAX_PITCH, MAX_YAW

MAX_STEPS, MIN_STEP = 12, 2e-3
MODE_STEP = 0.02  # the radians that a deviation of a mode counts as
LARGE_STEP = 0.1  # radians; after a smaller one, the normal matrix is reused
DEPTH_FREEDOM = 0.1  # a point's variance in the head's depth, against 1 across and down
HIDDEN_WEIGHT = 0.4
SCALE, SHIFT_X, SHIFT_Y, MODES = 3, 4, 5, 6
"""Where each unknown lies in a step, after the rotation's three, and in the parameters."""
RAY_X, RAY_Y, WEIGHT, RESIDUAL_X, RESIDUAL_Y, BASE, SHAPE, ROWS = 0, 1, 2, 3, 4, 5, 8, 11
"""The rows of the work array. BASE, the mean with its expression, and SHAPE, as fitted, each take three."""


class PoseModel(NamedTuple):
    """A 3D shape as the kernel reads it: float32 mm, with the points last and padded to whole vectors.

    `weights` is 1 / noise. `sliding` is (yaws, pitches, S, 3): how the first S points move with the view.
    `nearness` is 1 / the distance that perspective is drawn from when the camera is not known. `rest` is
    the shape's rotation in the pose that reads zero.
    """

    mean: Array
    modes: Array
    shapes: Array
    weights: Array
    sliding: Array
    nearness: float
    rest: Array


def working_arrays(model: PoseModel) -> tuple[Array, ...]:
    """`fit_pose` takes a handle on a model and these."""
    width, unknowns = len(model.weights), MODES + len(model.modes)
    doubles = (unknowns, unknowns), (2, unknowns), (2, 3, 3)
    return (
        zeros((ROWS, width)),
        zeros((unknowns + 1, 2 * width)),
        *(zeros(shape, np.float64) for shape in doubles),
    )


@subkernel
def fit_pose(
    handle: Handle,
    points: Points,
    visibility: Array,
    blendshapes: Array,
    lens: tuple[float, float, float, float],
    known: bool,
    found: Array,
    points3d: Array,
) -> None:
    """Fill `found` with the rotation and then the position. `visibility` and `blendshapes` may be empty."""
    model, (work, jacobian, normal, state, rotations) = handle.value
    count, (fx, fy, cx, cy) = len(points), lens
    parameters, step, rotation, aim = state[0], state[1], rotations[0], rotations[1]
    _reset(parameters, rotation, aim)
    perspective, nearness = (1.0, 0.0) if known else (0.0, model.nearness)

    _aim(points, fx, fy, cx, cy, perspective, aim, work)
    _prepare(model, visibility, blendshapes, work)
    _start(work, count, model.mean, rotation, parameters)
    change = math.inf
    for _ in range(MAX_STEPS):
        _residuals(model, rotation, parameters, perspective, nearness, work)
        _linearise(model.modes, rotation, work, jacobian)
        if change > LARGE_STEP:
            _factorise(jacobian, normal)
        _solve(jacobian, normal, parameters, step)
        change = _advance(step, rotation, parameters)
        if change < MIN_STEP:
            break

    _residuals(model, rotation, parameters, perspective, nearness, work)
    distance = 1 / parameters[SCALE]
    _lift(work, rotation, aim, distance, perspective, points3d)
    found[3, 0], found[3, 1], found[3, 2] = _multiply_transposed(
        aim, parameters[SHIFT_X] * distance, parameters[SHIFT_Y] * distance, distance
    )
    for k in range(3):
        x, y, z = _multiply(rotation, model.rest[k, 0], model.rest[k, 1], model.rest[k, 2])
        found[0, k], found[1, k], found[2, k] = _multiply_transposed(aim, x, y, z)


@subkernel
def from_sight(handle: Handle, x: float, y: float, z: float) -> tuple[float, float, float]:
    """A vector in the camera's axes, from those whose z is the last fit's line of sight."""
    _, _, _, _, rotations = handle.value[1]
    return _multiply_transposed(rotations[1], x, y, z)


@subkernel
def _reset(parameters: Array, rotation: Array, aim: Array) -> None:
    for k in range(len(parameters)):
        parameters[k] = 0
    for row in range(3):
        for column in range(3):
            rotation[row, column] = aim[row, column] = 1.0 if row == column else 0.0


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
def _aim(
    points: Points, fx: float, fy: float, cx: float, cy: float, perspective: float, aim: Array, work: Array
) -> None:
    """The points' rays in a camera that is aimed at the face, where perspective is a small correction."""
    x = y = 0.0
    for i in range(len(points)):
        x, y = x + points[i, 0], y + points[i, 1]
    x, y = (x / len(points) - cx) / fx, (y / len(points) - cy) / fy
    half = perspective / (1 + math.sqrt(1 + x * x + y * y))
    _rotate(aim, y * half, -x * half, 0.0)
    for i in range(len(points)):
        x, y, z = _multiply(aim, (points[i, 0] - cx) / fx, (points[i, 1] - cy) / fy, 1.0)
        work[RAY_X, i], work[RAY_Y, i] = x / z, y / z


@subkernel
def _combine(start: Array, first: int, offsets: Array, weights: Array, work: Array, row: int) -> None:
    """Three rows of `work` become three of `start`, from `first`, plus weighted (K, 3, width) offsets."""
    width = work.shape[1]
    for i in range(0, 3 * width, LANES):
        store(work, row * width + i, load(start, first * width + i))
    for k in range(min(len(offsets), len(weights))):
        weight = weights[k]
        if weight != 0:
            for i in range(0, 3 * width, LANES):
                at = row * width + i
                store(work, at, load(work, at) + weight * load(offsets, 3 * width * k + i))


@subkernel
def _prepare(model: PoseModel, visibility: Array, blendshapes: Array, work: Array) -> None:
    """A point counts for less if it is hidden, and the further that the expression is said to move it."""
    _combine(model.mean, 0, model.shapes, blendshapes, work, BASE)
    for i in range(work.shape[1]):
        seen = visibility[i] if i < len(visibility) else 1.0
        weight, moved = model.weights[i], 0.0
        for axis in range(3):
            moved += (work[BASE + axis, i] - model.mean[axis, i]) ** 2
        weight /= math.sqrt(1 + moved * weight**2)
        work[WEIGHT, i] = weight * (HIDDEN_WEIGHT + (1 - HIDDEN_WEIGHT) * seen)


@subkernel
def _start(work: Array, count: int, mean: Array, rotation: Array, parameters: Array) -> None:
    """The frontal view that best matches the rays. The mean shape is centred."""
    along = across = size = shift_x = shift_y = 0.0
    for i in range(count):
        x, y, u, v = mean[0, i], mean[1, i], np.float64(work[RAY_X, i]), np.float64(work[RAY_Y, i])
        along += x * u + y * v
        across += x * v - y * u
        size += x * x + y * y
        shift_x, shift_y = shift_x + u, shift_y + v
    parameters[SHIFT_X], parameters[SHIFT_Y] = shift_x / count, shift_y / count
    parameters[SCALE] = math.hypot(along, across) / size
    _rotate(rotation, 0.0, 0.0, math.tan(math.atan2(across, along) / 2))


@subkernel
def _cell(angle: float, limit: float, count: int) -> tuple[int, float]:
    """The view before an angle in radians, of `count` within `limit` degrees, and the way to the next."""
    place = (math.degrees(angle) / limit + 1) / 2 * (count - 1)
    place = min(place, count - 1.000001) if place > 0 else 0.0  # which also catches NaN
    return int(place), place - int(place)


@subkernel
def slide(sliding: Array, sight: Array, shape: Array) -> None:
    """Move the first points of a (3, N) shape to where a unit line of `sight`, in its axes, finds them."""
    row, down = _cell(math.atan2(-sight[0], sight[2]), MAX_YAW, sliding.shape[0])
    column, along = _cell(math.asin(min(max(sight[1], -1.0), 1.0)), MAX_PITCH, sliding.shape[1])
    for a in range(2):
        for b in range(2):
            share = (down if a else 1 - down) * (along if b else 1 - along)
            for i in range(sliding.shape[2]):
                for axis in range(3):
                    shape[axis, i] += share * sliding[row + a, column + b, i, axis]


@subkernel
def _residuals(
    model: PoseModel, rotation: Array, parameters: Array, perspective: float, nearness: float, work: Array
) -> None:
    """The turned shape, and how far each ray passes from its point in x and y, all in mm."""
    width, distance = work.shape[1], 1 / parameters[SCALE]
    _combine(work, BASE, model.modes, parameters[MODES:], work, SHAPE)
    slide(model.sliding, rotation[2], work[SHAPE:])
    for i in range(0, width, LANES):
        at = SHAPE * width + i
        x, y, z = _multiply(rotation, load(work, at), load(work, at + width), load(work, at + 2 * width))
        store(work, at, x)
        store(work, at + width, y)
        store(work, at + 2 * width, z)
        u, v = load(work, RAY_X * width + i), load(work, RAY_Y * width + i)
        reach, depth = distance + distance * nearness * z, perspective * z
        store(work, RESIDUAL_X * width + i, (u - parameters[SHIFT_X]) * reach + u * depth - x)
        store(work, RESIDUAL_Y * width + i, (v - parameters[SHIFT_Y]) * reach + v * depth - y)


@subkernel
def _linearise(modes: Array, rotation: Array, work: Array, jacobian: Array) -> None:
    """A row of `jacobian` for each unknown, then the residuals; a column for each x, then for each y."""
    width = work.shape[1]
    row = 2 * width
    for u in range(0, width, LANES):
        v, w, at = u + width, load(work, WEIGHT * width + u), SHAPE * width + u
        x, y, z = w * load(work, at), w * load(work, at + width), w * load(work, at + 2 * width)
        store(jacobian, v, -z)
        store(jacobian, row + u, z)
        store(jacobian, 2 * row + u, -y)
        store(jacobian, 2 * row + v, x)
        store(jacobian, SCALE * row + u, x)
        store(jacobian, SCALE * row + v, y)
        store(jacobian, SHIFT_X * row + u, w)
        store(jacobian, SHIFT_Y * row + v, w)
        for k in range(len(modes)):
            at = 3 * width * k + u
            x, y, z = _multiply(rotation, load(modes, at), load(modes, at + width), load(modes, at + row))
            store(jacobian, (MODES + k) * row + u, w * x)
            store(jacobian, (MODES + k) * row + v, w * y)
        store(jacobian, (MODES + len(modes)) * row + u, w * load(work, RESIDUAL_X * width + u))
        store(jacobian, (MODES + len(modes)) * row + v, w * load(work, RESIDUAL_Y * width + u))


@subkernel
def _dot(rows: Array, a: int, b: int) -> float:
    total = np.float32(0)
    for column in range(rows.shape[1]):
        total += rows[a, column] * rows[b, column]
    return float(total)


@subkernel
def _factorise(jacobian: Array, normal: Array) -> None:
    """The normal matrix's Cholesky factor, with its diagonal inverted. The rotation is lightly damped."""
    for a in range(len(normal)):
        for b in range(a + 1):
            total = np.float64(_dot(jacobian, a, b))
            for c in range(b):
                total -= normal[a, c] * normal[b, c]
            if b < a:
                normal[a, b] = total * normal[b, b]
            else:
                normal[a, a] = 1 / math.sqrt(total if SCALE <= a < MODES else max(total, 0.0) + 1)


@subkernel
def _solve(jacobian: Array, normal: Array, parameters: Array, step: Array) -> None:
    size = len(step)
    for a in range(size):
        total = _dot(jacobian, a, size) - (parameters[a] if a >= MODES else 0.0)
        for b in range(a):
            total -= normal[a, b] * step[b]
        step[a] = total * normal[a, a]
    for a in range(size - 1, -1, -1):
        step[a] *= normal[a, a]
        for b in range(a):
            step[b] -= normal[a, b] * step[a]


@subkernel
def _advance(step: Array, rotation: Array, parameters: Array) -> float:
    """Take the step and return its size. The modes count, since the rotation can pause while they move."""
    _rotate(rotation, step[0] / 2, step[1] / 2, step[2] / 2)
    parameters[SHIFT_X] += parameters[SCALE] * step[SHIFT_X]
    parameters[SHIFT_Y] += parameters[SCALE] * step[SHIFT_Y]
    parameters[SCALE] *= math.exp(step[SCALE])
    size = step[0] ** 2 + step[1] ** 2 + step[2] ** 2 + step[SCALE] ** 2
    for k in range(MODES, len(step)):
        parameters[k] += step[k]
        size += (MODE_STEP * step[k]) ** 2
    return math.sqrt(size)


@subkernel
def _lift(
    work: Array, rotation: Array, aim: Array, distance: float, perspective: float, points3d: Array
) -> None:
    """Move each of the shape's points onto its ray, mostly across the face and little into it."""
    nose_x, nose_y, nose_z = rotation[0, 2], rotation[1, 2], rotation[2, 2]
    stiffness = 1 - DEPTH_FREEDOM
    sink = -stiffness * nose_z / (1 - stiffness * (nose_x * nose_x + nose_y * nose_y))
    for i in range(len(points3d)):
        z = work[SHAPE + 2, i] + sink * (nose_x * work[RESIDUAL_X, i] + nose_y * work[RESIDUAL_Y, i])
        depth = distance + perspective * z
        points3d[i, 0], points3d[i, 1], points3d[i, 2] = _multiply_transposed(
            aim, work[RAY_X, i] * depth, work[RAY_Y, i] * depth, distance + z
        )
