"""A label table: one NPZ file of many examples, with masks, people and extra targets."""

import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from tracker.arrays import Array
from tracker.data.annotations.header import read_header
from tracker.data.annotations.read import Problem
from tracker.data.example import Example
from tracker.errors import TrackerError
from tracker.geometry import radius

MAX_BYTES = 2**32


class _Row(Mapping[str, Array]):
    """One example's targets. A dict of views for each would take more memory than the table."""

    def __init__(self, columns: Mapping[str, Array], row: int) -> None:
        self._columns, self._row = columns, row

    def __getitem__(self, name: str) -> Array:
        return self._columns[name][self._row]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)


def is_table(path: Path) -> bool:
    return path.suffix.lower() == ".npz" and not path.is_dir()


def _columns(path: Path) -> dict[str, Array]:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            assert archive.zip is not None
            if sum(member.file_size for member in archive.zip.infolist()) <= MAX_BYTES:
                return dict(archive)
    except OSError as error:
        raise TrackerError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, EOFError, zipfile.BadZipFile):
        raise TrackerError(f"{path} is damaged, or is not a label table of plain arrays") from None
    raise TrackerError(f"{path} is over the limit of {MAX_BYTES >> 30} GiB: split it")


def read_table(path: Path) -> tuple[list[Example], list[Problem]]:
    columns = _columns(path)
    images, points = columns.pop("images", np.empty(0)), columns.pop("points", np.empty(0))
    if images.dtype.kind != "U" or points.dtype.kind not in "iuf" or points.shape[::2] != (*images.shape, 2):
        raise TrackerError(f"{path} is not a label table: it needs `images` (P,) and `points` (P, N, 2)")
    sizes = {"known": points.shape[:2], "visibility": points.shape[:2], "person": images.shape}
    for name, column in columns.items():
        if column.shape != sizes.get(name, (len(points), *column.shape[1:])):
            raise TrackerError(f"{path}: `{name}` has the shape {column.shape}, and `points` {points.shape}")
    points = points.astype(np.float32)
    known = columns.pop("known", np.ones(points.shape[:2])).astype(bool)
    people = columns.pop("person", images).astype(str).tolist()
    with np.errstate(invalid="ignore"):
        usable = (radius(points) > 0) & (known.sum(1) >= 3)

    examples, problems = [], []
    for row, name in enumerate(images.tolist()):
        image, label = path.parent / name, f"{path.name}, row {row}"
        try:
            if not usable[row]:
                raise TrackerError("needs finite points that lie apart, of which at least 3 are `known`")
            size = read_header(image).size
            examples.append(
                Example(image, points[row], label, size, known[row], people[row], _Row(columns, row))
            )
        except TrackerError as error:
            problems.append(Problem(label, str(error)))
    return examples, problems
