"""How the other points follow one that is dragged."""

from collections.abc import Collection

import numpy as np

from tracker.arrays import Array
from tracker.geometry import as_complex, as_points, radius, similarity
from tracker.model.shape import ShapeModel

REACH = 0.5  # in radii: how far a correction to a fit carries
BEND = 0.02  # in radii: the deviation of the smooth bending that is allowed beside the model's modes
BEND_REACH = 0.15


def response(
    points: Array, dragged: int, pinned: Collection[int], model: ShapeModel | None, *, loose: bool
) -> Array:
    """(N, 2, 2): each point's most likely move for a unit move of the dragged one, with the pinned held.

    Moves are taken to be Gaussian, with the shape model's covariance. For a fit that is nearly right, that
    fades with distance, so that only neighbours follow. A `loose` shape may instead move as a whole: the
    first drag carries it, the second turns and scales it, and later ones change its form.
    """
    count, unit = len(points), (points - points.mean(0)) / radius(points)
    distances = np.abs(as_complex(unit)[:, None] - as_complex(unit))
    held = [*sorted(set(pinned) - {dragged}), dragged]
    columns = (2 * np.array(held)[:, None] + (0, 1)).ravel()

    def spread(fields: Array) -> Array:
        """The covariance of all coordinates with the held ones, from (K, N) complex displacements."""
        rows = as_points(fields).reshape(len(fields), 2 * count)
        return rows.T @ rows[:, columns]

    def nearness(reach: float, between_axes: Array) -> Array:
        return np.kron(np.exp(-0.5 * (distances[:, held] / reach) ** 2), between_axes)

    covariance = BEND**2 * nearness(BEND_REACH, np.eye(2))
    if model is not None:
        modes = as_complex((model.modes * model.deviations[:, None]).reshape(-1, count, 2))
        fading = 1 if loose else nearness(REACH, np.ones((2, 2)))
        covariance += fading * spread(modes * similarity(model.mean, unit)[0])
    if loose:
        whole = np.array([np.full(count, 300.0), 5 * as_complex(unit)])
        covariance += spread(np.concatenate([whole, 1j * whole]))

    # The small ridge keeps the system solvable where pinned points coincide, as closed lips do.
    gains = covariance @ np.linalg.inv(covariance[columns] + 1e-5 * np.eye(len(columns)))[:, -2:]
    gains = gains.reshape(count, 2, 2)
    gains[held], gains[dragged] = 0, np.eye(2)
    return gains
