"""The numbers in one person's row of a summary."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from tracker.jobs.summary.behaviour import Behaviour, State

HEAD_STEP = 0.2
"""The head's speed is taken over steps of this many seconds, so the frame rate and jitter matter little."""


class Measures(NamedTuple):
    """The table's columns. What could not be measured is None."""

    face_id: int | None = None
    first_seen_s: float | None = None
    last_seen_s: float | None = None
    in_view_s: float = 0.0
    eyes_seen_s: float = 0.0
    blinks: int | None = None
    blinks_per_minute: float | None = None
    mean_blink_s: float | None = None
    long_closures: int | None = None
    long_closures_s: float | None = None
    mouth_seen_s: float = 0.0
    smiling_s: float | None = None
    talking_s: float | None = None
    head_seen_s: float = 0.0
    looking_away_s: float | None = None
    head_speed_deg_per_s: float | None = None
    yaw_sd_deg: float | None = None
    pitch_sd_deg: float | None = None
    roll_sd_deg: float | None = None


def _head_speed(person: Behaviour) -> float | None:
    angles = np.column_stack([person.column(name) for name in ("pitch", "yaw", "roll")])
    degrees = seconds = 0.0
    for run in person.runs(person.posed):
        times = person.times[run]
        chosen = np.unique((times - times[0] + 1e-4) // HEAD_STEP, return_index=True)[1]
        if len(chosen) > 1:
            rotations = Rotation.from_euler("XYZ", angles[run][chosen], degrees=True)
            degrees += float(np.degrees((rotations[:-1].inv() * rotations[1:]).magnitude()).sum())
            seconds += float(times[chosen[-1]] - times[0])
    return degrees / seconds if seconds else None


def measure(person: Behaviour) -> Measures:
    def active(state: State) -> float | None:
        return person.seconds(state.active) if state.measured.any() else None

    def spread(name: str) -> float | None:
        if not person.posed.any():
            return None
        return float(np.unwrap(person.column(name)[person.posed], period=360).std())

    blinks, long = ([person.seconds(run) for run in runs] for runs in person.closures())
    eyes = person.seconds(person.shut.measured)
    return Measures(
        face_id=person.id,
        first_seen_s=float(person.times[0]),
        last_seen_s=float(person.times[-1]),
        in_view_s=person.seconds(slice(None)),
        eyes_seen_s=eyes,
        blinks=len(blinks) if eyes else None,
        blinks_per_minute=60 * len(blinks) / eyes if eyes else None,
        mean_blink_s=sum(blinks) / len(blinks) if blinks else None,
        long_closures=len(long) if eyes else None,
        long_closures_s=float(sum(long)) if eyes else None,
        mouth_seen_s=person.seconds(person.smiling.measured),
        smiling_s=active(person.smiling),
        talking_s=active(person.talking),
        head_seen_s=person.seconds(person.posed),
        looking_away_s=active(person.away),
        head_speed_deg_per_s=_head_speed(person),
        yaw_sd_deg=spread("yaw"),
        pitch_sd_deg=spread("pitch"),
        roll_sd_deg=spread("roll"),
    )
