"""Learning the matrix R that predicts a displacement from a residual of pixels (Stegmann's section 3.1)."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from tracker.arrays import Array
from tracker.fit.classic.aam import PixelSpace
from tracker.model.classic import POSE
from tracker.training.config.appearance import Keep
from tracker.training.learners.appearance import Labelled
from tracker.training.pca import pca
from tracker.warp.warper import make_warper

Experiments = Iterable[tuple[Array, Array]]
"""For each example, (S, POSE + Q) displacements and the (S, M) residuals that they cause."""


def table_1(space: PixelSpace) -> Array:
    """Stegmann's perturbations: four of each parameter, with the others left alone."""
    shifts = np.outer(np.ptp(space.appearance.shape.mean, axis=0), [-0.1, -0.05, 0.05, 0.1])
    scales, angles = np.log([0.85, 0.95, 1.05, 1.15]), np.radians([-15, -5, 5, 15])
    steps = np.vstack([shifts, scales, angles, np.outer(space.deviations, [-0.5, -0.25, 0.25, 0.5])])
    return np.repeat(np.eye(len(steps)), 4, axis=0) * steps.reshape(-1, 1)


def random_displacements(space: PixelSpace, count: int, rng: np.random.Generator) -> Array:
    """Wang's perturbations: pose and shape at once. He gives no sizes, so they span those of `table_1`."""
    reach = np.abs(table_1(space)).max(0)
    reach[POSE:] = 2 * space.deviations
    return rng.normal(0, reach / 2, (count, len(reach))) * rng.uniform(0.2, 1, (count, 1))


def experiments(
    space: PixelSpace, examples: Sequence[Labelled], displacements: Iterable[Array]
) -> Iterator[tuple[Array, Array]]:
    warper = make_warper("software")
    for example, displacement in zip(examples, displacements, strict=False):
        region = space.region(example.image, example.points)
        optimum = space.optimum(warper, region, example.points)
        yield displacement, space.residual(warper, region, optimum.displaced(displacement))


def fixed_jacobian(trials: Experiments) -> Array:
    """Equations 9 and 10: differentiate numerically, average over the examples, and invert."""
    total, count = np.zeros((), np.float32), 0
    for displacements, residuals in trials:
        moved = displacements != 0
        quotients = np.divide(1, displacements, out=np.zeros_like(displacements), where=moved)
        # Scales of 0.85 and 1.15 are not opposite in the logarithm: centring cancels r(p+) all the same.
        quotients -= moved * quotients.sum(0) / moved.sum(0)
        total = total + (quotients / (quotients * displacements).sum(0)).T.astype(np.float32) @ residuals
        count += 1
    jacobian = total.astype(np.float64) / count
    return np.vstack([np.linalg.pinv(part @ part.T) @ part for part in np.split(jacobian, [POSE])])


def principal_component_regression(trials: Experiments, keep: Keep, rng: np.random.Generator) -> Array:
    """Equations 5 and 6. Parameters that were displaced apart, as pose and model are in Table 1, are
    regressed apart."""
    displacements, residuals = (np.concatenate(part) for part in zip(*trials, strict=True))

    def regress(targets: Array, inputs: Array) -> Array:
        modes = pca(inputs, keep, rng, centre=False).modes
        scores = inputs @ modes.T
        return (targets.T @ scores / (scores**2).sum(0)).astype(np.float32) @ modes

    posed = displacements[:, :POSE].any(1)
    if posed.all():
        return regress(displacements, residuals)
    return np.vstack(
        [
            regress(displacements[posed, :POSE], residuals[posed]),
            regress(displacements[~posed, POSE:], residuals[~posed]),
        ]
    )
