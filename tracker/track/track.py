"""One object followed from frame to frame."""

import numpy as np

from tracker.arrays import Array
from tracker.fit.fitter import Fit, Fitter
from tracker.track.smoothing import Smoother
from tracker.track.subject import Subject

HOLD = -1.5
"""The criterion's score below which a track is lost."""
_DOUBT = 1.0
"""The score below which the search starts again from the coarsest stage."""
_MOVING = 0.04
"""The step, in radii, above which the next is expected to be like it."""


class Track:
    def __init__(self, id: int, subject: Subject, smoother: Smoother, fit: Fit, seconds: float) -> None:
        self.id, self.subject, self.fit, self.seen = id, subject, fit, seconds
        self.points = fit.points.copy()
        self._smoother, self._velocity = smoother, 0j

    def advance(self, fitter: Fitter, frame: Array, seconds: float, elapsed: float) -> bool:
        """Fit the next frame, starting from the last fit. Returns whether the object is still there."""
        last = self.fit
        start, step = last.points, self._velocity * min(elapsed, 0.1)
        if abs(step) > _MOVING * last.radius:
            start = start + np.array([step.real, step.imag], np.float32)
        fit = fitter.follow(frame, start)
        if fit.score < _DOUBT and (again := fitter.recover(frame, last.points)).score > fit.score + 1:
            fit = again
        if not fit.score > HOLD:
            return False
        self._velocity = 0.7 * (fit.centre - last.centre) / max(elapsed, 1 / 240)
        self.fit, self.seen, self.points = fit, seconds, self._smoother(fit.points, fit.radius, elapsed)
        return True
