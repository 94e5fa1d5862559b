"""Writing files without losing what was there."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tracker.errors import TrackerError


def check_writable(path: Path, *, force: bool) -> None:
    """Refuse, before any work is done, an output that is in the way or has nowhere to go."""
    if path.is_dir():
        raise TrackerError(f"{path} is a folder: name a file")
    if path.exists() and not force:
        raise TrackerError(f"{path} already exists: choose another name, or pass --force to replace it")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise TrackerError(f"cannot make the folder {path.parent}: {error.strerror}") from error
    if not os.access(path.parent, os.W_OK):
        raise TrackerError(f"cannot write in {path.parent}: choose another folder")


@contextmanager
def atomic(path: Path, *, force: bool) -> Iterator[Path]:
    """Yield a temporary path with the same extension, and move it to `path` if the block succeeds."""
    check_writable(path, force=force)
    partial = path.with_name(f".{path.stem}.{os.getpid()}.partial{path.suffix}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
