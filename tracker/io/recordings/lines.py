"""A text file that only ever holds whole lines, and is never a second behind."""

import sys
import threading
from contextlib import suppress
from pathlib import Path

from tracker.errors import TrackerError

STDOUT = Path("-")
FLUSH_SECONDS = 0.25
FLUSH_LINES = 128


def cannot_write(path: Path, error: OSError, consequence: str) -> TrackerError:
    return TrackerError(f"cannot write {path}: {error.strerror}; {consequence}")


class LineFile:
    """A timer does the flushing, so that lines reach the disk even while the source stalls."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file = path.open("wb", buffering=0)
        self._lines: list[bytes] = []
        self._size = 0
        self._error: OSError | None = None
        self._lock, self._closing = threading.Lock(), threading.Event()
        self._timer = threading.Thread(target=self._flush_often, daemon=True)
        self._timer.start()

    def write(self, lines: bytes) -> None:
        with self._lock:
            self._lines.append(lines)
        if len(self._lines) >= FLUSH_LINES:
            self._flush()
        self._check()

    def close(self) -> None:
        self._closing.set()
        self._timer.join()
        self._flush()
        self._file.close()
        self._check()

    def _check(self) -> None:
        if self._error:
            raise cannot_write(self._path, self._error, "it keeps the rows written so far") from self._error

    def _flush_often(self) -> None:
        while not self._closing.wait(FLUSH_SECONDS):
            self._flush()

    def _flush(self) -> None:
        with self._lock:
            data, self._lines, written = b"".join(self._lines), [], 0
            try:
                while written < len(data) and not self._error:
                    written += self._file.write(data[written:])
            except OSError as error:
                self._error = error
                with suppress(OSError):  # a full disk takes part of a line, which would read as wrong numbers
                    self._file.truncate(self._size + data.rfind(b"\n", 0, written) + 1)
            self._size += written


class Pipe:
    """Standard output, flushed at every frame because its reader may be driving something live."""

    def write(self, lines: bytes) -> None:
        sys.stdout.buffer.write(lines)
        sys.stdout.buffer.flush()

    def close(self) -> None:
        pass


def open_lines(path: Path) -> LineFile | Pipe:
    return Pipe() if path == STDOUT else LineFile(path)
