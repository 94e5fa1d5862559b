"""Learning the point distribution model."""

import numpy as np

from tracker.arrays import Array
from tracker.errors import TrackerError
from tracker.geometry import align, as_complex, as_points, radius, unpose
from tracker.model.shape import ShapeModel
from tracker.training.config.appearance import Keep
from tracker.training.pca import pca


def procrustes_mean(shapes: Array) -> Array:
    """The generalised Procrustes mean of (P, N, 2) shapes: centred, of radius 1, at their mean angle."""
    units = (shapes - shapes.mean(1, keepdims=True)) / radius(shapes)[:, None, None]
    mean = units[0]
    for _ in range(100):
        previous, mean = mean, align(units, mean).mean(0)
        mean /= radius(mean)
        if np.abs(mean - previous).max() < 1e-10:
            break
    scale_rotation = (as_complex(units) @ as_complex(mean).conj()).sum()
    return as_points(as_complex(mean) * np.exp(1j * np.angle(scale_rotation)))


def learn_shape_model(shapes: Array, keep: Keep, rng: np.random.Generator) -> ShapeModel:
    """Align (P, N, 2) shapes, project them into the tangent space at their mean, and find their modes."""
    shapes = np.asarray(shapes, np.float64)
    if not np.isfinite(shapes).all() or not radius(shapes).all():
        raise TrackerError("an example has a missing point, or all its points in one place: label it again")
    tangent = unpose(shapes, procrustes_mean(shapes))
    mean, modes, variances = pca(tangent.reshape(len(shapes), -1), keep, rng)
    # Tangent coordinates average to a shape a little larger than the pole.
    size = radius(mean.reshape(-1, 2))
    parts = mean.reshape(-1, 2) / size, modes, variances / size**2
    return ShapeModel(*(part.astype(np.float32) for part in parts))
