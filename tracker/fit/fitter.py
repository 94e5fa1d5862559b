"""Fitting one image: detect, search, verify, and run the prediction heads."""

import math
from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from tracker.arrays import Array, Points
from tracker.errors import TrackerError
from tracker.fit.cascade import Cascade
from tracker.fit.detect import Proposal, Proposer
from tracker.fit.heads import HeadRunner
from tracker.fit.result import Fit, mean_fit
from tracker.fit.search import Search
from tracker.fit.state import State
from tracker.fit.step import Predictor, Step
from tracker.fit.tiles import PARTS, Tile, plan, whole
from tracker.model.face_heads import bundled_heads
from tracker.model.ibug import is_ibug
from tracker.model.model import Model
from tracker.warp.warper import Warper

_VIDEO_TRIES, _STILL_TRIES = 2, 24
"""The failed fits after which no more proposals are tried: in a part of a scan, and in a megapixel."""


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
        self.verifier = Predictor(model.verifier, model.scheme, state, warper) if model.verifier else None
        self.heads = HeadRunner(bundled_heads(), model) if is_ibug(model.scheme) else None
        self.proposer = Proposer(model.detector) if model.detector else None
        self.thresholds = model.thresholds
        self._scheme = model.scheme

    def _verify(self) -> Fit:
        state = self.state
        score = self.verifier() if self.verifier else math.inf
        centre, radius, inside = state.place()
        grades = self.verifier.values[1:].copy() if self.verifier else np.empty(0)
        return Fit(state.points.copy(), score if inside else -math.inf, centre, radius, grades)

    def follow(self, image: Array, start: Points, moved: float = math.inf) -> Fit:
        """Fit from a close start, such as the previous frame's fit."""
        self.search.follow(image, start, moved)
        return self._verify()

    def recover(self, image: Array, start: Points) -> Fit:
        """Fit from a rough start, whose shape may be wrong: only its pose is kept."""
        self.cascade.place(image, start)
        if (coarse := self._verify()).score < self.thresholds.after_coarse:
            return coarse
        self.search.acquire(image)
        return self._verify()

    def _average(self, image: Array, start: Points) -> Fit:
        return mean_fit([self._verify() for _ in self.cascade.restarts(image, start)])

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
            fits.append(other.mirrored(self._scheme, right))
        return mean_fit(fits)

    def fit(self, image: Array, start: Points) -> tuple[Points, float]:
        """The points and confidence in a still, from any start."""
        self.search.converge(image, start)
        fit = self.polish(image, self._verify())
        return fit.points, fit.confidence

    def predict(self, image: Array, fit: Fit) -> dict[str, Array | None]:
        """What the verifier and the heads say of a finished fit, by name."""
        heads = self.heads(image, fit.points) if self.heads else None
        return {"visibility": fit.visibility(image.shape[1], image.shape[0]), "heads": heads}

    def detect(self, image: Array, known: Sequence[Fit], frame: int | None = None) -> list[Fit]:
        """The objects in a video frame other than those `known`: from that frame's share of each scan, or
        with none, from the whole upright one."""
        scans = plan(image.shape[1], image.shape[0])
        tiles = whole(scans.upright) if frame is None else scans.of_frame(frame)
        proposals = self.propose(image, self.thresholds.video_proposal, tiles)
        return self._fit_proposals(
            image, proposals, known, _VIDEO_TRIES * (PARTS if frame is None else 1), still=False
        )

    def find(self, image: Array) -> list[Fit]:
        """The objects in a still, where there is time to look harder."""
        scans, thresholds = plan(image.shape[1], image.shape[0]), self.thresholds
        tries = _STILL_TRIES * math.ceil(image.shape[0] * image.shape[1] / 1e6)
        proposals = self.propose(
            image, thresholds.still_proposal, whole(scans.upright), thresholds.still_slack
        )
        fits = self._fit_proposals(image, proposals, [], tries, still=True)
        rolled = whole(scans.rolled) if fits else whole(scans.rolled, scans.small_rolled)
        proposals = self.propose(image, thresholds.video_proposal, rolled)
        return fits + self._fit_proposals(image, proposals, fits, tries // 4, still=True)

    def propose(
        self, image: Array, min_score: float, tiles: Sequence[Tile] | None = None, slack: float = 0.0
    ) -> list[Proposal]:
        if self.proposer is None:
            raise TrackerError("this model has no detector: build one with `tracker train`")
        return self.proposer.propose(image, min_score, tiles, slack)

    def _convincing(self, fit: Fit, penalty: float) -> bool:
        thresholds = self.thresholds
        margin = fit.score - thresholds.accept - penalty
        return margin > 0 and margin > thresholds.small_penalty * math.log(
            thresholds.small_radius / fit.radius
        )

    def confirm(self, image: Array, fit: Fit, penalty: float = 0.0) -> bool:
        """Whether a fit may start a track. A chance likeness seldom survives restarts and the mirror."""
        return self._convincing(fit, penalty) and self._convincing(self.polish(image, fit), penalty)

    def _fit_proposals(
        self, image: Array, proposals: Iterable[Proposal], known: Sequence[Fit], tries: int, *, still: bool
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
            penalty = self.thresholds.rolled_penalty if proposal.rolled else 0.0
            if still and fit.score > self.thresholds.before_restarts:
                fit = self.polish(image, fit)
            # Shut eyes can pass for the mouth of a second face, higher up.
            doubtful = fit.score < self.thresholds.proven
            new = not any(
                other.covers(fit) or (doubtful and other.score > fit.score and other.overlaps(fit))
                for other in taken
            )
            if new and (self._convincing(fit, penalty) if still else self.confirm(image, fit, penalty)):
                taken.append(fit)
            else:
                failed.append(proposal)
        return taken[len(known) :]
