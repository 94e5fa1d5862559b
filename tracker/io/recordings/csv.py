"""CSV with OpenFace 2's names and units."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import count as count_from
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import numpy as np
import orjson

from tracker.arrays import Array
from tracker.errors import TrackerError
from tracker.io.recordings.lines import open_lines
from tracker.io.recordings.table import EXPRESSION, HEAD, as_arrays, blank_row, column_names, frame_rows

if TYPE_CHECKING:
    from tracker.face.face import Face

FORMULA = re.compile(r"'*[=+\-@\t\r]")
MISSING = frozenset({"", "NA", "N/A", "n/a", "#N/A"})
REQUIRED = ("frame", "timestamp", "success", "x_0", "y_0")


class CsvWriter:
    def __init__(self, path: Path, count: int, *, stills: bool = False) -> None:
        self._blank = blank_row(count)
        decimals = [2] * 3 + [5] * 3 + [3] * 2 * count + [2] * 3 * count + [4] * len(EXPRESSION)
        self._scale = 10.0 ** np.array(decimals)
        self._lines = open_lines(path)
        self._lines.write(",".join(column_names(count) + ["file"] * stills).encode() + b"\n")

    def write(
        self, number: int, seconds: float, faces: Sequence[Face], image: Array, file: str | None = None
    ) -> None:
        end = b"\n" if file is None else b",%b\n" % _quote(file)
        rows = frame_rows(self._blank, number, seconds, faces)
        self._lines.write(b"".join([self._format(row) + end for row in rows]))

    def _format(self, row: Array) -> bytes:
        head = b"%d,%d,%.6f,%.4f,%d," % tuple(row[: len(HEAD)].tolist())
        if not row[4]:
            return head + b"," * (len(self._scale) - 1)
        # A JSON list of numbers is a CSV row in brackets, and orjson writes one ten times as fast as Python.
        rounded = np.rint(row[len(HEAD) :] * self._scale) / self._scale
        cells = orjson.dumps(rounded, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1]
        if b"n" in cells:
            cells = cells.replace(b"null", b"")
        return head + cells.removesuffix(b".0")  # `blink` is last, and is 0 or 1

    def close(self) -> None:
        self._lines.close()


def _quote(text: str) -> bytes:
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
        wanted = column_names(count)
        places = [place for place, name in enumerate(wanted) if name in names]
        columns = [names.index(wanted[place]) for place in places]
        if missing := [name for name in wanted if name.startswith("y_") and name not in names]:
            raise TrackerError(f"{path} has no column {missing[0]}: each x column needs its y")
        if repeated := [wanted[place] for place in places if names.count(wanted[place]) > 1]:
            raise TrackerError(
                f"{path} has two columns {repeated[0]}: keep x_ and y_ for pixels, X_ and Y_ for mm"
            )
        rows, files = [], []
        for line, cells in _records(path, file, delimiter, first_line, len(names)):
            rows.append(_numbers([cells[column] for column in columns], delimiter, f"{path}, line {line}"))
            if "file" in names:
                name = cells[names.index("file")]
                files.append(name.removeprefix("'") if FORMULA.match(name) else name)
    table = np.full((len(rows), len(wanted)), np.nan)
    table[:, places] = np.array(rows).reshape(-1, len(places))
    table[table[:, 4] != 1, len(HEAD) :] = np.nan  # OpenFace writes numbers for a lost face
    return as_arrays(table, files if "file" in names else None)


def _header(path: Path, file: TextIO) -> tuple[list[str], str, int]:
    """The column names, the delimiter and the header's line number. Any title above it is passed over."""
    spelling = {name.lower(): name for name in column_names(0)}
    for number, line in zip(range(1, 21), file, strict=False):
        delimiter = max(",;\t|", key=line.count)
        cells = [cell.strip(' "\r\n') for cell in line.split(delimiter)]
        # x_0 and X_0 differ only in case, so those keep theirs.
        names = [spelling.get(cell.lower(), cell) for cell in cells]
        if all(name in names for name in REQUIRED):
            return names, delimiter, number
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
        row = np.array(["nan" if cell.strip() in MISSING else cell for cell in cells], np.float64)
    except ValueError as error:
        raise TrackerError(f"{where}: {error}; write a plain number, or leave the cell empty") from error
    if not row[0].is_integer():
        raise TrackerError(f"{where}: the frame must be a whole number, and is {cells[0]!r}")
    return row
