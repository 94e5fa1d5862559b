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
from tracker.fit.step import Predictor, Step
from tracker.model.model import Model
from tracker.model.shape import as_complex
from tracker.warp.warper import Warper

_VIDEO_TRIES, _STILL_TRIES = 2, 24
"""The failed fits after which no more proposals are tried: in a part of a scan, and in a megapixel."""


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


class Fitter:
    """Fits one model. It keeps its working memory between calls, so each thread needs its own."""

    def __init__(self, model: Model, warper: Warper) -> None:
        self.state = state = State(model.shape.mean, model.roi)
        self.steps = [Step(stage, model.scheme, state, warper) for stage in model.cascade]
        self.verifier = model.verifier and Predictor(model.verifier, model.scheme, state, warper)
        self.proposer = Proposer(model.detector) if model.detector else None
        self.schedule, self.thresholds = model.schedule, model.thresholds
        self._first, self._mirror = model.schedule.track_from, list(model.scheme.mirror)
        self.classic: Callable[[Array, Array], Array] | None = None
        if model.search != "cascade":
            from tracker.fit.classic.search import ClassicSearch

            self.classic = ClassicSearch(model.search, model.stages, model.appearance, model.scheme, warper)

    def _run(self, image: Array, first: int, last: int | None = None) -> None:
        self.state.load_roi(image)
        for step in self.steps[first:last]:
            step()

    def _verify(self) -> Fit:
        state = self.state
        score = self.verifier() if self.verifier else math.inf
        centre, radius, inside = state.place()
        return Fit(state.points.copy(), score if inside else -math.inf, centre, radius)

    def follow(self, image: Array, start: Array) -> Fit:
        """Fit from a close start, such as the previous frame's fit."""
        state, first = self.state, self._first
        state.points[:] = start if self.classic is None else self.classic(image, start)
        state.load_roi(image)
        if self.classic is None:
            if self.steps[first]() > self.schedule.astray:
                self._run(image, 0, first + 1)
            for step in self.steps[first + 1 :]:
                step()
        return self._verify()

    def recover(self, image: Array, start: Array) -> Fit:
        """Fit from a rough start, whose shape may be wrong: only its pose is kept."""
        self.state.points[:] = start
        self.state.reset_shape()
        self._run(image, 0, self.schedule.coarse)
        if (coarse := self._verify()).score < self.thresholds.after_coarse:
            return coarse
        self._run(image, 0, max(self._first, self.schedule.coarse))
        if self.classic is not None:
            self.state.reset_shape()
        return self.follow(image, self.state.points)

    def _average(self, image: Array, start: Array) -> Fit:
        """The mean of the fits from starts around `start`, and the mean of their scores."""
        shape, fits = as_complex(start), []
        for phase in np.exp(2j * np.pi * np.arange(self.schedule.restarts) / self.schedule.restarts):
            shift, scale_rotation = (
                self.schedule.restart_shift * phase,
                np.exp(self.schedule.restart_scale * phase**2),
            )
            self.state.shared.points[:] = (
                (shape - shape.mean()) * scale_rotation + shape.mean() + shift * shape.std()
            )
            self._run(image, max(self._first, len(self.steps) - self.schedule.restart_stages))
            fits.append(self._verify())
        return _mean(fits)

    def polish(self, image: Array, fit: Fit) -> Fit:
        """Average many fits, in the image and in its mirror: the stages err differently in each."""
        if not self.schedule.restarts or fit.score == -math.inf:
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
            self._run(image, 0, max(self._first, self.schedule.coarse))
            start = self.state.points
        fit = self.polish(image, self.follow(image, start))
        return fit.points, fit.confidence

    def detect(self, image: Array, known: Sequence[Fit], part: int | None = None) -> list[Fit]:
        """The objects in a video frame other than those `known`, from the whole scan or one part of it."""
        tries = _VIDEO_TRIES * (PARTS if part is None else 1)
        return self._fit_proposals(
            image, self.propose(image, self.thresholds.video_proposal, part), known, tries, thorough=False
        )

    def find(self, image: Array) -> list[Fit]:
        """The objects in a still, where there is time to look harder."""
        tries = _STILL_TRIES * math.ceil(image.shape[0] * image.shape[1] / 1e6)
        return self._fit_proposals(
            image,
            self.propose(image, self.thresholds.still_proposal, slack=self.thresholds.still_slack),
            [],
            tries,
            thorough=True,
        )

    def propose(
        self, image: Array, min_score: float, part: int | None = None, slack: float = 0.0
    ) -> list[Proposal]:
        if self.proposer is None:
            raise TrackerError("this model has no detector: build one with `tracker train`")
        return self.proposer.propose(image, min_score, part, slack)

    def _convincing(self, fit: Fit) -> bool:
        min_score, small = self.thresholds.accept, self.thresholds.small_radius
        return fit.score > min_score and fit.score > min_score + self.thresholds.small_penalty * math.log(
            small / fit.radius
        )

    def _fit_proposals(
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
            if thorough and fit.score > self.thresholds.before_restarts:
                fit = self.polish(image, fit)
            if self._convincing(fit) and not any(other.covers(fit) for other in taken):
                taken.append(fit)
            else:
                failed.append(proposal)
        return taken[len(known) :]
