"""Learning the cascade's stages, each on the errors that those before it leave."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from tracker.arrays import Array, ComplexShape, Points
from tracker.fit.step import Step
from tracker.geometry import as_complex, principal_axes, similarity_basis
from tracker.model.features import Features, Strips
from tracker.model.stage import CascadeStage, Regressor
from tracker.training.config.schema import Config, Sizes, StageConfig
from tracker.training.layout import landmark_windows, shape_free_patch, square, strip_windows
from tracker.training.optimiser import Objective, OptimiserSettings, blank_network, optimise, run_network
from tracker.training.parallel import in_chunks
from tracker.training.runner import CascadeRunner, empty_codes, inputs_of, parameters_of
from tracker.training.sampler import TrainingSet
from tracker.training.workspace import Workspace

log = logging.getLogger(__name__)

LINEAR = 64
_CLOSE, _GAP = 0.18, 7.0
"""Points closer than this, in radii, add the error in their gap to the loss, with up to this weight."""
_SMOOTH = np.float32(0.004)
"""Below this many radii, the loss is quadratic."""
_VALIDATION = 2000


def parameter_basis(training_set: TrainingSet, count: int) -> tuple[Array, Array]:
    """Orthonormal directions for scale, roll, x, y and the leading shape modes; and their input gains."""
    mean = as_complex(training_set.mean)
    offsets = (training_set.shapes - mean).view(np.float32).astype(np.float64)
    modes = principal_axes(offsets.T @ offsets)[1]
    basis = np.linalg.qr(np.vstack([similarity_basis(mean), modes]).T)[0].T[:count]
    gains = 0.5 / ((offsets @ basis.T).std(0) + 0.05)
    return basis.astype(np.float32), gains.astype(np.float32)


def blank_regressor(
    config: Sizes,
    training_set: TrainingSet,
    anchors: Sequence[int],
    rng: Generator,
    outputs: int | None = None,
) -> Regressor:
    """A stage's, or with `outputs`, a head's."""
    mean, kind = training_set.mean, config.kind if isinstance(config, StageConfig) else "aam"
    basis, gains = parameter_basis(training_set, max(config.size, 48) if kind == "aam" else 192)
    features: Features
    if kind == "aam":
        features = shape_free_patch(mean, np.array(anchors, np.int32), config.size)
        windows = landmark_windows(mean, config.size)
    else:
        features, windows = Strips(square(mean)[1] / config.size), strip_windows(mean)
    sizes = {"hidden": config.hidden, "linear": 0 if outputs else LINEAR, "filters": config.filters}
    return Regressor(
        (features,), basis, gains, blank_network(windows, len(basis), outputs or len(basis), rng, **sizes)
    )


class StageSamples(NamedTuple):
    """A stage's features at many fits, those fits, their true shapes, and which true points are known."""

    codes: Array
    fits: ComplexShape
    truths: ComplexShape
    known: Array


def collect(
    training_set: TrainingSet,
    earlier: Sequence[CascadeStage],
    regressor: Regressor,
    count: int,
    rng: Generator,
    *,
    distil: bool = False,
) -> StageSamples:
    """With `distil`, the truth is wherever `regressor` itself takes each fit."""
    each = 2 if training_set.period else 3  # fits to a picture, which costs more than all of them if new
    pictures, points = count // each, training_set.scheme.count
    fits, truths = np.empty((2, each * pictures, points), np.complex64)
    samples = StageSamples(
        empty_codes(len(fits), regressor, training_set), fits, truths, np.empty(fits.shape, bool)
    )
    schedule = training_set.schedule
    tracked = len(earlier) >= schedule.track_from
    settled = len(earlier) >= schedule.settled_from > schedule.track_from
    first = len(earlier) * pictures  # each stage carries on where the last left the series

    def work(numbers: range, rng: Generator) -> None:
        runner = CascadeRunner(training_set, earlier, regressor)
        teacher = distil and Step(CascadeStage(regressor), training_set.scheme, runner.state, runner.warper)
        batch, rows = (
            training_set.batch([first + n for n in numbers]),
            range(each * numbers.start, each * numbers.stop),
        )
        truths[rows], samples.known[rows] = batch.truths.repeat(each, 0), batch.known.repeat(each, 0)
        tracking = tracked & (rng.random(len(rows)) < 0.6)
        starts = np.where(
            tracking[:, None],
            training_set.tracked(truths[rows], rng),
            training_set.detected(truths[rows], rng),
        )
        nudges = training_set.tracked(truths[rows], rng, 0.3) - truths[rows] if settled else None
        poses, errors = training_set.pose(truths[rows])[0], list[Array]()
        for i, row in enumerate(rows):
            if nudges is not None and i % each == each - 1 and rng.random() < 0.6:
                runner.run_settled(batch.pictures[i // each].image, fits[row - each + 1] + nudges[i])
            elif i % each == 1 and earlier:
                # Another picture's error: earlier stages do better on examples that they have seen.
                runner.points[:] = truths[row] + poses[i] * errors[rng.integers(len(errors))] * (
                    0.5 + rng.random()
                )
            else:
                runner.run(batch.pictures[i // each].image, starts[i], tracking=tracking[i])
                errors.append((runner.points - truths[row]) / poses[i])
            runner.read(samples.codes[row])
            fits[row] = runner.points
            if teacher:
                teacher()
                truths[row] = runner.points

    in_chunks(work, pictures, f"Stage {len(earlier)}: sampling", rng, chunk=500)
    return samples


def _loss_terms(mean: Points) -> Array:
    """(N, T): each point, then the gap across each pair of close points, such as lips and eyelids."""
    distances = np.linalg.norm(mean[:, None] - mean, axis=-1)
    first, second = np.nonzero(np.triu(distances < _CLOSE, 1))
    pairs = distances[first, second].argsort()[: len(mean)]
    points = np.eye(len(mean), dtype=np.float32)
    gaps = (points[:, first] - points[:, second]) * np.float32(_GAP * (1 - distances[first, second] / _CLOSE))
    return np.hstack([points, gaps[:, pairs]])


def point_objective(basis: Array, wanted: Array, known: Array, mean: Points) -> Objective:
    """The smoothed distance, summed over the loss's terms and divided by N, between the move that the
    outputs make along `basis` and the (S, 2N) `wanted` one. A term with an unknown point is left out."""
    terms = _loss_terms(mean)
    in_plane = np.kron(terms, np.eye(2, dtype=np.float32)) / np.float32(len(mean))
    effects, smooth = basis @ in_plane, _SMOOTH / len(mean)
    wanted, counted = wanted @ in_plane, (~known).astype(np.float32) @ np.abs(terms) == 0

    def objective(outputs: Array, rows: Array) -> tuple[float, Array]:
        residuals = (outputs @ effects - wanted[rows]).reshape(len(rows), -1, 2)
        distances = np.sqrt(residuals[..., 0] ** 2 + residuals[..., 1] ** 2 + smooth**2)
        weights = counted[rows]
        gradient = (residuals * (weights / distances)[..., None]).reshape(len(rows), -1) @ effects.T
        return float(np.vdot(distances, weights)), gradient

    return objective


def _wanted(regressor: Regressor, training_set: TrainingSet, samples: StageSamples) -> Array:
    """(S, 2N): the move from each fit, as far as the basis can show it, to the truth."""
    offsets = training_set.unposed(samples.truths, samples.fits) - as_complex(training_set.mean)
    return offsets.view(np.float32) - parameters_of(samples.fits, regressor, training_set) @ regressor.basis


def learn_stage(
    regressor: Regressor,
    training_set: TrainingSet,
    samples: StageSamples,
    settings: OptimiserSettings,
    rng: Generator,
) -> CascadeStage:
    """Minimise the mean distance of the points from the truth after the update."""
    wanted = _wanted(regressor, training_set, samples)
    units = np.abs(wanted[:5000] @ regressor.basis.T).mean(0) + np.float32(1e-4)
    objective = point_objective(regressor.basis, wanted, samples.known, training_set.mean)
    inputs = inputs_of(samples.codes, samples.fits, regressor, training_set)
    return CascadeStage(
        replace(regressor, network=optimise(regressor.network, inputs, objective, units, settings, rng))
    )


def _loss(stage: CascadeStage, training_set: TrainingSet, samples: StageSamples) -> float:
    regressor = stage.regressor
    samples = StageSamples(*(part[:_VALIDATION] for part in samples))
    wanted = _wanted(regressor, training_set, samples)
    outputs = run_network(regressor.network, inputs_of(samples.codes, samples.fits, regressor, training_set))
    objective = point_objective(regressor.basis, wanted, samples.known, training_set.mean)
    return objective(outputs, np.arange(len(outputs)))[0] / len(outputs)


def log_losses(
    stages: Sequence[CascadeStage],
    samples: StageSamples,
    training_set: TrainingSet,
    validation: TrainingSet | None,
) -> None:
    """Say how well the last of `stages` does on its own samples, and on held-out people."""
    message = f"Stage {len(stages) - 1}: training loss {_loss(stages[-1], training_set, samples):.4f}"
    if validation:
        held = collect(validation, stages[:-1], stages[-1].regressor, _VALIDATION, np.random.default_rng(0))
        message += f", validation loss {_loss(stages[-1], validation, held):.4f}"
    log.info(message)


def learn_cascade(
    config: Config, training_set: TrainingSet, validation: TrainingSet | None, workspace: Workspace
) -> list[CascadeStage]:
    stages: list[CascadeStage] = []

    def learn(settings: StageConfig, rng: Generator) -> CascadeStage:
        assert config.anchors is not None and config.samples is not None and config.dropout is not None
        regressor = blank_regressor(settings, training_set, config.anchors, rng)
        samples = collect(training_set, stages, regressor, config.samples, rng)
        optimiser = OptimiserSettings(config.epochs, dropout=config.dropout).for_samples(config.samples)
        stage = learn_stage(regressor, training_set, samples, optimiser, rng)
        log_losses([*stages, stage], samples, training_set, validation)
        return stage

    for number, settings in enumerate(config.stages or ()):
        stages.append(workspace.checkpoint(f"stage {number}", CascadeStage, partial(learn, settings)))
    return stages
