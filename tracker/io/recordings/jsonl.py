"""JSON Lines: one object a frame, with the names and units of `Face`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import orjson

from tracker.arrays import Array
from tracker.errors import TrackerError
from tracker.face.channels import CHANNELS
from tracker.io.recordings.lines import open_lines
from tracker.io.recordings.table import VERSION, Collector, Layout, check_version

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
    described: dict[str, Any] = {"id": face.id, "confidence": round(float(face.confidence), 4)}
    for channel in CHANNELS:
        field, *inner = channel.path
        if not inner or getattr(face, field) is None:
            value = getattr(face, field)
            described[field] = (
                dict(zip(value, np.asarray(value), strict=True)) if isinstance(value, Mapping) else value
            )
        else:
            described.setdefault(field, {})[inner[0]] = channel.of(face)
    return described


def read_jsonl(path: Path) -> dict[str, Array]:
    rows, files = Collector(Layout(0)), list[str]()
    with path.open(encoding="utf-8-sig") as file:
        for number, line in enumerate(file, 1):
            if not line.strip():
                continue
            try:
                frame = orjson.loads(line)
                check_version(path, frame["version"])
                if not rows.count:
                    rows = Collector(Layout(min(int(frame["point_count"]), MAX_POINTS)))
                faces = [_row(rows.layout, face) for face in frame["faces"]]
                rows.add(rows.layout.stamped(faces, frame["frame"], frame["timestamp"]))
                files += [frame["file"]] * (rows.count - len(files)) if "file" in frame else []
            except TrackerError:
                raise
            except (ValueError, KeyError, TypeError, AttributeError) as error:
                if rows.count and isinstance(error, orjson.JSONDecodeError) and not line.endswith("\n"):
                    break  # a crash or a partial copy can tear the last line
                raise TrackerError(f"{path}, line {number}: not a frame of a recording ({error})") from error
    return rows.arrays(files or None)


def _row(layout: Layout, face: dict[str, Any]) -> Array:
    values = []
    for channel in CHANNELS:
        value: Any = face
        for key in channel.path:
            value = None if value is None else value.get(key)
        if isinstance(value, dict):
            value = [value[key] for key in channel.keys]
        if value is not None and (value := np.array(value, np.float64)).shape != channel.sizes(layout.count):
            raise ValueError(f"{channel.name} has the shape {value.shape}")
        values.append(value)
    return layout.row(face["id"], face["confidence"], values)
