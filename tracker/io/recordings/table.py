"""What the three formats share: one row of numbers for each face, with the CSV's columns."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from tracker.arrays import Array
from tracker.errors import TrackerError
from tracker.face.channels import CHANNELS, Channel
from tracker.face.face import Face

VERSION = 1
HEAD = {
    "frame": "int64",
    "face_id": "int64",
    "timestamp": "float64",
    "confidence": "float32",
    "success": "bool",
}
"""The columns before the channels, and their types."""
FRAME, FACE_ID, TIMESTAMP, CONFIDENCE, SUCCESS = range(len(HEAD))
_BATCH_BYTES = 2**20


class Writer(Protocol):
    """Made from a path and a point count. With `stills=True`, each write takes its file's name last."""

    def write(
        self, number: int, seconds: float, faces: Sequence[Face], image: Array, file: str | None = None
    ) -> None: ...

    def close(self) -> None: ...


class Layout:
    """Where each channel lies in a float64 row, for shapes of `count` points. Values keep their own units."""

    def __init__(self, count: int) -> None:
        self.count = count
        self.names = list(HEAD)
        self.places: dict[Channel, slice] = {}
        for channel in CHANNELS:
            columns = channel.column_names(count)
            self.places[channel] = slice(len(self.names), len(self.names) + len(columns))
            self.names += columns
        self.blank = np.full(len(self.names), np.nan)
        self.blank[: len(HEAD)] = 0
        self._row = self.blank.copy()
        # All of the x columns come before the y ones, so a channel's view of the row is transposed.
        self._views = [self._row[at].reshape(each.sizes(count)[::-1]).T for each, at in self.places.items()]

    def by_column(self, attribute: str, head: float) -> Array:
        """That attribute of each column's channel, and `head` for the columns before them."""
        values = np.full(len(self.names), head)
        for channel, place in self.places.items():
            values[place] = getattr(channel, attribute)
        return values

    def row(self, identity: int, confidence: float, values: Iterable[Any]) -> Array:
        """A face's row, from its value or None for each channel."""
        self._row[FACE_ID], self._row[CONFIDENCE], self._row[SUCCESS] = identity, confidence, 1
        for view, value in zip(self._views, values, strict=True):
            view[...] = np.nan if value is None else value
        return self._row.copy()

    def stamped(self, rows: list[Array], frame: int, seconds: float) -> list[Array]:
        """A frame's rows: one with no measurements if it has no face."""
        rows = rows or [self.blank.copy()]
        for row in rows:
            row[FRAME], row[TIMESTAMP] = frame, seconds
        return rows

    def frame_rows(self, number: int, seconds: float, faces: Sequence[Face]) -> list[Array]:
        rows = [self.row(face.id, face.confidence, [each.of(face) for each in CHANNELS]) for face in faces]
        return self.stamped(rows, number + 1, seconds)

    def field(self, name: str, rows: Array) -> Array:
        """One array of `read_recording`, from (R, columns) rows."""
        if name in HEAD:
            values = rows[:, self.names.index(name)]
            return (values if HEAD[name].startswith("float") else np.nan_to_num(values)).astype(HEAD[name])
        channel = next(channel for channel in CHANNELS if channel.name == name)
        values = rows[:, self.places[channel]].T.reshape(*channel.sizes(self.count)[::-1], len(rows))
        return values.T.astype(np.float32, order="C")

    def arrays(self, rows: Array) -> dict[str, Array]:
        return {name: self.field(name, rows) for name in (*HEAD, *(channel.name for channel in CHANNELS))}

    def empty(self) -> dict[str, Array]:
        return self.arrays(self.blank[None][:0])


class Collector:
    """Gathers rows into the arrays of a recording, in little more memory than those take. It is a sink."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.count = 0
        self._rows: list[Array] = []
        self._buffers = {name: bytearray() for name in layout.empty()}

    def add(self, rows: Sequence[Array]) -> None:
        self._rows += rows
        self.count += len(rows)
        if len(self._rows) * self.layout.blank.nbytes > _BATCH_BYTES:
            self.close()

    def write(self, number: int, seconds: float, faces: Sequence[Face], image: Array) -> None:
        self.add(self.layout.frame_rows(number, seconds, faces))

    def close(self) -> None:
        if self._rows:
            for name, values in self.layout.arrays(np.array(self._rows)).items():
                self._buffers[name] += values.data
            self._rows = []

    def arrays(self, files: Sequence[str] | None = None) -> dict[str, Array]:
        self.close()
        arrays = {
            name: np.frombuffer(self._buffers[name], empty.dtype).reshape(self.count, *empty.shape[1:])
            for name, empty in self.layout.empty().items()
        }
        return arrays if files is None else arrays | {"file": np.array(files, str)}


def check_version(path: Path, version: int) -> None:
    if version > VERSION:
        raise TrackerError(
            f"{path} is in recording format {version}, from a later release: upgrade this program"
        )
