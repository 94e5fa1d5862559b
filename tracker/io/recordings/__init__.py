"""Recordings in CSV, JSON Lines and NPZ. docs/recordings.md describes each field."""

from collections.abc import Callable
from pathlib import Path

from tracker.arrays import Array
from tracker.errors import TrackerError
from tracker.io.recordings.csv import CsvWriter, read_csv
from tracker.io.recordings.jsonl import JsonlWriter, read_jsonl
from tracker.io.recordings.npz import NpzWriter, read_npz
from tracker.io.recordings.table import Writer

WRITERS: dict[str, Callable[..., Writer]] = {".csv": CsvWriter, ".jsonl": JsonlWriter, ".npz": NpzWriter}
READERS = {".csv": read_csv, ".jsonl": read_jsonl, ".npz": read_npz}


def read_recording(path: Path | str) -> dict[str, Array]:
    """Load a recording as arrays with R rows: one for each face in each frame, or for a frame with none.

    `frame` (from 1), `face_id`, `timestamp`, `confidence` and `success` are (R,). `points` is (R, N, 2) in
    pixels, `points3d` (R, N, 3) and `position` (R, 3) in mm. `yaw`, `pitch` and `roll` are (R,) in degrees,
    and each field of `Expression` is (R,). What was not measured is NaN. Fits of stills also have `file`.
    """
    path = Path(path)
    if not (reader := READERS.get(path.suffix.lower())):
        raise TrackerError(f"{path} is not a recording: name a file that ends in {', '.join(READERS)}")
    try:
        return reader(path)
    except OSError as error:
        raise TrackerError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise TrackerError(f"{path} is not UTF-8 text: save it as UTF-8") from error
