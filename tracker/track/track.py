"""One object followed from frame to frame, for as long as it is the same one."""

import math

from tracker.arrays import Array, Points
from tracker.face.face import Face
from tracker.fit.fitter import Fitter
from tracker.fit.result import Fit
from tracker.fit.signature import Signer
from tracker.fit.thumbnail import Thumbnail
from tracker.track.motion import MotionSensor
from tracker.track.people import LIKELY, MATCH, UNLIKE, People, Person
from tracker.track.smoothing import Smoother

_MOVING, _MOMENTUM = 0.04, 0.9
"""The step, in radii, above which the next is expected to be this share of it."""
_STIR, _JUMP, _LEAP = 0.12, 0.2, 0.35
"""A thumbnail's change in one frame at which to take a signature, to suspect a cut, and to expect one."""
_SUDDEN = 3.0
"""A cut also changes it this many times as much as the last frames did, unlike a fast turn."""
_DRIFT = 0.3
"""Its change since the last signature at which another is taken."""
_SIGN_SECONDS, _NEWCOMER_SIGN_SECONDS = 0.4, 0.06
_NEWCOMER_SECONDS, _RECONSIDER_SECONDS = 2.0, 20.0
"""For this long a track is signed often, and for this long its id may still turn out to be an older one."""
_DISSOLVE_SECONDS = 1.5
_FRONTAL = 0.12
"""The departure from the mean shape, in radii, within which a turn cannot explain a strange signature."""
_FROZEN_AT_FIRST, _FROZEN_LATER = 0.28, 10.0
"""The seconds without movement after which an object is frozen: at first, and once it has often moved."""
_SENSE_SECONDS = 0.13
_SHIFTED = 0.1
"""A shift of this many radii is movement, with no need to compare pictures."""


class Track:
    """It starts with the fitter's state at `fit`. Its clock is its own `age`, which never runs back."""

    face: Face
    """As measured in the last frame."""

    def __init__(self, person: Person, smoother: Smoother, fitter: Fitter, frame: Array, fit: Fit) -> None:
        self.person, self.fit = person, fit
        self.proven = False
        self.smoother, self._before, self._elapsed = smoother, fit, 1.0
        self._moved = math.inf
        """How far the points moved in the last frame, in radii."""
        self._age = self._sign_at = 0.0
        self._thumbnail, self._unrest = Thumbnail(fitter.state), _JUMP
        self._sensor: MotionSensor | None = MotionSensor(frame, fit)
        self._anchor, self._sense_at = fit.centre, _SENSE_SECONDS
        self._frozen_at = self._patience = _FROZEN_AT_FIRST
        self.frozen = False

    def wake(self) -> None:
        """Note that the object has moved."""
        self._sensor, self._anchor, self.frozen = None, self.fit.centre, False
        self._patience = min(3 * self._patience, _FROZEN_LATER)  # once may be a hand passing over a poster
        self._frozen_at, self._sense_at = self._age + self._patience, self._age + self._patience / 4

    def start(self, elapsed: float) -> tuple[Points, float]:
        """Where the points are expected in the next frame, and how far they moved in the last."""
        last, start = self.fit, self.fit.points
        if abs(last.centre - self._before.centre) > _MOVING * last.radius:
            start = start + (start - self._before.points) * (_MOMENTUM * min(elapsed / self._elapsed, 2))
        return start, self._moved

    def judge(self, fitter: Fitter, frame: Array, fit: Fit) -> Fit | None:
        """That start's `fit` or a better one, at which the state is left. None if the object is gone."""
        last, thresholds = self.fit, fitter.thresholds
        if fit.score < thresholds.retry:
            if (again := fitter.recover(frame, last.points)).score > fit.score + 1:
                fit = again
            fitter.state.load(frame, fit.points)
        self.proven = self.proven or last.score >= thresholds.proven
        hold = thresholds.hold if self.proven else thresholds.accept
        return fit if fit.score > max(hold, min(last.score - thresholds.fall, thresholds.accept)) else None

    def is_same(self, signer: Signer, people: People, now: float, *, clear: bool) -> bool:
        """Whether the state's fit is still of this person. It is `clear` if the verifier is sure of it."""
        (change, drift), usual = self._thumbnail.update(), self._unrest
        self._unrest = max(change, 0.8 * usual)
        if change < _STIR and drift < _DRIFT and self._age < self._sign_at:
            return True
        self._thumbnail.mark()
        signature, person = signer(), self.person
        needed = MATCH if change > _LEAP else LIKELY
        if change > max(_JUMP, _SUDDEN * usual) and person.similarity(signature) < needed:
            return False
        doubted = self._age < _RECONSIDER_SECONDS and people.candidates(person)
        if doubted:
            self.person = person = people.reconsider(person, signature)
        familiarity = person.learn(signature, now, _DISSOLVE_SECONDS)
        if familiarity < UNLIKE and clear and usual < _STIR and signer.departure() < _FRONTAL:
            person.forget_since(now - _DISSOLVE_SECONDS)  # someone else has faded in
            return False
        newcomer = doubted and now - person.arrived < _NEWCOMER_SECONDS
        self._sign_at = self._age + (_NEWCOMER_SIGN_SECONDS if newcomer else _SIGN_SECONDS)
        return True

    def advance(self, frame: Array, fit: Fit, now: float, elapsed: float, smoothing: float) -> None:
        self._moved = self.smoother.advance(fit.points, fit.radius, elapsed, smoothing)
        self._before, self._elapsed = self.fit, elapsed
        self.fit = self.person.fit = fit
        self.person.seen = now
        self._age += elapsed
        self.frozen = self._age > self._frozen_at
        if self._age >= self._sense_at:
            self._sense_at = self._age + _SENSE_SECONDS
            shifted = abs(fit.centre - self._anchor) > _SHIFTED * fit.radius
            if shifted or (self._sensor and self._sensor.has_moved(frame)):
                self.wake()
            elif not self._sensor:
                self._sensor = MotionSensor(frame, fit)
