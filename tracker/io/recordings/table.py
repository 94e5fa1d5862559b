"""What the three formats share: one row of numbers for each face, in the CSV's order and units."""

from __future__ import annotations

import math
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import numpy as np

from tracker.arrays import Array
from tracker.errors import TrackerError

if TYPE_CHECKING:
    from tracker.face.face import Face

VERSION = 1
HEAD = ("frame", "face_id", "timestamp", "confidence", "success")
POSE = ("pose_Tx", "pose_Ty", "pose_Tz", "pose_Rx", "pose_Ry", "pose_Rz")
EXPRESSION = ("eye_left", "eye_right", "mouth_open", "smile", "brow_left", "brow_right", "blink")
POINTS_START = len(HEAD) + len(POSE)
ANGLES = ("pitch", "yaw", "roll")
FIELDS = (*HEAD, "points", "points3d", "position", *ANGLES, *EXPRESSION)
WHOLE = {"frame": "int64", "face_id": "int64", "success": "bool"}


class Writer(Protocol):
    """Made from a path and a point count. With `stills=True`, each write takes its file's name last."""

    def write(
        self, number: int, seconds: float, faces: Sequence[Face], image: Array, file: str | None = None
    ) -> None: ...

    def close(self) -> None: ...


def column_names(count: int) -> list[str]:
    return [*HEAD, *POSE, *(f"{axis}_{point}" for axis in "xyXYZ" for point in range(count)), *EXPRESSION]


def blank_row(count: int) -> Array:
    row = np.full(POINTS_START + 5 * count + len(EXPRESSION), np.nan)
    row[: len(HEAD)] = 0
    return row


def frame_rows(blank: Array, number: int, seconds: float, faces: Sequence[Face]) -> list[Array]:
    """A frame's float64 rows: one with no measurements if it has no face."""
    rows = [_face_row(blank, face) for face in faces] or [blank.copy()]
    for row in rows:
        row[0], row[2] = number + 1, seconds
    return rows


def _face_row(blank: Array, face: Face) -> Array:
    pose = face.pose and (face.pose.position, face.pose.pitch, face.pose.yaw, face.pose.roll)
    return fill_row(blank, face.id, face.confidence, face.points, pose, face.points3d, face.expression)


def fill_row(
    blank: Array,
    identity: int,
    confidence: float,
    points: Array,
    pose: tuple[Array, float, float, float] | None,
    points3d: Array | None,
    expression: Sequence[float] | None,
) -> Array:
    """`pose` is the position, and then pitch, yaw and roll in degrees."""
    row = blank.copy()
    row[1], row[3], row[4] = identity, confidence, 1
    coordinates = row[POINTS_START : -len(EXPRESSION)].reshape(5, -1)
    coordinates[:2] = points.T
    if pose is not None:
        row[5:8] = pose[0]
        row[8], row[9], row[10] = map(math.radians, pose[1:])
    if points3d is not None:
        coordinates[2:] = points3d.T
    if expression is not None:
        row[-len(EXPRESSION) :] = expression
    return row


def field(name: str, rows: Array) -> Array:
    """One of `FIELDS`, in the shape and unit that `read_recording` gives, from (R, columns) rows."""
    if name in ("points", "points3d"):
        coordinates = rows[:, POINTS_START : -len(EXPRESSION)]
        coordinates = coordinates.reshape(len(rows), 5, coordinates.shape[1] // 5).transpose(0, 2, 1)
        values = coordinates[:, :, :2] if name == "points" else coordinates[:, :, 2:]
    elif name == "position":
        values = rows[:, 5:8]
    elif name in ANGLES:
        values = np.degrees(rows[:, 8 + ANGLES.index(name)])
    elif name in EXPRESSION:
        values = rows[:, EXPRESSION.index(name) - len(EXPRESSION)]
    else:
        values = rows[:, HEAD.index(name)]
    if name in WHOLE:
        return np.nan_to_num(values).astype(WHOLE[name])
    return values.astype(np.float64 if name == "timestamp" else np.float32, order="C")


def as_arrays(rows: Array, files: Sequence[str] | None = None) -> dict[str, Array]:
    arrays = {name: field(name, rows) for name in FIELDS}
    return arrays if files is None else arrays | {"file": np.array(files, str)}


def check_version(path: Path, version: int) -> None:
    if version > VERSION:
        raise TrackerError(f"{path} is in recording format {version}, from a later release: upgrade tracker")
