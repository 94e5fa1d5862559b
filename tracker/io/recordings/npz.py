"""NPZ: the arrays that `read_recording` gives."""

from __future__ import annotations

import tempfile
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from tracker.arrays import Array
from tracker.errors import TrackerError
from tracker.files import atomic
from tracker.io.recordings.lines import cannot_write
from tracker.io.recordings.table import HEAD, VERSION, Layout, check_version

if TYPE_CHECKING:
    from tracker.face.face import Face

CHUNK_BYTES = 2**22


class NpzWriter:
    """Rows wait in a temporary file, so that memory stays flat however long the recording is."""

    def __init__(self, path: Path, count: int, *, stills: bool = False) -> None:
        self._path, self._layout = path, Layout(count)
        self._blank = self._layout.blank
        self._files: list[str] | None = [] if stills else None
        self._spool = tempfile.TemporaryFile(dir=path.parent)  # noqa: SIM115

    def write(
        self, number: int, seconds: float, faces: Sequence[Face], image: Array, file: str | None = None
    ) -> None:
        rows = self._layout.frame_rows(number, seconds, faces)
        try:
            self._spool.write(b"".join([row.data for row in rows]))
        except OSError as error:
            raise self._failure(error) from error
        if self._files is not None:
            self._files += [file or ""] * len(rows)

    def close(self) -> None:
        try:
            with (
                self._spool,
                atomic(self._path, force=True) as partial,
                zipfile.ZipFile(partial, "w") as archive,
            ):
                self._pack(archive)
        except OSError as error:
            raise self._failure(error) from error

    def _failure(self, error: OSError) -> TrackerError:
        return cannot_write(self._path, error, "free some space, or record CSV, which keeps its rows")

    def _pack(self, archive: zipfile.ZipFile) -> None:
        total = self._spool.tell() // self._blank.nbytes
        for name, empty in self._layout.empty().items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                header = {
                    "descr": empty.dtype.str,
                    "fortran_order": False,
                    "shape": (total, *empty.shape[1:]),
                }
                np.lib.format.write_array_header_1_0(member, header)
                self._spool.seek(0)
                while chunk := self._spool.read((CHUNK_BYTES // self._blank.nbytes + 1) * self._blank.nbytes):
                    rows = np.frombuffer(chunk).reshape(-1, len(self._blank))
                    member.write(self._layout.field(name, rows).tobytes())
        extras = {"version": np.array(VERSION)}
        if self._files is not None:
            extras["file"] = np.array(self._files, str)
        for name, array in extras.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array)


def read_npz(path: Path) -> dict[str, Array]:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            check_version(path, int(archive["version"]))
            arrays = {name: archive[name] for name in archive if name != "version"}
        count, points = arrays["points"].shape[:2]
        # A channel that is newer than the file was not measured.
        return {
            name: arrays.pop(name)
            if name in arrays or name in HEAD
            else np.full((count, *empty.shape[1:]), np.nan, empty.dtype)
            for name, empty in Layout(points).empty().items()
        } | {name: arrays[name] for name in {"file"} & arrays.keys()}
    except TrackerError:
        raise
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise TrackerError(f"{path} is damaged, or is not a recording ({error})") from error
