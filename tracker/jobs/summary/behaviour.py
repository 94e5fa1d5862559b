"""What one person did, frame by frame, and in which frames that could be seen."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from tracker.arrays import Array
from tracker.jobs.attendance import LONGEST_FRAME
from tracker.model import ibug

MIN_CONFIDENCE = MIN_VISIBILITY = 0.5
MAX_YAW = 50.0
"""Beyond this many degrees, the eyes and mouth are not measured."""
LONGEST_BLINK = 0.5
SMILING = 0.5
AWAY_DEGREES = 20.0
SWING, SWINGS, LONGEST_SWING = 0.04, 3, 0.6
"""Talking is SWINGS changes in a row of the mouth's opening, each of SWING or more in LONGEST_SWING."""

_POINTS = {group.name: list(group.points) for group in ibug.GROUPS}
_COUNT = 68


class State(NamedTuple):
    """For each of a person's rows: whether something could be measured, and whether it was so."""

    measured: Array
    active: Array


class Behaviour:
    """One person's rows of a recording, in order of time."""

    def __init__(self, recording: Mapping[str, Array], rows: Array, frames: Array, lengths: Array) -> None:
        """`frames` is each row's place among the recording's frames, and `lengths` their seconds."""
        self._recording, self._rows = recording, rows
        self.id = int(recording["face_id"][rows[0]])
        self.times: Array = self.column("timestamp")
        self.lengths: Array = lengths[frames]
        self.joined: Array = np.r_[False, (np.diff(frames) == 1) & (np.diff(self.times) <= LONGEST_FRAME)]
        """Whether a row follows straight on from the one before."""
        self.sure: Array = ~(self.column("confidence") < MIN_CONFIDENCE)
        self.posed: Array = self.sure & np.isfinite(self.column("yaw"))

        eyes = self._seen("left_eye") & self._seen("right_eye") & np.isfinite(self.column("blink"))
        mouth = self._seen("outer_lips") & np.isfinite(self.column("smile"))
        self.shut: State = State(eyes, eyes & (self.column("blink") == 1))
        self.smiling: State = State(mouth, mouth & (self.column("smile") >= SMILING))
        self.talking: State = State(mouth, self._talking(mouth))
        self.away: State = State(self.posed, self._away())

    def column(self, name: str) -> Array:
        return self._recording[name][self._rows]

    def seconds(self, chosen: Array | slice) -> float:
        return float(self.lengths[chosen].sum())

    def runs(self, chosen: Array) -> list[slice]:
        """The unbroken stretches of chosen rows."""
        continues = chosen & self.joined & np.r_[False, chosen[:-1]]
        starts = np.flatnonzero(chosen & ~continues)
        stops = np.flatnonzero(chosen & ~np.r_[continues[1:], False]) + 1
        return list(map(slice, starts.tolist(), stops.tolist()))

    def closures(self) -> tuple[list[slice], list[slice]]:
        """The blinks, and the long closures. A short one whose start or end was not seen is neither."""
        linked = np.r_[self.joined & self.shut.measured & np.r_[False, self.shut.measured[:-1]], False]
        blinks, long = [], []
        for run in self.runs(self.shut.active):
            if self.seconds(run) > LONGEST_BLINK + 1e-4:
                long.append(run)
            elif linked[run.start] and linked[run.stop]:
                blinks.append(run)
        return blinks, long

    def _seen(self, group: str) -> Array:
        """A recording with no visibility hides nothing."""
        seen = self.sure & ~(abs(self.column("yaw")) > MAX_YAW)
        if (visibility := self._recording["visibility"]).shape[1] != _COUNT:
            return seen
        return seen & ~(visibility[self._rows[:, None], _POINTS[group]].mean(1) < MIN_VISIBILITY)

    def _talking(self, seen: Array) -> Array:
        talking, opening = np.zeros(len(seen), bool), self.column("mouth_open")
        for run in self.runs(seen):
            times, bouts = self.times[run], list[list[tuple[int, int]]]()
            for start, stop in _swings(opening[run].tolist()):
                if times[stop] - times[start] > LONGEST_SWING:
                    continue
                if not bouts or times[start] - times[bouts[-1][-1][1]] > LONGEST_SWING:
                    bouts.append([])
                bouts[-1].append((start, stop))
            for bout in bouts:
                if len(bout) >= SWINGS:
                    talking[run][bout[0][0] : bout[-1][1]] = True
        return talking

    def _away(self) -> Array:
        """By the gaze where open eyes are seen, and otherwise by the head."""
        gazing = self.shut.measured & ~self.shut.active & np.isfinite(self.column("gaze_yaw"))
        by_gaze = _off_usual(self.column("gaze_yaw"), self.column("gaze_pitch"), gazing)
        by_head = _off_usual(self.column("pitch"), self.column("yaw"), self.posed)  # a pose yaws first
        return self.posed & np.where(gazing, by_gaze, by_head)


def _swings(values: list[float]) -> Iterator[tuple[int, int]]:
    """Where each rise or fall of at least SWING starts and ends. A pause between two belongs to neither."""
    low = high = start = reached = direction = 0
    for place, value in enumerate(values):
        low = place if value <= values[low] else low
        high = place if value >= values[high] else high
        if direction * (value - values[reached]) > 0:
            reached = place
        rises = direction <= 0 and value - values[low] >= SWING
        if rises or (direction >= 0 and values[high] - value >= SWING):
            if direction:
                yield start, reached
            start, direction = (low, 1) if rises else (high, -1)
            low = high = reached = place
    if direction:
        yield start, reached


def _off_usual(longitude: Array, latitude: Array, valid: Array) -> Array:
    """Whether each direction is over AWAY_DEGREES from the median of the valid ones."""
    if not valid.any():
        return valid
    longitude, latitude = np.radians(longitude), np.radians(latitude)
    usual, turn = np.median(latitude[valid]), longitude - np.median(longitude[valid])
    cosine = np.sin(latitude) * np.sin(usual) + np.cos(latitude) * np.cos(usual) * np.cos(turn)
    return cosine < np.cos(np.radians(AWAY_DEGREES))


def people(recording: Mapping[str, Array]) -> list[Behaviour]:
    """By id. A frame lasts until the next one, and the last as long as the one before."""
    times, frames = np.unique(recording["timestamp"], return_inverse=True)
    lengths = np.minimum(np.diff(times), LONGEST_FRAME)
    lengths = np.r_[lengths, lengths[-1] if len(lengths) else 0]
    found = np.flatnonzero(recording["success"])
    found = found[np.lexsort((frames[found], recording["face_id"][found]))]
    own = np.split(found, np.flatnonzero(np.diff(recording["face_id"][found])) + 1)
    return [Behaviour(recording, rows, frames[rows], lengths) for rows in own if len(rows)]
