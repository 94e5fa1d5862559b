"""The search: which steps run, from a detection, from a given start, or from the previous frame's fit."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from tracker.arrays import Array
from tracker.errors import TrackerError
from tracker.fit.detect import PARTS, Proposal, Proposer
from tracker.fit.state import State
from tracker.fit.step import make_step
from tracker.model.model import Model
from tracker.model.shape import as_complex
from tracker.warp.warper import Warper

ACCEPT = 2.0
"""The criterion's score above which a detection is an object."""
_SMALL = 40.0
COARSE = 2
"""The stages that run before a detection is first judged."""
_PROMISING, _WORTH_POLISH = -4.0, 0.0
"""The scores below which a detection is dropped, after the coarse stages and after all."""
_VIDEO_RANK, _VIDEO_TRIES = -1.0, 2
_STILL_RANK, _STILL_TRIES = -2.5, 24
"""The least score of a proposal that is fitted, and the failures after which no more are."""
_ASTRAY = 0.2
"""A first stage that moves the points further than this, in radii, may not have got there."""
_FINE = 4
"""The last stages, which are all that a restart close to a fit needs."""
_NUDGES = [(0.06 * np.exp(2j * np.pi * k / 6), np.exp(0.05 * np.exp(4j * np.pi * k / 6))) for k in range(6)]
"""The shifts, in radii, and the turns of the restarts whose results are averaged in a still."""


class Fit(NamedTuple):
    """(N, 2) float32 `points`, the criterion's `score`, and where the object is, as x + iy and in pixels."""

    points: Array
    score: float
    centre: complex
    radius: float

    @property
    def confidence(self) -> float:
        return 0.5 + 0.5 * math.tanh(self.score / 2)

    def covers(self, other: "Fit | Proposal") -> bool:
        """Whether the two are the same object, or one is a part of the other."""
        return abs(self.centre - other.centre) < 1.1 * max(self.radius, other.radius)


def _mean(fits: Sequence[Fit]) -> Fit:
    points, score, centre, radius = (sum(values) / len(fits) for values in zip(*fits, strict=True))
    return Fit(np.asarray(points, np.float32), score, centre, radius)


def _convincing(fit: Fit) -> bool:
    """A small detection needs a better score: an image has many more places for one to arise by chance."""
    return fit.score > ACCEPT and fit.score > ACCEPT + 2.5 * math.log(_SMALL / fit.radius)


class Fitter:
    """Fits one model. It keeps its working memory between calls, so each thread needs its own."""

    def __init__(self, model: Model, warper: Warper) -> None:
        self.state = state = State(model.shape.mean)
        self.steps = [make_step(stage, model.scheme, state, warper) for stage in model.cascade]
        self.criterion = make_step(model.criterion, model.scheme, state, warper) if model.criterion else None
        self.proposer = Proposer(model.detector) if model.detector else None
        self._first, self._mirror = model.track_from, list(model.scheme.mirror)
        self.classic: Callable[[Array, Array], Array] | None = None
        if model.search != "cascade":
            from tracker.fit.classic import ClassicSearch

            self.classic = ClassicSearch(model.search, model.stages, model.appearance, model.scheme, warper)

    def _run(self, image: Array, first: int, last: int | None = None) -> None:
        self.state.look(image)
        for step in self.steps[first:last]:
            step()

    def _judge(self) -> Fit:
        state = self.state
        score = self.criterion() if self.criterion else math.inf
        centre, radius, inside = state.place()
        return Fit(state.points.copy(), score if inside else -math.inf, centre, radius)

    def follow(self, image: Array, start: Array) -> Fit:
        """Fit from a close start, such as the previous frame's fit."""
        state, first = self.state, self._first
        state.points[:] = start if self.classic is None else self.classic(image, start)
        state.look(image)
        if self.classic is None:
            if self.steps[first]() > _ASTRAY:
                self._run(image, 0, first + 1)
            for step in self.steps[first + 1 :]:
                step()
        return self._judge()

    def recover(self, image: Array, start: Array) -> Fit:
        """Fit from a rough start, whose shape may be wrong: only its pose is kept."""
        self.state.points[:] = start
        self.state.forget_shape()
        self._run(image, 0, COARSE)
        if (coarse := self._judge()).score < _PROMISING:
            return coarse
        self._run(image, 0, max(self._first, COARSE))
        if self.classic is not None:
            self.state.forget_shape()
        return self.follow(image, self.state.points)

    def _average(self, image: Array, start: Array) -> Fit:
        """The mean of the fits from starts around `start`, and the mean of their scores."""
        shape, fits = as_complex(start), []
        for shift, turn in _NUDGES:
            self.state.shared.points[:] = (shape - shape.mean()) * turn + shape.mean() + shift * shape.std()
            self._run(image, max(self._first, len(self.steps) - _FINE))
            fits.append(self._judge())
        return _mean(fits)

    def polish(self, image: Array, fit: Fit) -> Fit:
        """Average many fits, in the image and in its mirror: the stages err differently in each."""
        if self.classic is not None or fit.score == -math.inf:
            return fit
        if (first := self._average(image, fit.points)).score == -math.inf:
            return first
        fits = [self._average(image, first.points)]
        if self._mirror:
            left = max(int(fit.centre.real - 4 * fit.radius), 0)
            right = min(int(fit.centre.real + 4 * fit.radius), image.shape[1])

            def mirrored(points: Array) -> Array:
                return (points[self._mirror] * (-1, 1) + (right - 1, 0)).astype(np.float32)

            other = self._average(cv2.flip(image[:, left:right], 1), mirrored(first.points))
            fits.append(fits[0]._replace(points=mirrored(other.points), score=other.score))
        return _mean(fits)

    def fit(self, image: Array, start: Array) -> tuple[Array, float]:
        """The points and confidence in a still, from any start."""
        if self.classic is None:
            self.state.points[:] = start
            self._run(image, 0, max(self._first, COARSE))
            start = self.state.points
        fit = self.polish(image, self.follow(image, start))
        return fit.points, fit.confidence

    def detect(self, image: Array, known: Sequence[Fit], part: int | None = None) -> list[Fit]:
        """The objects in a video frame other than those `known`, from the whole scan or one part of it."""
        tries = _VIDEO_TRIES * (PARTS if part is None else 1)
        return self._verify(image, self.propose(image, _VIDEO_RANK, part), known, tries, thorough=False)

    def find(self, image: Array) -> list[Fit]:
        """The objects in a still, where there is time to look harder."""
        tries = _STILL_TRIES * math.ceil(image.shape[0] * image.shape[1] / 1e6)
        return self._verify(image, self.propose(image, _STILL_RANK, thorough=True), [], tries, thorough=True)

    def propose(
        self, image: Array, least: float, part: int | None = None, thorough: bool = False
    ) -> list[Proposal]:
        if self.proposer is None:
            raise TrackerError("this model has no detector: build one with `tracker train`")
        return self.proposer.propose(image, least, part, thorough)

    def _verify(
        self, image: Array, proposals: Iterable[Proposal], known: Sequence[Fit], tries: int, thorough: bool
    ) -> list[Fit]:
        """Fit proposals until `tries` have failed, and keep those that are objects and not `known`."""
        assert self.proposer is not None
        taken, failed = list(known), list[Proposal]()
        for proposal in proposals:
            if len(failed) >= tries:
                break
            if any(fit.covers(proposal) for fit in taken) or any(map(proposal.repeats, failed)):
                continue
            fit = self.recover(image, self.proposer.start(proposal))
            if thorough and fit.score > _WORTH_POLISH:
                fit = self.polish(image, fit)
            if _convincing(fit) and not any(other.covers(fit) for other in taken):
                taken.append(fit)
            else:
                failed.append(proposal)
        return taken[len(known) :]
