"""One object followed from frame to frame."""

from tracker.arrays import Array
from tracker.fit.fitter import ACCEPT, Fit, Fitter
from tracker.track.smoothing import Smoother
from tracker.track.subject import Subject

HOLD = -2.5
"""The criterion's score below which a track is lost."""
_CUT = 10.0
"""After a fall this large in one frame, a fit must score as well as a new detection."""
_DOUBT = 1.0
"""The score below which the search starts again from the coarsest stage."""
_MOVING, _MOMENTUM = 0.04, 0.9
"""The step, in radii, above which the next is expected to be this share of it."""


class Track:
    def __init__(self, id: int, subject: Subject, smoother: Smoother, fit: Fit, seconds: float) -> None:
        self.id, self.subject, self.fit, self.seen = id, subject, fit, seconds
        self.points = fit.points.copy()
        self._smoother, self._before, self._elapsed = smoother, fit, 1.0

    def advance(self, fitter: Fitter, frame: Array, seconds: float, elapsed: float) -> bool:
        """Fit the next frame, starting from the last fit. Returns whether the object is still there."""
        last = self.fit
        start = last.points
        if abs(last.centre - self._before.centre) > _MOVING * last.radius:
            start = start + (start - self._before.points) * (_MOMENTUM * min(elapsed / self._elapsed, 2))
        fit = fitter.follow(frame, start)
        if fit.score < _DOUBT and (again := fitter.recover(frame, last.points)).score > fit.score + 1:
            fit = again
        if not fit.score > max(HOLD, min(last.score - _CUT, ACCEPT)):
            return False
        self._before, self._elapsed = last, elapsed
        self.fit, self.seen, self.points = fit, seconds, self._smoother(fit.points, fit.radius, elapsed)
        return True
