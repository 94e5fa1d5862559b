"""The papers' schedules for their steps: the AAM's damped iteration, the ASM's, and Wang's alternation."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle

import numpy as np

from tracker.arrays import Array, Points
from tracker.errors import TrackerError
from tracker.fit.cascade import Cascade
from tracker.fit.classic.aam import PixelStep
from tracker.fit.classic.asm import ProfileStep
from tracker.geometry import point_to_point, radius
from tracker.model.appearance import AppearanceModel
from tracker.model.classic import PixelStage, ProfileStage
from tracker.model.model import Model
from tracker.model.scheme import Scheme
from tracker.warp.warper import Warper

MAX_ITERATIONS = 30
DAMPING = (1.0, 0.5, 0.25, 0.125)
CONVERGED = 1e-3
"""An AAM iteration that lowers the residual's energy by less than this share is the last."""
SETTLED = 0.25
"""An ASM iteration that moves the points by less than this, in samples on average, is the last."""

Step = Callable[[Array], Array]


def damped_iteration(step: PixelStep, image: Array, points: Array) -> tuple[Array, int]:
    """The AAM search: take the predicted correction, or the largest fraction of it that lowers the
    residual, until none does. Returns the points and the count of iterations."""
    region, estimate = step.space.region(image, points), step.space.estimate(points)
    residual = step.residual(region, estimate)
    iterations, gain = 0, 1.0
    while gain > CONVERGED and iterations < MAX_ITERATIONS:
        iterations, gain = iterations + 1, 0.0
        energy, displacement = residual @ residual, step.predict(residual)
        for share in DAMPING:
            trial = step.corrected(estimate, share * displacement)
            left = step.residual(region, trial)
            if left @ left < energy:
                estimate, residual, gain = trial, left, 1 - left @ left / energy
                break
    return step.space.points(estimate), iterations


def until_settled(step: ProfileStep, image: Array, points: Array) -> Array:
    """The ASM search at one resolution: repeat until no considerable change is observed."""
    for _ in range(MAX_ITERATIONS):
        before, points = points, step(image, points)
        if point_to_point(points, before) < SETTLED * step.stage.spacing * radius(points):
            break
    return points


def alternate(asm: Step, aam: Step, criterion: Callable[[Array], float], points: Array) -> Array:
    """Wang's section 3.3: repeat a method while it lowers the criterion; when it does not, abandon that
    result and change method; stop when both have failed on the same points."""
    methods = cycle((asm, aam))
    method, error, failures = next(methods), criterion(points), 0
    for _ in range(2 * MAX_ITERATIONS):
        trial = method(points)
        if (trial_error := criterion(trial)) < error:
            points, error, failures = trial, trial_error, 0
        elif (failures := failures + 1) == 2:
            break
        else:
            method = next(methods)
    return points


class Iteration:
    """The search `aam`, `asm` or `alternate`, over profile stages (coarse to fine) and a pixel stage."""

    def __init__(
        self, name: str, stages: Sequence[object], appearance: AppearanceModel, scheme: Scheme, warper: Warper
    ) -> None:
        self._name, self._texture, self._warper = name, appearance.texture, warper
        self._asm = [
            ProfileStep(each, appearance, scheme, warper) for each in stages if isinstance(each, ProfileStage)
        ]
        self._aam = [PixelStep(each, appearance, warper) for each in stages if isinstance(each, PixelStage)]
        if (name != "asm" and not self._aam) or (name != "aam" and not self._asm):
            raise TrackerError(
                f"the model lacks a stage that the search {name!r} runs: train it with that search"
            )

    def __call__(self, image: Array, points: Points) -> Points:
        if self._name == "aam":
            return damped_iteration(self._aam[0], image, points)[0]
        for step in self._asm:
            points = (
                until_settled(step, image, points)
                if self._name == "asm"
                else self._alternate(step, image, points)
            )
        return points

    def _alternate(self, asm: ProfileStep, image: Array, points: Array) -> Array:
        aam = self._aam[0]
        region = aam.space.region(image, points)

        def criterion(points: Array) -> float:
            return self._texture.reconstruction_error(aam.space.sample(self._warper, region, points))

        return alternate(partial(asm, image), partial(aam, region), criterion, points)


class ClassicSearch:
    """The papers' `Search`. It converges only from close by, so `cascade` first brings a detection there."""

    def __init__(self, model: Model, cascade: Cascade, warper: Warper) -> None:
        self._iterate = Iteration(model.search, model.stages, model.appearance, model.scheme, warper)
        self._cascade, self._state = cascade, cascade.state

    def follow(self, start: Points, moved: float = np.inf) -> None:
        self._state.move(self._iterate(self._state.image, start))

    converge = follow

    def acquire(self) -> None:
        self._cascade.approach()
        self._state.reset_shape()
        self.follow(self._state.points)
