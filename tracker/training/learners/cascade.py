"""Learning the stages of the search, each on the errors that those before it leave."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from tracker.arrays import Array
from tracker.fit.state import State
from tracker.fit.step import Step, make_sampler
from tracker.geometry import as_complex, principal_axes, similarity_basis
from tracker.model.features import Roi, Strips
from tracker.model.stage import CascadeStage, Regressor
from tracker.training.config.schema import Config, StageConfig
from tracker.training.layout import landmark_windows, shape_free_patch, square, strip_windows
from tracker.training.optimiser import OptimiserSettings, Samples, blank_network, encode, refine
from tracker.training.parallel import in_chunks
from tracker.training.sampler import TrainingSet
from tracker.warp.software import SoftwareWarper

Stage = CascadeStage
AAM_PARAMETERS, ASM_PARAMETERS = 48, 192
LINEAR = 64
_EPOCHS = 8
_CLOSE, _GAP = 0.18, 7.0
"""Points closer than this, in radii, add the error in their gap to the loss, with up to this weight."""


def parameter_basis(training_set: TrainingSet, count: int) -> tuple[Array, Array]:
    """Orthonormal directions for scale, roll, x, y and the leading shape modes; and their input gains."""
    mean = as_complex(training_set.mean)
    pose = similarity_basis(mean)
    offsets = (training_set.shapes - mean).view(np.float32).astype(np.float64)
    modes = principal_axes(offsets.T @ offsets)[1].T
    basis = np.linalg.qr(np.hstack([pose.T, modes]))[0].T[:count]
    gains = 0.5 / ((offsets @ basis.T).std(0) + 0.05)
    return basis.astype(np.float32), gains.astype(np.float32)


def blank_regressor(
    config: StageConfig, training_set: TrainingSet, anchors: Array, rng: Generator, *, scorer: bool = False
) -> Regressor:
    aam = config.kind == "aam"
    basis, gains = parameter_basis(training_set, AAM_PARAMETERS if aam else ASM_PARAMETERS)
    windows = landmark_windows(training_set.mean, config.size) if aam else strip_windows(training_set.mean)
    linear, outputs = (0, 1) if scorer else (LINEAR, len(basis))
    network = blank_network(windows, len(basis), linear, config.hidden, outputs, rng)
    features = (
        shape_free_patch(training_set.mean, anchors, config.size)
        if aam
        else Strips(square(training_set.mean)[1] / config.size)
    )
    return Regressor((features,), basis, gains, network)


class CascadeRunner:
    """The fitter's own steps, on one thread, recording what a new stage would see."""

    def __init__(self, training_set: TrainingSet, earlier: Sequence[Stage], regressor: Regressor) -> None:
        self.state, warper = State(training_set.mean, Roi()), SoftwareWarper()
        self.points = self.state.shared.points
        self.steps = [Step(one, training_set.scheme, self.state, warper) for one in earlier]
        self.sampler = make_sampler(regressor.features, training_set.scheme, self.state, warper)

    def run(self, image: Array, start: Array, first: int, last: int | None = None) -> None:
        self.points[:] = start
        self.state.load_roi(image)
        for step in self.steps[first:last]:
            step()

    def read(self, codes: Array) -> None:
        self.sampler.read()
        encode(self.sampler.features, codes)


class StageSamples(NamedTuple):
    """A stage's features at many fits, those fits, and their true shapes."""

    codes: Array
    fits: Array
    truths: Array


def collect(
    training_set: TrainingSet,
    earlier: Sequence[Stage],
    stage: Stage,
    track_from: int,
    count: int,
    rng: Generator,
    *,
    distil: bool = False,
) -> StageSamples:
    """Each picture gives two fits: one that the earlier stages leave, and one with a borrowed error.

    With `distil`, the truth is wherever `stage` itself takes each fit.
    """
    codes = np.empty(
        (count, len(CascadeRunner(training_set, [], stage.regressor).sampler.features)), np.uint8
    )
    fits = np.empty((count, len(training_set.mean)), np.complex64)
    numbers = (np.arange(count) // 2 + rng.integers(len(training_set.pictures))) % len(training_set.pictures)
    truths = training_set.truths[numbers]

    def work(rows: range, rng: Generator) -> None:
        runner, part = CascadeRunner(training_set, earlier, stage.regressor), truths[rows]
        tracking = (rng.random(len(rows)) < 0.5) & (len(earlier) >= track_from)
        starts = np.where(
            tracking[:, None], training_set.tracked(part, rng), training_set.detected(part, rng)
        )
        teacher = Step(stage, training_set.scheme, runner.state, SoftwareWarper())
        scale_rotations, errors = training_set.pose(part)[0], list[Array]()
        for i, row in enumerate(rows):
            if row % 2 and earlier:
                # Earlier stages have seen these examples, and do better on them than they will on others.
                error = errors[int(rng.random() * len(errors))] * (0.5 + rng.random())
                runner.points[:] = part[i] + scale_rotations[i] * error
            else:
                runner.run(training_set.pictures[numbers[row]].image, starts[i], track_from * tracking[i])
                errors.append((runner.points - part[i]) / scale_rotations[i])
            runner.read(codes[row])
            fits[row] = runner.points
            if distil:
                teacher()
                truths[row] = runner.points

    in_chunks(work, count, f"Stage {len(earlier)}: sampling", rng)
    return StageSamples(codes, fits, truths)


def parameters_of(fits: Array, update: Regressor, training_set: TrainingSet) -> Array:
    return (training_set.unposed(fits, fits) - as_complex(training_set.mean)).view(
        np.float32
    ) @ update.basis.T


def _loss_terms(mean: Array) -> Array:
    """(2N, 2T): each point, then the gap across each pair of close points, such as lips and eyelids."""
    distances = np.linalg.norm(mean[:, None] - mean, axis=-1)
    first, second = np.nonzero(np.triu(distances < _CLOSE, 1))
    pairs = distances[first, second].argsort()[: len(mean)]
    points = np.eye(len(mean), dtype=np.float32)
    gaps = (points[:, first] - points[:, second]) * np.float32(_GAP * (1 - distances[first, second] / _CLOSE))
    return np.kron(np.hstack([points, gaps[:, pairs]]), np.eye(2, dtype=np.float32))


def learn_update(
    update: Regressor,
    training_set: TrainingSet,
    collected: StageSamples,
    optimiser: OptimiserSettings,
    rng: Generator,
) -> Regressor:
    """Minimise the mean distance of the points from the truth after the update."""
    basis, parameters = update.basis, parameters_of(collected.fits, update, training_set)
    wanted = (training_set.unposed(collected.truths, collected.fits) - as_complex(training_set.mean)).view(
        np.float32
    )
    wanted -= parameters @ basis

    units = np.abs(wanted[:5000] @ basis.T).mean(0) + np.float32(1e-4)
    terms = _loss_terms(training_set.mean)
    wanted, effects = wanted @ terms, basis @ terms

    def gradient(outputs: Array, rows: Array) -> Array:
        residuals = (outputs @ effects - wanted[rows]).view(np.complex64)
        return (residuals / (np.abs(residuals) + np.float32(0.004))).view(np.float32) @ effects.T

    samples = Samples(collected.codes, parameters * update.gains)
    return replace(update, network=refine(update.network, samples, gradient, units, optimiser, rng))


def learn_cascade(config: Config, training_set: TrainingSet, rng: Generator) -> list[Stage]:
    assert config.stages is not None and config.samples is not None and config.dropout is not None
    stages: list[Stage] = []
    for settings in config.stages:
        stage = Stage(blank_regressor(settings, training_set, np.array(config.anchors, np.int32), rng))
        collected = collect(training_set, stages, stage, config.track_from, config.samples, rng)
        update = learn_update(
            stage.regressor, training_set, collected, OptimiserSettings(_EPOCHS, dropout=config.dropout), rng
        )
        stages.append(Stage(update))
        del collected  # or two stages' worth would be held at once
    return stages
