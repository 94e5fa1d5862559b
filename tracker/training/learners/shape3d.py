"""Learning the 3D shape from 2D labels: non-rigid structure from motion.

Each example is a scaled orthographic view of a Gaussian shape. Expectation-maximisation alternates between
each example's view and the shape that suits all the views.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from tracker.arrays import Array
from tracker.geometry import principal_axes, radius, unpose
from tracker.model.scheme import Scheme
from tracker.model.shape3d import Shape3D
from tracker.training.learners.shape import procrustes_mean

MAX_POINTS = 100_000  # over all the examples that are used, which bounds the time
MAX_MODES = 12
RIGID_ROUNDS, ROUNDS = 10, 15
USUAL_DEPTH = 0.4  # a face's, as a deviation in radii
MIN_ROTATION = np.radians(12)  # below this, the views cannot tell a deep shape from a wide turn
MIN_NOISE = 0.005


class Views(NamedTuple):
    """For P examples: (P, 3, 3) rotations, (P,) scales, (P, 2) shifts and (P, K) mode weights."""

    rotations: Array
    scales: Array
    shifts: Array
    weights: Array


def learn_shape3d(shapes: Array, scheme: Scheme) -> Shape3D | None:
    """The 3D shape behind (P, N, 2) shapes, in the pose that is typical of them."""
    shapes = np.asarray(shapes, float)
    limit = MAX_POINTS // scheme.count
    if len(shapes) > limit:
        shapes = shapes[np.random.default_rng(0).choice(len(shapes), limit, replace=False)]
    if scheme.mirror:
        shapes = np.concatenate([shapes, scheme.mirrored(shapes)])
    outline = procrustes_mean(shapes)
    if np.linalg.svd(outline, compute_uv=False)[1] < 0.05 * np.sqrt(len(outline)):
        return None  # points on a line have no orientation
    shapes = unpose(shapes, outline)
    depth = _first_depth(shapes, outline, scheme)
    basis = np.column_stack([outline, depth])[None]
    noise = np.sqrt(((shapes - outline) ** 2).mean((0, 2))).clip(MIN_NOISE)
    if depth.any():
        basis, noise = _refine(shapes, basis, noise, min(MAX_MODES, len(shapes) // 10, scheme.count // 3))
    basis = basis - basis.mean(1, keepdims=True) * (np.arange(len(basis)) == 0)[:, None, None]
    size = radius(basis[0, :, :2])
    return Shape3D(*((part / size).astype(np.float32, order="C") for part in (basis[0], basis[1:], noise)))


def _first_depth(shapes: Array, outline: Array, scheme: Scheme) -> Array:
    """(N,) depths from parallax: the movement that no affine map of the outline explains. Zero if flat."""
    plane = np.linalg.qr(np.column_stack([outline, np.ones(len(outline))]))[0]
    # Expressions move a symmetric object's two sides alike. Only a turn shifts them both the same way.
    moves = (shapes[..., 0] + shapes[:, scheme.mirror, 0])[:, None] / 2 if scheme.mirror else shapes.mT
    moves = moves.reshape(-1, len(outline))
    moves = moves - moves @ plane @ plane.T
    variances, directions = principal_axes(moves.T @ moves / len(moves))
    depth = directions[0] * np.sqrt(len(outline))
    if variances[0] < max(2 * variances[1], MIN_NOISE**2 * len(outline)):
        return np.zeros(len(outline))
    # A view cannot tell a bump from a hollow, so take the middle to be nearer than the rim.
    rim = (outline**2).sum(1)
    return USUAL_DEPTH * depth * np.copysign(1, depth @ (rim - rim.mean()))


def _refine(shapes: Array, basis: Array, noise: Array, modes: int) -> tuple[Array, Array]:
    """Improve `basis`, which is the (1, N, 3) mean, and give it `modes` more rows."""
    count = len(shapes)
    views = Views(
        np.tile(np.eye(3), (count, 1, 1)), np.ones(count), np.zeros((count, 2)), np.zeros((count, 0))
    )
    for round in range(RIGID_ROUNDS + ROUNDS):
        if round == RIGID_ROUNDS:
            basis = np.concatenate([basis, _first_modes(shapes, basis, views, modes)])
            views = views._replace(weights=np.zeros((count, modes)))
        for _ in range(3 if round == 0 else 1):
            views, weight_covariance = _update_views(shapes, basis, noise, views)
        basis, noise = _update_shape(shapes, views, weight_covariance)
        typical = Rotation.from_matrix(views.rotations).mean().as_matrix()
        basis, views = basis @ typical.T, views._replace(rotations=views.rotations @ typical.T)
        if np.arccos(np.quantile(views.rotations[:, 2, 2], 0.1).clip(-1, 1)) < MIN_ROTATION:
            basis[0, :, 2] *= USUAL_DEPTH * radius(basis[0, :, :2]) / basis[0, :, 2].std()
    return basis, noise


def _posed(basis: Array, views: Views) -> tuple[Array, Array]:
    """The (P, N, 3) shapes, turned and scaled, and the (P, 2, 3) matrices that project them."""
    shapes3d = basis[0] + np.tensordot(views.weights, basis[1:], 1)
    cameras = views.scales[:, None, None] * views.rotations
    return shapes3d @ cameras.mT, cameras[:, :2]


def _first_modes(shapes: Array, basis: Array, views: Views, modes: int) -> Array:
    posed, cameras = _posed(basis, views)
    residuals = ((shapes - views.shifts[:, None] - posed[..., :2]) @ cameras).reshape(len(shapes), -1)
    variances, directions = principal_axes(residuals.T @ residuals / len(residuals))
    return (directions * np.sqrt(variances)[:, None])[:modes].reshape(modes, *basis.shape[1:])


def _update_views(shapes: Array, basis: Array, noise: Array, views: Views) -> tuple[Views, Array]:
    """One Gauss-Newton step on every view. Also returns the (P, K, K) covariance of the mode weights."""
    posed, cameras = _posed(basis, views)
    x, y, z = np.moveaxis(posed, 2, 0)
    count, points, modes = len(shapes), len(noise), len(basis) - 1
    # By rotation about x, y and z, by scale and by shift, and then by each mode.
    jacobian = np.zeros((count, 2, 6 + modes, points), np.float32)
    jacobian[:, 0, 1], jacobian[:, 0, 2], jacobian[:, 0, 3], jacobian[:, 0, 4] = z, -y, x, 1
    jacobian[:, 1, 0], jacobian[:, 1, 2], jacobian[:, 1, 3], jacobian[:, 1, 5] = -z, x, y, 1
    jacobian[:, :, 6:] = (cameras.reshape(-1, 3) @ basis[1:].reshape(-1, 3).T).reshape(
        count, 2, modes, points
    )
    jacobian /= noise.astype(np.float32)
    residuals = ((shapes - views.shifts[:, None] - posed[..., :2]).mT / noise).astype(np.float32)
    covariance = np.linalg.inv((jacobian @ jacobian.mT).sum(1) + np.diag([10.0] * 6 + [1.0] * modes))
    pull = (jacobian @ residuals[..., None]).sum(1)
    pull[:, 6:, 0] -= views.weights
    step = (covariance @ pull)[..., 0]
    return Views(
        Rotation.from_rotvec(step[:, :3]).as_matrix() @ views.rotations,
        views.scales * np.exp(step[:, 3]),
        views.shifts + step[:, 4:6],
        views.weights + step[:, 6:],
    ), covariance[:, 6:, 6:]


def _update_shape(shapes: Array, views: Views, weight_covariance: Array) -> tuple[Array, Array]:
    """The (1 + K, N, 3) mean and modes that suit the views best, and each point's noise."""
    count, points, rows = *shapes.shape[:2], views.weights.shape[1] + 1
    cameras = views.scales[:, None, None] * views.rotations[:, :2]
    targets = shapes - views.shifts[:, None]
    weights = np.column_stack([np.ones(count), views.weights])
    moments = weights[:, :, None] * weights[:, None]
    moments[:, 1:, 1:] += weight_covariance
    normal = np.tensordot(moments, cameras.mT @ cameras, (0, 0)).transpose(0, 2, 1, 3).reshape(3 * rows, -1)
    pull = np.tensordot(weights, targets @ cameras, (0, 0)).transpose(0, 2, 1).reshape(3 * rows, points)
    # Views near the front say little of how the modes move in depth, so hold that back.
    ridge = np.diag([1e-6] * 3 + [1e-6, 1e-6, 1 + 0.02 * count] * (rows - 1))
    solution = np.linalg.solve(normal + ridge, pull)
    squares = (targets**2).sum((0, 2)) + (solution * (normal @ solution - 2 * pull)).sum(0)
    noise = np.sqrt((squares / (2 * count)).clip(MIN_NOISE**2))
    return solution.reshape(rows, 3, points).transpose(0, 2, 1), noise
