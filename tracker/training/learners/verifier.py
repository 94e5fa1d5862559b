"""Learning the fit criterion: the log odds that the points lie on the object."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from tracker.arrays import Array
from tracker.fit.detect import Proposer
from tracker.fit.step import Predictor
from tracker.geometry import as_complex
from tracker.model.detector import Detector
from tracker.model.schedule import Schedule
from tracker.model.stage import Head
from tracker.training.learners.cascade import CascadeRunner, Stage, StageSamples, parameters_of
from tracker.training.optimiser import OptimiserSettings, Samples, refine
from tracker.training.parallel import in_chunks
from tracker.training.sampler import SCENE, TrainingSet
from tracker.warp.software import SoftwareWarper

_GOOD, _BAD = 0.18, 0.36
"""The mean errors, in radii, up to which a fit is on the object, and from which it is off."""
_TRIES = 10


def _on_objects(
    training_set: TrainingSet, stages: Sequence[Stage], verifier: Head, count: int, rng: Generator
) -> tuple[Array, Array, Array]:
    """Codes, fits and how good each is, for searches from fair starts and from hopeless ones."""

    def work(rows: range, rng: Generator) -> StageSamples:
        runner = CascadeRunner(training_set, stages, verifier.regressor)
        numbers = np.array(rows) % len(training_set.pictures)
        truths = training_set.truths[numbers]
        far = training_set.displaced(as_complex(training_set.mean), truths, 0.6, rng)
        starts = np.where(rng.random((len(rows), 1)) < 0.2, far, training_set.detected(truths, rng))
        codes = np.empty((len(rows), len(runner.sampler.features)), np.uint8)
        for i, number in enumerate(numbers):
            runner.run(
                training_set.pictures[number].image, starts[i], 0, Schedule.coarse if i % 3 == 0 else None
            )
            runner.read(codes[i])
            starts[i] = runner.points
        return StageSamples(codes, starts, truths)

    codes, fits, truths = map(
        np.concatenate, zip(*in_chunks(work, count, "Criterion: objects", rng), strict=True)
    )
    errors = np.abs(fits - truths).mean(1) / np.abs(training_set.pose(truths)[0][:, 0])
    return codes, fits, np.clip((_BAD - errors) / (_BAD - _GOOD), 0, 1)


def _on_backgrounds(
    training_set: TrainingSet,
    stages: Sequence[Stage],
    verifier: Head,
    detector: Detector,
    scenes: int,
    rng: Generator,
) -> tuple[Array, Array, Array]:
    """The same for the detector's mistakes, and for tracks left to drift toward whatever looks best."""

    def work(rows: range, rng: Generator) -> tuple[Array, Array]:
        runner, proposer = CascadeRunner(training_set, stages, verifier.regressor), Proposer(detector)
        score = Predictor(verifier, training_set.scheme, runner.state, SoftwareWarper())
        codes, fits = [], []
        for _ in rows:
            scene = training_set.scene(rng)
            starts = [as_complex(proposer.start(p)) for p in proposer.propose(scene, -np.inf)[: _TRIES - 2]]
            places = SCENE * (rng.random((2, 1)) + 1j * rng.random((2, 1)))
            for start in [*starts, *(places + rng.uniform(20, 90, (2, 1)) * as_complex(training_set.mean))]:
                runner.run(scene, start, 0, Schedule.coarse)
                for frame in range(6):
                    plausible = score() > -2 - 2 * rng.random()
                    if not runner.state.place()[2]:
                        break
                    if plausible or rng.random() < 0.3:
                        codes.append(np.empty(len(runner.sampler.features), np.uint8))
                        fits.append(runner.points.copy())
                        runner.read(codes[-1])
                    if not plausible or (frame and not verifier.regressor.network.trained):
                        break
                    runner.run(scene, runner.points, 1)
        return np.array(codes), np.array(fits)

    codes, fits = map(
        np.concatenate, zip(*in_chunks(work, scenes, "Criterion: backgrounds", rng, chunk=50), strict=True)
    )
    return codes, fits, np.zeros(len(codes))


def learn_verifier(
    verifier: Head,
    training_set: TrainingSet,
    stages: Sequence[Stage],
    detector: Detector,
    count: int,
    optimiser: OptimiserSettings,
    rng: Generator,
) -> Head:
    """Improve `verifier` on `count` fits to objects, and round after round of its own mistakes."""
    collected: tuple[Array, ...] = _on_objects(training_set, stages, verifier, count, rng)
    for scenes in (count // 60, count // 30, count // 30):
        mistakes = _on_backgrounds(training_set, stages, verifier, detector, scenes, rng)
        codes, fits, goodness = collected = tuple(map(np.concatenate, zip(collected, mistakes, strict=True)))
        update = verifier.regressor
        samples = Samples(codes, parameters_of(fits, update, training_set) * update.gains)

        def gradient(scores: Array, rows: Array, goodness: Array = goodness) -> Array:
            return expit(scores) - goodness[rows, None]

        network = refine(update.network, samples, gradient, np.array([3], np.float32), optimiser, rng)
        verifier = replace(verifier, regressor=replace(update, network=network))
    return verifier
