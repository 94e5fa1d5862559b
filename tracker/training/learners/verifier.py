"""Learning the fit criterion: the log odds that the points lie on the object."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from tracker.arrays import Array
from tracker.fit.detect import Proposer
from tracker.fit.step import Predictor
from tracker.model.detector import Detector
from tracker.model.schedule import Schedule
from tracker.model.shape import as_complex
from tracker.model.stage import Head
from tracker.training.learners.cascade import Lessons, Rehearsal, Stage, parameters_of
from tracker.training.optimiser import Recipe, Samples, refine
from tracker.training.parallel import in_chunks
from tracker.training.sampler import SCENE, Course
from tracker.warp.software import SoftwareWarper

_GOOD, _BAD = 0.18, 0.36
"""The mean errors, in radii, up to which a fit is on the object, and from which it is off."""
_TRIES = 10


def _on_objects(
    course: Course, stages: Sequence[Stage], criterion: Head, count: int, rng: Generator
) -> tuple[Array, Array, Array]:
    """Codes, fits and how good each is, for searches from fair starts and from hopeless ones."""

    def work(rows: range, rng: Generator) -> Lessons:
        rehearsal = Rehearsal(course, stages, criterion.regressor)
        numbers = np.array(rows) % len(course.pictures)
        truths = course.truths[numbers]
        far = course.displaced(as_complex(course.mean), truths, 0.6, rng)
        starts = np.where(rng.random((len(rows), 1)) < 0.2, far, course.detected(truths, rng))
        codes = np.empty((len(rows), len(rehearsal.sampler.features)), np.uint8)
        for i, number in enumerate(numbers):
            rehearsal.run(
                course.pictures[number].image, starts[i], 0, Schedule.coarse if i % 3 == 0 else None
            )
            rehearsal.read(codes[i])
            starts[i] = rehearsal.points
        return Lessons(codes, starts, truths)

    codes, fits, truths = map(
        np.concatenate, zip(*in_chunks(work, count, "Criterion: objects", rng), strict=True)
    )
    errors = np.abs(fits - truths).mean(1) / np.abs(course.pose(truths)[0][:, 0])
    return codes, fits, np.clip((_BAD - errors) / (_BAD - _GOOD), 0, 1)


def _on_backgrounds(
    course: Course,
    stages: Sequence[Stage],
    criterion: Head,
    detector: Detector,
    scenes: int,
    rng: Generator,
) -> tuple[Array, Array, Array]:
    """The same for the detector's mistakes, and for tracks left to drift toward whatever looks best."""

    def work(rows: range, rng: Generator) -> tuple[Array, Array]:
        rehearsal, proposer = Rehearsal(course, stages, criterion.regressor), Proposer(detector)
        score = Predictor(criterion, course.scheme, rehearsal.state, SoftwareWarper())
        codes, fits = [], []
        for _ in rows:
            scene = course.scene(rng)
            starts = [as_complex(proposer.start(p)) for p in proposer.propose(scene, -np.inf)[: _TRIES - 2]]
            places = SCENE * (rng.random((2, 1)) + 1j * rng.random((2, 1)))
            for start in [*starts, *(places + rng.uniform(20, 90, (2, 1)) * as_complex(course.mean))]:
                rehearsal.run(scene, start, 0, Schedule.coarse)
                for frame in range(6):
                    plausible = score() > -2 - 2 * rng.random()
                    if not rehearsal.state.place()[2]:
                        break
                    if plausible or rng.random() < 0.3:
                        codes.append(np.empty(len(rehearsal.sampler.features), np.uint8))
                        fits.append(rehearsal.points.copy())
                        rehearsal.read(codes[-1])
                    if not plausible or (frame and not criterion.regressor.network.trained):
                        break
                    rehearsal.run(scene, rehearsal.points, 1)
        return np.array(codes), np.array(fits)

    codes, fits = map(
        np.concatenate, zip(*in_chunks(work, scenes, "Criterion: backgrounds", rng, chunk=50), strict=True)
    )
    return codes, fits, np.zeros(len(codes))


def learn_criterion(
    criterion: Head,
    course: Course,
    stages: Sequence[Stage],
    detector: Detector,
    count: int,
    recipe: Recipe,
    rng: Generator,
) -> Head:
    """Improve `criterion` on `count` fits to objects, and round after round of its own mistakes."""
    lessons: tuple[Array, ...] = _on_objects(course, stages, criterion, count, rng)
    for scenes in (count // 60, count // 30, count // 30):
        mistakes = _on_backgrounds(course, stages, criterion, detector, scenes, rng)
        codes, fits, goodness = lessons = tuple(map(np.concatenate, zip(lessons, mistakes, strict=True)))
        update = criterion.regressor
        samples = Samples(codes, parameters_of(fits, update, course) * update.gains)

        def gradient(scores: Array, rows: Array, goodness: Array = goodness) -> Array:
            return expit(scores) - goodness[rows, None]

        network = refine(update.network, samples, gradient, np.array([3], np.float32), recipe, rng)
        criterion = replace(criterion, regressor=replace(update, network=network))
    return criterion
