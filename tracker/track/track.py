"""One object followed from frame to frame."""

from tracker.arrays import Array
from tracker.face.subject import Subject
from tracker.fit.fitter import Fitter
from tracker.fit.result import Fit
from tracker.track.smoothing import Smoother

_MOVING, _MOMENTUM = 0.04, 0.9
"""The step, in radii, above which the next is expected to be this share of it."""


class Track:
    def __init__(self, subject: Subject, smoother: Smoother, fit: Fit, seconds: float) -> None:
        self.subject, self.fit, self.seen = subject, fit, seconds
        self.points = fit.points.copy()
        self.proven = False
        self._smoother, self._before, self._elapsed = smoother, fit, 1.0

    def advance(self, fitter: Fitter, frame: Array, seconds: float, elapsed: float) -> bool:
        """Fit the next frame, starting from the last fit. Returns whether the object is still there."""
        last, thresholds = self.fit, fitter.thresholds
        start = last.points
        if abs(last.centre - self._before.centre) > _MOVING * last.radius:
            start = start + (start - self._before.points) * (_MOMENTUM * min(elapsed / self._elapsed, 2))
        fit = fitter.follow(frame, start)
        if (
            fit.score < thresholds.retry
            and (again := fitter.recover(frame, last.points)).score > fit.score + 1
        ):
            fit = again
        self.proven = self.proven or last.score >= thresholds.proven
        hold = thresholds.hold if self.proven else thresholds.accept
        if not fit.score > max(hold, min(last.score - thresholds.fall, thresholds.accept)):
            return False
        self._before, self._elapsed = last, elapsed
        self.fit, self.seen, self.points = fit, seconds, self._smoother(fit.points, fit.radius, elapsed)
        return True
