"""The search: which steps run, from a detection, from a given start, or from the previous frame's fit."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from tracker.arrays import Array
from tracker.errors import TrackerError
from tracker.fit.detect import Proposal, Proposer
from tracker.fit.state import State
from tracker.fit.step import make_step
from tracker.model.model import Model
from tracker.model.shape import as_complex
from tracker.warp.warper import Warper

ACCEPT = 2.0
"""The criterion's score above which a detection is an object."""
COARSE = 2
"""The stages that run before a detection is first judged."""
_PROMISING = -3.0
_SETTLED = 0.12
"""A first stage that moves the points further than this, in radii, may not have got there."""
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


class Fitter:
    """Fits one model. It keeps its working memory between calls, so each thread needs its own."""

    def __init__(self, model: Model, warper: Warper) -> None:
        self.state = state = State(model.shape.mean)
        self.steps = [make_step(stage, model.scheme, state, warper) for stage in model.cascade]
        self.criterion = make_step(model.criterion, model.scheme, state, warper) if model.criterion else None
        self.proposer = Proposer(model.detector) if model.detector else None
        self._first = model.track_from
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
        state = self.state
        state.points[:] = start if self.classic is None else self.classic(image, start)
        state.look(image)
        if self.classic is None:
            if self.steps[self._first]() > _SETTLED:
                self._run(image, 0, self._first + 1)
            for step in self.steps[self._first + 1 :]:
                step()
        return self._judge()

    def recover(self, image: Array, start: Array) -> Fit:
        """Fit from a rough start, whose shape may be wrong: only its pose is kept."""
        self.state.points[:] = start
        self.state.forget_shape()
        self._run(image, 0, COARSE)
        if (coarse := self._judge()).score < _PROMISING:
            return coarse
        self._run(image, 0, COARSE)
        if self.classic is not None:
            self.state.forget_shape()
        return self.follow(image, self.state.points)

    def polish(self, image: Array, fit: Fit) -> Fit:
        """Average the fits from starts around `fit`. Each stage errs in its own way from each."""
        if self.classic is not None:
            return fit
        for _ in range(2):
            offsets, total = as_complex(fit.points) - fit.centre, np.zeros_like(fit.points)
            for shift, turn in _NUDGES:
                self.state.shared.points[:] = offsets * turn + fit.centre + shift * fit.radius
                self._run(image, self._first)
                total += self.state.points
            self.state.points[:] = total / len(_NUDGES)
            fit = self._judge()
        return fit

    def fit(self, image: Array, start: Array) -> tuple[Array, float]:
        """The points and confidence in a still, from any start."""
        if self.classic is None:
            self.state.points[:] = start
            self._run(image, 0, COARSE)
            start = self.state.points
        fit = self.polish(image, self.follow(image, start))
        return fit.points, fit.confidence

    def propose(self, image: Array, least: float, part: int | None = None) -> list[Proposal]:
        if self.proposer is None:
            raise TrackerError("this model has no detector: build one with `tracker train`")
        return self.proposer.propose(image, least, part)

    def verify(
        self, image: Array, proposals: Iterable[Proposal], known: Sequence[Fit], tries: int
    ) -> list[Fit]:
        """Fit proposals, until `tries` have failed, and keep those that are objects and not `known`."""
        assert self.proposer is not None
        found: list[Fit] = []
        for proposal in proposals:
            if tries <= 0:
                break
            if any(fit.covers(proposal) for fit in (*known, *found)):
                continue
            fit = self.recover(image, self.proposer.start(proposal))
            if fit.score > ACCEPT and not any(other.covers(fit) for other in (*known, *found)):
                found.append(fit)
            else:
                tries -= 1
        return found
