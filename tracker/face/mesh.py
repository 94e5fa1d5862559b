"""A face's dense mesh: its expression, the identity that best fits its 3D points, and a warp onto them."""

from functools import cache
from typing import NamedTuple

import numpy as np

from tracker.arrays import Array
from tracker.compiled.jit import kernel
from tracker.face.pose import REST
from tracker.face.pose_fit import slide
from tracker.model.face_mesh import JAW, POINTS, SHAPES, FaceMesh, bundled_mesh

NEAREST, REACH = 8, 4.0
"""A jaw point moves with this many vertices, weighted by a Gaussian of this many mm."""
SIZE_DEVIATION, SHIFT_DEVIATION = 0.05, 5.0
DECAY = 0.02
"""How fast the warp fades from edge to edge. It reaches about 1 / sqrt(DECAY) of them."""
SLACK = np.where(np.arange(POINTS) < JAW, 1.5e-2, 1e-5)
"""The variance by which the warp may miss each point, against its own of 1. The outline is the less sure."""


class _Prior(NamedTuple):
    """`shapes` and `modes` are (V, 3, K), and `covariance` is the warp's, between vertices."""

    shapes: Array
    modes: Array
    covariance: Array


@cache
def _prior() -> _Prior:
    mesh = bundled_mesh()
    # The pose took every head to be of average size, so the modes must be free to undo their own.
    shifts = SHIFT_DEVIATION * np.eye(3)[:, None] + np.zeros_like(mesh.neutral)
    modes = np.concatenate([mesh.identity, SIZE_DEVIATION * mesh.neutral[None], shifts])
    shapes, modes = (np.moveaxis(part, 0, -1).astype(np.float32, order="C") for part in (mesh.shapes, modes))
    return _Prior(shapes, modes, _covariance(mesh))


def _covariance(mesh: FaceMesh) -> Array:
    """Smooth along the skin and not through the air, so that lips and lids can part."""
    count, triangles = len(mesh.neutral), mesh.bust.triangles  # where no caps join them
    starts = triangles[triangles.max(1) < count]
    ends = np.roll(starts, 1, axis=1)
    lengths = np.linalg.norm(mesh.neutral[starts] - mesh.neutral[ends], axis=-1)
    links = np.zeros((count, count), np.float32)
    links[starts, ends] = links[ends, starts] = np.median(lengths) / lengths
    green = np.linalg.inv(np.diag(links.sum(1) + DECAY) - links)
    covariance = green @ green
    return covariance / covariance.diagonal().mean()


@kernel
def _seen(mean: Array, jaw: Array, sight: Array) -> Array:
    """The average head's landmarks, with the jaw on the outline of this view."""
    points = mean.copy()
    slide(jaw, sight, points.T)
    return points


def _attachments(mesh: FaceMesh, jaw: Array) -> tuple[Array, Array]:
    """(68, NEAREST) vertices and weights: the skin that each landmark moves with."""
    distances = (mesh.neutral**2).sum(1) - 2 * jaw @ mesh.neutral.T  # squared, less a constant
    nearest = np.argpartition(distances, NEAREST)[:, :NEAREST]
    distances = np.take_along_axis(distances, nearest, 1)
    weights = np.ones((POINTS, NEAREST), np.float32)
    weights[:JAW] = np.exp((distances.min(1, keepdims=True) - distances) / (2 * REACH**2))
    return np.vstack([nearest, np.tile(mesh.anchors, NEAREST // 2)]), weights / weights.sum(1, keepdims=True)


def fit_mesh(
    points3d: Array, rotation: Array, position: Array, sight: Array, blendshapes: Array | None
) -> Array:
    """The (V, 3) float32 vertices that lie on (68, 3) points, for a head that is seen along `sight`."""
    mesh, prior, rotation = bundled_mesh(), _prior(), rotation @ REST
    rest = _seen(mesh.landmarks.mean, mesh.landmarks.jaw, sight @ rotation / np.linalg.norm(sight))
    vertices, weights = _attachments(mesh, rest[:JAW])

    def at_landmarks(values: Array) -> Array:
        return np.einsum("pn,pn...->p...", weights, values[vertices])

    shapes = np.zeros(SHAPES, np.float32) if blendshapes is None else blendshapes.astype(np.float32)
    wanted = (points3d - position) @ rotation - rest - np.tensordot(shapes, mesh.landmarks.shapes, 1)

    noise = mesh.landmarks.noise[:, None]
    jacobian = (at_landmarks(prior.modes) / noise[..., None]).reshape(3 * POINTS, -1)
    residuals = (wanted / noise).ravel()
    identity = np.linalg.solve(jacobian.T @ jacobian + np.eye(jacobian.shape[1]), jacobian.T @ residuals)
    offsets = prior.modes @ identity.astype(np.float32)

    influence = at_landmarks(prior.covariance).T
    pulls = np.linalg.solve(at_landmarks(influence) + np.diag(SLACK), wanted - at_landmarks(offsets))
    unposed = mesh.neutral + prior.shapes @ shapes + offsets + influence @ pulls
    return (unposed @ rotation.T + position).astype(np.float32)
