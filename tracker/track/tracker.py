"""The tracker: follow the faces of the last frame, notice those that are lost, and look for new ones."""

import math
from numbers import Integral, Real
from os import PathLike
from typing import Any

import numpy as np

from tracker.arrays import Array
from tracker.errors import TrackerError
from tracker.face.camera import Camera
from tracker.face.face import Face
from tracker.face.subject import Subject
from tracker.fit.fitter import Fitter
from tracker.fit.result import Fit
from tracker.fit.roi import MIN_SIDE
from tracker.limits import MAX_SIDE
from tracker.model.file import load_model
from tracker.model.model import Model
from tracker.track.oblong import Resampler
from tracker.track.smoothing import Smoother
from tracker.track.track import Track
from tracker.warp.warper import Warper, make_warper

MAX_FACES = 256
_GRACE = 2.0
"""The seconds for which a lost face keeps its id."""
_REACH = 3.0
"""How far from where it was lost, in radii, a face may come back with its id."""


def _checked(image: Any) -> bool:
    """Whether the image is large enough to hold a face. Raises if it is no image."""
    if not isinstance(image, np.ndarray):
        hint = ": the read that gave it failed" if image is None else ""
        raise TrackerError(f"a frame must be a uint8 NumPy array, not {type(image).__name__}{hint}")
    if image.dtype != np.uint8:
        raise TrackerError(f"a frame must be uint8, not {image.dtype}: scale it to 0-255 and convert it")
    shape = image.shape
    if len(shape) < 2 or shape[2:] not in ((), (1,), (3,)) or not image.size:
        raise TrackerError(f"a frame must be (height, width) grey or (height, width, 3) BGR, not {shape}")
    if shape[0] > MAX_SIDE or shape[1] > MAX_SIDE:
        raise TrackerError(
            f"a frame's sides are limited to {MAX_SIDE} pixels: shrink this {shape[1]}x{shape[0]} one"
        )
    return shape[0] >= MIN_SIDE and shape[1] >= MIN_SIDE


def _prominence(fit: Fit) -> float:
    return fit.radius * fit.confidence


class Tracker:
    """Tracks faces through video with `step`, and finds them in stills with `find`. One to a thread.

    `model` is a path or a loaded model, by default the bundled one. `smoothing` is 0 for the raw fit, and
    larger for a steadier one. `fov` in degrees, or a 3x3 `camera_matrix`, describes the lens.
    """

    def __init__(
        self,
        *,
        model: str | PathLike[str] | Model | None = None,
        max_faces: int = 1,
        warper: str | Warper = "software",
        smoothing: float = 1.0,
        fov: float | None = None,
        camera_matrix: Any = None,
    ) -> None:
        if not (isinstance(max_faces, Integral) and 1 <= max_faces <= MAX_FACES):
            raise TrackerError(f"max_faces must be a whole number from 1 to {MAX_FACES}, not {max_faces!r}")
        if not (isinstance(smoothing, Real) and 0 <= smoothing < math.inf):
            raise TrackerError(f"smoothing must be a number of 0 or more, not {smoothing!r}")
        self._lens: Camera = Camera(fov, camera_matrix)
        self._camera: Camera = self._lens
        self._calibrated: bool = camera_matrix is not None
        self._resampler: Resampler | None = None
        self.model: Model = model if isinstance(model, Model) else load_model(model)
        self.warper: Warper = make_warper(warper) if isinstance(warper, str) else warper
        self.max_faces: int = max_faces
        self.smoothing: float = smoothing
        self.fitter: Fitter = Fitter(self.model, self.warper)
        self._accept: float = self.model.thresholds.accept
        self.reset()

    def reset(self) -> None:
        """Forget every face, as at the start of another video."""
        self._tracks: list[Track] = []
        self._lost: list[Track] = []
        self._next_id = self._scans = 0
        self._seconds: float | None = None

    def recalibrate(self) -> None:
        """Take each tracked face, as it looks in the next frames, as its neutral one."""
        for track in self._tracks:
            track.subject.recalibrate()

    def step(self, frame: Array, seconds: float | None = None, *, pixel_aspect: float = 1.0) -> list[Face]:
        """The faces in the next video frame, by id. `seconds` is its time; without it, 30 frames a second.

        `pixel_aspect` is a pixel's width over its height. Points are in the frame's own pixels.
        """
        _checked(frame)
        if pixel_aspect == 1:
            self._resampler, self._camera = None, self._lens
            return self._step(frame, seconds)
        size, resampler = (frame.shape[1], frame.shape[0]), self._resampler
        if not resampler or (resampler.size, resampler.pixel_aspect) != (size, pixel_aspect):
            resampler = Resampler(size, pixel_aspect, self._lens, calibrated=self._calibrated)
            self._resampler, self._camera = resampler, resampler.camera
        faces = self._step(resampler.square(frame), seconds)
        for face in faces:
            resampler.restore(face)
        return faces

    def _step(self, frame: Array, seconds: float | None) -> list[Face]:
        usable, first = min(frame.shape[:2]) >= MIN_SIDE, self._seconds is None
        seconds, elapsed = self._tick(seconds)
        if not usable:
            return []
        count = len(self._tracks)
        held = self._follow(frame, seconds, elapsed)
        if len(held) < self.max_faces or any(track.fit.score < self._accept for track in held):
            self._search(frame, seconds, everywhere=first or len(held) < count)
        size = frame.shape[1], frame.shape[0]
        return [
            t.subject.face(t.points, t.fit.confidence, self.fitter.predict(frame, t.fit), seconds, size)
            for t in self._tracks
        ]

    def find(self, image: Array) -> list[Face]:
        """Every face in a still, most prominent first. The tracks are left alone."""
        if not _checked(image):
            return []
        fits = self.fitter.find(np.ascontiguousarray(image))
        size = image.shape[1], image.shape[0]
        return [
            Subject(self.model, self._lens, id).face(
                fit.points, fit.confidence, self.fitter.predict(image, fit), 0.0, size
            )
            for id, fit in enumerate(sorted(fits, key=_prominence, reverse=True))
        ]

    def _tick(self, seconds: float | None) -> tuple[float, float]:
        """This frame's time, and the time since the last. A clock that stalls or jumps back counts 1/30 s."""
        last = self._seconds
        try:
            now = float(seconds) if seconds is not None else 0.0 if last is None else last + 1 / 30
        except (TypeError, ValueError):
            now = math.nan
        if not math.isfinite(now):
            raise TrackerError(f"a frame's time must be a finite number of seconds, not {seconds!r:.40}")
        self._seconds = now
        return now, now - last if last is not None and now > last else 1 / 30

    def _follow(self, frame: Array, seconds: float, elapsed: float) -> list[Track]:
        held: list[Track] = []
        for track in self._tracks:
            before = track.fit
            if not track.advance(self.fitter, frame, seconds, elapsed):
                self._lost.append(track)
            elif held and any(other.fit.covers(track.fit) for other in held):
                track.fit = before
                self._lost.append(track)
            else:
                held.append(track)
        self._tracks = held
        return held

    def _search(self, frame: Array, seconds: float, *, everywhere: bool) -> None:
        """Look where faces were lost, and in this frame's share of the picture."""
        self._lost = [track for track in self._lost if abs(seconds - track.seen) <= _GRACE]
        self._scans += 1
        known = [track.fit for track in self._tracks if track.fit.score >= self._accept]
        fits = self.fitter.detect(frame, known, None if everywhere else self._scans)
        for track in self._lost:
            if not any(fit.covers(track.fit) for fit in known + fits):
                fit = self.fitter.recover(frame, track.fit.points)
                new = not any(other.covers(fit) for other in known + fits)
                if new and fit.score > self._accept and (track.proven or self.fitter.confirm(frame, fit)):
                    fits.append(fit)
        for fit in sorted(fits, key=_prominence, reverse=True):
            self._admit(fit, seconds)

    def _admit(self, fit: Fit, seconds: float) -> None:
        """Start a track, in the place of a doubtful one if need be, with the id of one lost nearby."""
        weak = sorted(
            (t for t in self._tracks if t.fit.score < self._accept), key=lambda track: track.fit.score
        )
        displaced = [track for track in weak if track.fit.covers(fit)]
        if not displaced and len(self._tracks) >= self.max_faces:
            if not weak or fit.score < 2 * self._accept:
                return
            displaced = weak[:1]
        for track in displaced:
            self._tracks.remove(track)
            self._lost.append(track)

        def distance(track: Track) -> float:
            return abs(track.fit.centre - fit.centre) / max(track.fit.radius, fit.radius)

        if (old := min(self._lost, key=distance, default=None)) and distance(old) < _REACH:
            self._lost.remove(old)
            subject = old.subject
        else:
            subject = Subject(self.model, self._camera, self._next_id)
            self._next_id += 1
        smoother = Smoother(self.model.scheme, self.smoothing, fit.points)
        self._tracks.append(Track(subject, smoother, fit, seconds))
        self._tracks.sort(key=lambda track: track.subject.id)
