"""CSV with OpenFace 2's names and units."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import count as count_from
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import numpy as np
import orjson

from tracker.arrays import Array
from tracker.errors import TrackerError
from tracker.io.recordings.lines import open_lines
from tracker.io.recordings.table import FRAME, HEAD, SUCCESS, TIMESTAMP, Collector, Layout

if TYPE_CHECKING:
    from tracker.face.face import Face

FORMULA = re.compile(r"'*[=+\-@\t\r]")
MISSING = frozenset({"", "NA", "N/A", "n/a", "#N/A"})
BEFORE_FILE = "blink"
"""The column that `file` follows in fits of stills, where it has always been."""
EMPTY = ["AU23_r", "AU23_c"]
"""OpenFace columns that are never measured, but that py-feat looks up."""
REQUIRED = ("frame", "timestamp", "success", "x_0", "y_0")
OPENFACE_STILLS = ("face", "confidence", "x_0", "y_0")


class CsvWriter:
    def __init__(self, path: Path, count: int, *, stills: bool = False) -> None:
        self._layout = layout = Layout(count)
        decimals = layout.by_column("decimals", 0)
        self._steps = 10.0**decimals
        self._scale = layout.by_column("scale", 1.0) * self._steps
        # Runs of columns that are formatted alike. The file's name has its place between two of them.
        file_at = layout.names.index(BEFORE_FILE) + 1
        cuts = {len(HEAD), file_at, len(decimals), *(np.flatnonzero(np.diff(decimals == 0)) + 1).tolist()}
        self._runs = [(slice(a, b), not decimals[a]) for a, b in pairwise(sorted(cuts))]
        self._file_at = 1 + sum(run.stop <= file_at for run, _ in self._runs)
        self._lines = open_lines(path)
        names = layout.names[:file_at] + (["file"] if stills else []) + layout.names[file_at:] + EMPTY
        self._lines.write(",".join(names).encode() + b"\n")

    def write(
        self, number: int, seconds: float, faces: Sequence[Face], image: Array, file: str | None = None
    ) -> None:
        rows = self._layout.frame_rows(number, seconds, faces)
        self._lines.write(b"".join([self._format(row, file) for row in rows]))

    def _format(self, row: Array, file: str | None) -> bytes:
        parts = [b"%d,%d,%.6f,%.4f,%d" % tuple(row[: len(HEAD)].tolist())]
        rounded = np.rint(row * self._scale) / self._steps
        for run, integers in self._runs:
            # A JSON list of numbers is a CSV row in brackets, and orjson writes it ten times as fast.
            cells = orjson.dumps(rounded[run], option=orjson.OPT_SERIALIZE_NUMPY)[1:-1]
            cells = cells.replace(b"null", b"") if b"n" in cells else cells
            parts.append(cells.replace(b".0", b"") if integers else cells)
        if file is not None:
            parts.insert(self._file_at, quote(file))
        return b",".join(parts) + b"," * len(EMPTY) + b"\n"

    def close(self) -> None:
        self._lines.close()


def quote(text: str) -> bytes:
    """A cell that a spreadsheet shows as text, and never runs."""
    text = "'" + text if FORMULA.match(text) else text
    if re.search(r'^ |[",;\r\n\t]', text):
        text = '"' + text.replace('"', '""') + '"'
    return text.encode()


def read_csv(path: Path) -> dict[str, Array]:
    """Columns are found by name, so a spreadsheet's copy and OpenFace's own files open too."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        names, delimiter, first_line = _header(path, file)
        count = next(point for point in count_from() if f"x_{point}" not in names)
        layout = Layout(count)
        wanted = layout.names
        places = np.flatnonzero(np.isin(wanted, names))
        columns = [names.index(wanted[place]) for place in places]
        if missing := [name for name in wanted if name.startswith("y_") and name not in names]:
            raise TrackerError(f"{path} has no column {missing[0]}: each x column needs its y")
        if repeated := [wanted[place] for place in places if names.count(wanted[place]) > 1]:
            raise TrackerError(
                f"{path} has two columns {repeated[0]}: keep x_ and y_ for pixels, X_ and Y_ for mm"
            )
        collector, files = Collector(layout), []
        scales, file_column = layout.by_column("scale", 1.0), names.index("file") if "file" in names else None
        blank = np.full(len(wanted), np.nan)
        blank[[FRAME, TIMESTAMP, SUCCESS]] = 1, 0, 1  # for OpenFace's stills
        for line, cells in _records(path, file, delimiter, first_line, len(names)):
            row, where = blank.copy(), f"{path}, line {line}"
            row[places] = _numbers([cells[column] for column in columns], delimiter, where)
            if not row[FRAME].is_integer():
                raise TrackerError(f"{where}: the frame must be a whole number, and is {cells[columns[0]]!r}")
            if row[SUCCESS] != 1:
                row[len(HEAD) :] = np.nan  # OpenFace writes numbers for a lost face
            collector.add([row / scales])
            if file_column is not None:
                name = cells[file_column]
                files.append(name.removeprefix("'") if FORMULA.match(name) else name)
    return collector.arrays(None if file_column is None else files)


def _header(path: Path, file: TextIO) -> tuple[list[str], str, int]:
    """The column names, the delimiter and the header's line number. Any title above it is passed over."""
    spelling = {name.lower(): name for name in Layout(0).names}
    for number, line in zip(range(1, 21), file, strict=False):
        delimiter = max(",;\t|", key=line.count)
        cells = [cell.strip(' "\r\n') for cell in line.split(delimiter)]
        # x_0 and X_0 differ only in case, so those keep theirs.
        names = [spelling.get(cell.lower(), cell) for cell in cells]
        if all(name in names for name in REQUIRED):
            return names, delimiter, number
        if all(name in names for name in OPENFACE_STILLS) and "frame" not in names:
            return ["face_id" if name == "face" else name for name in names], delimiter, number
    raise TrackerError(f"{path} is not a recording: it needs a header that names {', '.join(REQUIRED)}")


def _records(
    path: Path, file: TextIO, delimiter: str, above: int, width: int
) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True)
    short = None
    try:
        for cells in reader:
            if not any(map(str.strip, cells)):
                continue
            line = above + reader.line_num
            if short or any(cells[width:]):
                raise TrackerError(
                    f"{path}, line {short or line}: the row does not have the header's {width} cells"
                )
            if len(cells) < width:
                short = line  # fine for the last row alone, which a crash or a partial copy can tear
                continue
            yield line, cells
    except csv.Error as error:
        raise TrackerError(f"{path}, line {above + reader.line_num}: {error}") from error


def _numbers(cells: list[str], delimiter: str, where: str) -> Array:
    if delimiter != ",":
        cells = [cell.replace(",", ".") for cell in cells]
    try:
        return np.array(["nan" if cell.strip() in MISSING else cell for cell in cells], np.float64)
    except ValueError as error:
        raise TrackerError(f"{where}: {error}; write a plain number, or leave the cell empty") from error
