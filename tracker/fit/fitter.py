"""Fitting one image: detect, search, verify, and run the prediction heads."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from tracker.arrays import Array, Points
from tracker.errors import TrackerError
from tracker.fit.cascade import Cascade
from tracker.fit.detect import PARTS, Proposal, Proposer
from tracker.fit.search import Search
from tracker.fit.state import State
from tracker.fit.step import Predictor, Step
from tracker.model.model import Model
from tracker.warp.warper import Warper

_VIDEO_TRIES, _STILL_TRIES = 2, 24
"""The failed fits after which no more proposals are tried: in a part of a scan, and in a megapixel."""


class Fit(NamedTuple):
    """(N, 2) float32 `points`, the verifier's `score`, and where the object is, as x + iy and in pixels."""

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
        self.cascade = Cascade(
            state, [Step(stage, model.scheme, state, warper) for stage in model.cascade], model.schedule
        )
        self.search: Search = self.cascade
        if model.search != "cascade":
            from tracker.fit.classic.search import ClassicSearch

            self.search = ClassicSearch(model, self.cascade, warper)
        self.verifier = model.verifier and Predictor(model.verifier, model.scheme, state, warper)
        self.heads = [Predictor(head, model.scheme, state, warper) for head in model.heads]
        self.proposer = Proposer(model.detector) if model.detector else None
        self.thresholds = model.thresholds
        self._scheme = model.scheme

    def _verify(self) -> Fit:
        state = self.state
        score = self.verifier() if self.verifier else math.inf
        centre, radius, inside = state.place()
        return Fit(state.points.copy(), score if inside else -math.inf, centre, radius)

    def follow(self, image: Array, start: Points) -> Fit:
        """Fit from a close start, such as the previous frame's fit."""
        self.search.follow(image, start)
        return self._verify()

    def recover(self, image: Array, start: Points) -> Fit:
        """Fit from a rough start, whose shape may be wrong: only its pose is kept."""
        self.cascade.place(image, start)
        if (coarse := self._verify()).score < self.thresholds.after_coarse:
            return coarse
        self.search.acquire(image)
        return self._verify()

    def _average(self, image: Array, start: Points) -> Fit:
        return _mean([self._verify() for _ in self.cascade.restarts(image, start)])

    def polish(self, image: Array, fit: Fit) -> Fit:
        """Average many fits, in the image and in its mirror: the stages err differently in each."""
        if not self.cascade.schedule.restarts or fit.score == -math.inf:
            return fit
        if (first := self._average(image, fit.points)).score == -math.inf:
            return first
        fits = [self._average(image, first.points)]
        if self._scheme.mirror:
            left = max(int(fit.centre.real - 4 * fit.radius), 0)
            right = min(int(fit.centre.real + 4 * fit.radius), image.shape[1])
            other = self._average(
                cv2.flip(image[:, left:right], 1), self._scheme.mirrored(first.points, right)
            )
            fits.append(
                fits[0]._replace(points=self._scheme.mirrored(other.points, right), score=other.score)
            )
        return _mean(fits)

    def fit(self, image: Array, start: Points) -> tuple[Points, float]:
        """The points and confidence in a still, from any start."""
        self.search.converge(image, start)
        fit = self.polish(image, self._verify())
        return fit.points, fit.confidence

    def predict(self, image: Array, points: Points) -> dict[str, Array]:
        """The outputs of the model's heads at a finished fit, by name."""
        outputs: dict[str, Array] = {}
        if self.heads:
            self.state.points[:] = points
            self.state.load_roi(image)
        for head in self.heads:
            head()
            outputs |= head.outputs()
        return outputs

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
