"""JSON Lines: one object a frame, with the names and units of `Face`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import orjson

from tracker.arrays import Array
from tracker.errors import TrackerError
from tracker.io.recordings.lines import open_lines
from tracker.io.recordings.table import EXPRESSION, VERSION, as_arrays, blank_row, check_version, fill_row

if TYPE_CHECKING:
    from tracker.face.face import Face

MAX_POINTS = 100_000  # so that a damaged count cannot exhaust memory
OPTIONS = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE


class JsonlWriter:
    def __init__(self, path: Path, count: int, *, stills: bool = False) -> None:
        self._count = count
        self._lines = open_lines(path)

    def write(
        self, number: int, seconds: float, faces: Sequence[Face], image: Array, file: str | None = None
    ) -> None:
        frame: dict[str, Any] = {
            "version": VERSION,
            "frame": number + 1,
            "timestamp": round(seconds, 6),
            "point_count": self._count,
            "faces": [_describe(face) for face in faces],
        }
        if file is not None:
            frame["file"] = file
        # orjson hands an array that is not contiguous to `default`.
        self._lines.write(orjson.dumps(frame, default=np.ascontiguousarray, option=OPTIONS))

    def close(self) -> None:
        self._lines.close()


def _describe(face: Face) -> dict[str, Any]:
    pose, expression = face.pose, face.expression
    return {
        "id": face.id,
        "confidence": round(float(face.confidence), 4),
        "points": face.points,
        "pose": pose and {"yaw": pose.yaw, "pitch": pose.pitch, "roll": pose.roll, "position": pose.position},
        "points3d": face.points3d,
        "expression": expression and expression._asdict(),
    }


def read_jsonl(path: Path) -> dict[str, Array]:
    rows, files, blank = [], [], None
    with path.open(encoding="utf-8-sig") as file:
        for number, line in enumerate(file, 1):
            if not line.strip():
                continue
            try:
                frame = orjson.loads(line)
                check_version(path, frame["version"])
                blank = blank_row(min(int(frame["point_count"]), MAX_POINTS)) if blank is None else blank
                for row in [_row(blank, face) for face in frame["faces"]] or [blank.copy()]:
                    row[0], row[2] = frame["frame"], frame["timestamp"]
                    rows.append(row)
                    files += [frame["file"]] if "file" in frame else []
            except TrackerError:
                raise
            except (ValueError, KeyError, TypeError) as error:
                if rows and isinstance(error, orjson.JSONDecodeError) and not line.endswith("\n"):
                    break  # a crash or a partial copy can tear the last line
                raise TrackerError(f"{path}, line {number}: not a frame of a recording ({error})") from error
    return as_arrays(np.array(rows) if rows else blank_row(0)[None][:0], files or None)


def _row(blank: Array, face: dict[str, Any]) -> Array:
    pose, points3d, expression = face.get("pose"), face.get("points3d"), face.get("expression")
    return fill_row(
        blank,
        face["id"],
        face["confidence"],
        np.array(face["points"], np.float64),
        pose and (pose["position"], pose["pitch"], pose["yaw"], pose["roll"]),
        points3d and np.array(points3d, np.float64),
        expression and [expression.get(name) for name in EXPRESSION],
    )
