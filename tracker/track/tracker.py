"""The tracker: follow the faces of the last frame, notice those that are lost, and look for new ones."""

import math
from collections.abc import Sequence
from functools import cached_property
from numbers import Integral, Real
from os import PathLike
from typing import Any

import numpy as np

from tracker.arrays import Array
from tracker.errors import TrackerError
from tracker.face.camera import Camera
from tracker.face.expression import mirrored
from tracker.face.face import Face
from tracker.face.subject import Measurer, Subject
from tracker.fit.finder import Finder
from tracker.fit.fitter import Fitter
from tracker.fit.result import Fit
from tracker.fit.roi import MIN_SIDE
from tracker.fit.signature import Signer
from tracker.limits import MAX_SIDE
from tracker.model.file import load_model
from tracker.model.model import Model
from tracker.track.lookout import Lookout, is_weak
from tracker.track.oblong import Resampler
from tracker.track.people import GRACE, People
from tracker.track.region import Region
from tracker.track.smoothing import Smoother
from tracker.track.track import Track
from tracker.warp.warper import Warper, make_warper

MAX_FACES = 256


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


def _id(track: Track) -> int:
    return track.person.subject.id


class Tracker:
    """Tracks faces through video with `step`, and finds them in stills with `find`. One to a thread.

    `model` is a path or a loaded model, by default the bundled one. `smoothing` is 0 for the raw fit, and
    larger for a steadier one. `fov` in degrees, or a 3x3 `camera_matrix`, describes the lens. Faces are
    looked for only in the `region` x, y, width, height.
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
        region: Sequence[float] | None = None,
    ) -> None:
        if not (isinstance(max_faces, Integral) and 1 <= max_faces <= MAX_FACES):
            raise TrackerError(f"max_faces must be a whole number from 1 to {MAX_FACES}, not {max_faces!r}")
        if not (isinstance(smoothing, Real) and 0 <= smoothing < math.inf):
            raise TrackerError(f"smoothing must be a number of 0 or more, not {smoothing!r}")
        self._lens: Camera = Camera(fov, camera_matrix)
        self._calibrated: bool = camera_matrix is not None
        self._given_region: Region = Region.of(region)
        self.model: Model = model if isinstance(model, Model) else load_model(model)
        self.warper: Warper = make_warper(warper) if isinstance(warper, str) else warper
        self.max_faces: int = max_faces
        self.smoothing: float = smoothing
        self.fitter: Fitter = Fitter(self.model, self.warper)
        self.finder: Finder = Finder(self.fitter, self.model.detector)
        self._measure: Measurer = Measurer(self.model)
        self._accept: float = self.model.thresholds.accept
        self._proven: float = self.model.thresholds.proven
        self.reset()

    def reset(self) -> None:
        """Forget every face, as at the start of another video."""
        self._tracks: list[Track] = []
        self._lost: list[Track] = []
        self._people: People = People(self._lens)
        self._lookout: Lookout = Lookout(self.finder)
        self._resampler: Resampler | None = None
        self._region: Region = self._given_region
        self._format: tuple[object, ...] = ()
        """The shape and type of the last frame that passed the checks."""
        self._scans = 0
        self._seconds: float | None = None
        self._now = self._before = 0.0
        """This frame's time and the last's, on a clock that rises whatever times are given."""

    @cached_property
    def _signer(self) -> Signer:
        return Signer(self.model, self.fitter.state)

    def recalibrate(self) -> None:
        """Take each tracked face, as it looks in the next frames, as its neutral one."""
        for track in self._tracks:
            track.person.subject.expression.recalibrate()

    def step(self, frame: Array, seconds: float | None = None, *, pixel_aspect: float = 1.0) -> list[Face]:
        """The faces in the next video frame, by id. `seconds` is its time; without it, 30 frames a second.

        `pixel_aspect` is a pixel's width over its height. Points are in the frame's own pixels.
        """
        if not (
            self._seconds is not None
            and type(frame) is np.ndarray
            and (frame.shape, frame.dtype) == self._format
        ):
            _checked(frame)
            self._format = frame.shape, frame.dtype
            if self._seconds is None and not self._given_region.view(frame)[0].size:
                raise TrackerError(f"the region lies outside this {frame.shape[1]}x{frame.shape[0]} frame")
        if pixel_aspect == 1:
            if self._resampler:
                self._resampler, self._people.camera, self._region = None, self._lens, self._given_region
            return self._step(frame, seconds)
        size, resampler = (frame.shape[1], frame.shape[0]), self._resampler
        if not resampler or (resampler.size, resampler.pixel_aspect) != (size, pixel_aspect):
            resampler = Resampler(size, pixel_aspect, self._lens, calibrated=self._calibrated)
            self._resampler, self._people.camera = resampler, resampler.camera
            self._region = self._given_region.stretched(resampler.zoom)
        faces = self._step(resampler.square(frame), seconds)
        for face in faces:
            resampler.restore(face)
        return faces

    def _step(self, frame: Array, seconds: float | None) -> list[Face]:
        shape, first = frame.shape, self._seconds is None
        elapsed = self._tick(seconds)
        if shape[0] < MIN_SIDE or shape[1] < MIN_SIDE:
            return []
        # Plain loops: after a camera's wait, each comprehension costs as much as a stage.
        count, sure, firm = len(self._tracks), 0, 0
        for track in (held := self._follow(frame, elapsed)):
            sure += track.fit.score >= self._accept
            firm += not is_weak(track, shape)
        if sure < max(self.max_faces, len(held)):
            self._search(frame, everywhere=first or len(held) < count)
        elif (firm < len(held) or self._lookout.appeal) and (
            challenge := self._lookout.challenge(frame, held, self._region, self._now)
        ):
            self._take_over(frame, *challenge)
        faces = []
        for track in self._tracks:
            faces.append(track.face)
        return faces

    def _observe(self, frame: Array, track: Track) -> None:
        """Measure the track's face, while the fitter still holds its surroundings."""
        fit, read, size = track.fit, self.fitter.heads, (frame.shape[1], frame.shape[0])
        points, heads = track.smoother.points.copy(), read(frame, fit.points) if read else None
        track.face = self._measure(
            track.person.subject, points, fit, heads, self._seconds or 0.0, size, self.smoothing
        )

    def count_untracked(self, frame: Array) -> int:
        """How many more faces there are in the frame that `step` was last given. It costs a whole scan."""
        if not _checked(frame):
            return 0
        frame = self._resampler.square(frame) if self._resampler else frame
        return len(self._region.detect(self.finder, frame, [track.fit for track in self._tracks], None))

    def find(self, image: Array) -> list[Face]:
        """Every face in a still, most prominent first. The tracks are left alone."""
        if not _checked(image):
            return []
        fits = filter(self._given_region.holds, self.finder.find(image))
        return [
            self._still(image, fit, id) for id, fit in enumerate(sorted(fits, key=_prominence, reverse=True))
        ]

    @cached_property
    def _stranger(self) -> Subject:
        return Subject(0, self._lens)

    def _still(self, image: Array, fit: Fit, id: int) -> Face:
        """The heads are read in the mirror too, where they err differently."""
        size, subject = (image.shape[1], image.shape[0]), self._stranger
        scheme, read, heads = self.model.scheme, self.fitter.heads, None
        if read:
            heads = read(image, fit.points).copy()
            if scheme.mirror:
                heads = (heads + mirrored(read(image[:, ::-1], scheme.mirrored(fit.points, size[0])))) / 2
        subject.id = id
        subject.expression.forget()
        return self._measure(subject, fit.points, fit, heads, 0.0, size, 0.0)

    def _tick(self, seconds: float | None) -> float:
        """Take this frame's time, and return the step. A clock that stalls or jumps back counts 1/30 s."""
        last = self._seconds
        try:
            now = float(seconds) if seconds is not None else 0.0 if last is None else last + 1 / 30
        except (TypeError, ValueError):
            now = math.nan
        if not math.isfinite(now):
            raise TrackerError(f"a frame's time must be a finite number of seconds, not {seconds!r:.40}")
        self._seconds = now
        elapsed = now - last if last is not None and now > last else 1 / 30
        self._before, self._now = self._now, self._now + elapsed
        return elapsed

    def _follow(self, frame: Array, elapsed: float) -> list[Track]:
        held: list[Track] = []
        fitter, batch = self.fitter, None
        if fitter.batches and len(self._tracks) > 1:
            batch = fitter.follow_each(frame, [track.start(elapsed) for track in self._tracks])
        for track in self._tracks:
            fit = track.judge(
                fitter, frame, next(batch) if batch else fitter.follow(frame, *track.start(elapsed))
            )
            if (
                fit is not None
                and not (held and any(other.fit.covers(fit) for other in held))
                and track.is_same(self._signer, self._people, self._now, clear=fit.score > self._proven)
            ):
                track.advance(frame, fit, self._now, elapsed, self.smoothing)
                self._observe(frame, track)
                held.append(track)
            else:
                self._end(track)
        self._tracks = sorted(held, key=_id) if len(held) > 1 else held  # a newcomer's id can change
        return held

    def _end(self, track: Track) -> None:
        self._lost.append(track)
        self._people.leave(track.person)

    def _search(self, frame: Array, *, everywhere: bool) -> None:
        """Look where faces were lost, and in this frame's share of the picture."""
        self._lost = [track for track in self._lost if self._now - track.person.seen <= GRACE]
        self._scans += 1
        known = [track.fit for track in self._tracks if track.fit.score >= self._accept]
        fits = self._region.detect(self.finder, frame, known, None if everywhere else self._scans)
        for track in self._lost:
            if self._region.holds(track.fit) and not any(fit.covers(track.fit) for fit in known + fits):
                fit = self.fitter.recover(frame, track.fit.points)
                new = fit.is_new(known + fits, self._accept if track.proven else self._proven)
                if new and fit.score > self._accept and (track.proven or self.finder.confirm(frame, fit)):
                    fits.append(fit)
        admitted, others = list[Fit](), list[Fit]()
        for fit in sorted(fits, key=_prominence, reverse=True):
            (admitted if self._make_room(fit, self.max_faces - len(admitted)) else others).append(fit)
        if everywhere:
            self._lookout.note(frame, others, self._region, self._now)
        if admitted:
            self._start(frame, admitted)

    def _make_room(self, fit: Fit, slots: int) -> bool:
        """Whether a new face has a place, if need be that of a doubtful track."""
        weak = sorted(
            (t for t in self._tracks if t.fit.score < self._accept), key=lambda track: track.fit.score
        )
        displaced = [track for track in weak if track.fit.covers(fit)]
        if not displaced and len(self._tracks) >= slots:
            if not weak or fit.score < 2 * self._accept:
                return False
            displaced = weak[:1]
        for track in displaced:
            self._tracks.remove(track)
            self._end(track)
        return True

    def _take_over(self, frame: Array, track: Track, fit: Fit, has_moved: bool) -> None:
        self._tracks.remove(track)
        (new,) = self._start(frame, [fit])  # first, since a face that is still in view is someone else's
        self._people.leave(track.person)
        if has_moved:
            new.wake()
        if track.frozen:
            self._lookout.allow_appeal(frame, track, new, self._now)

    def _start(self, frame: Array, fits: Sequence[Fit]) -> list[Track]:
        signer, faces, started = self._signer, [], []
        for fit in fits:
            self.fitter.state.load(frame, fit.points)
            faces.append((signer(), fit))
        people = self._people.identify(faces, self._now, self._before)
        for person, fit in zip(people, fits, strict=True):
            person.fit, person.seen = fit, self._now
            self.fitter.state.load(frame, fit.points)
            smoother = Smoother(self.model.scheme, fit.points)
            started.append(Track(person, smoother, self.fitter, frame, fit))
            self._observe(frame, started[-1])
        self._lost = [t for t in self._lost if not (t.person in people or any(map(t.fit.covers, fits)))]
        self._tracks = sorted(self._tracks + started, key=_id)
        return started
