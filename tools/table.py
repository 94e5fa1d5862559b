"""Label tables: one .npz of columns, with a row for each image. docs/training-data.md lists the fields."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tools.geometry import Array

Table = dict[str, Array]
TARGETS = {"pupils": (2, 2), "blendshapes": (52,), "pose": (3,), "eye_angles": (2,), "identity": (50,)}
"""The shapes of the optional fields, which are NaN where a source lacks them."""


def from_rows(rows: Sequence[Mapping[str, Any]]) -> Table:
    table = {name: np.full((len(rows), *shape), np.nan) for name, shape in TARGETS.items()}
    table |= {name: np.array([row[name] for row in rows]) for name in rows[0]}
    return {
        name: column.astype("f4") if column.dtype.kind == "f" else column for name, column in table.items()
    }


def read(paths: Iterable[Path]) -> Table:
    """The rows of all these tables, in order."""
    tables = []
    for path in paths:
        with np.load(path) as file:
            tables.append(dict(file))
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}


def write(path: Path, table: Mapping[str, Any]) -> None:
    """Write atomically, so that neither a reader nor a resumed run meets half a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    with partial.open("wb") as file:
        np.savez(file, **table)
    partial.replace(path)
