"""Recordings in CSV, JSON Lines and NPZ. docs/recordings.md describes each field."""

from collections.abc import Callable
from pathlib import Path

from tracker.errors import TrackerError
from tracker.io.recordings.csv import CsvWriter, read_csv
from tracker.io.recordings.jsonl import JsonlWriter, read_jsonl
from tracker.io.recordings.npz import NpzWriter, read_npz
from tracker.io.recordings.recording import Recording
from tracker.io.recordings.table import Writer

__all__ = ["READERS", "WRITERS", "Recording", "read_recording"]

WRITERS: dict[str, Callable[..., Writer]] = {".csv": CsvWriter, ".jsonl": JsonlWriter, ".npz": NpzWriter}
READERS = {".csv": read_csv, ".jsonl": read_jsonl, ".npz": read_npz}


def read_recording(path: Path | str) -> Recording:
    """Load a recording in any of the three formats, finished or not."""
    path = Path(path)
    if not (reader := READERS.get(path.suffix.lower())):
        raise TrackerError(f"{path} is not a recording: name a file that ends in {', '.join(READERS)}")
    try:
        return Recording(reader(path))
    except OSError as error:
        raise TrackerError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise TrackerError(f"{path} is not UTF-8 text: save it as UTF-8") from error
