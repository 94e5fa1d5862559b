"""Where tracked faces go: recordings, chosen by extension, and network streams."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, Self

from tracker.errors import TrackerError
from tracker.files import check_writable
from tracker.io.recordings import WRITERS
from tracker.io.recordings.lines import STDOUT
from tracker.io.settings import DATA_FORMATS, VIDEO_CODECS, Destination
from tracker.io.sources.source import DEFAULT_FPS
from tracker.io.video import OverlayWriter
from tracker.jobs.signals import deferred_interrupts

if TYPE_CHECKING:
    from tracker.arrays import Array
    from tracker.face.face import Face
    from tracker.model.model import Model

SUFFIXES = [f".{name}" for name in (*DATA_FORMATS, *VIDEO_CODECS)]


class Sink(Protocol):
    def write(self, number: int, seconds: float, faces: Sequence[Face], image: Array) -> None:
        """Take frame `number`, which counts from 0. The image must not change afterwards."""

    def close(self) -> None: ...


def check_outputs(outputs: Iterable[Path | str], *, force: bool, source: str | Path | None = None) -> None:
    """Refuse, before any is opened, outputs that are of no known format or would destroy something."""
    seen: set[Path] = set()
    for path in map(Path, outputs):
        if path.resolve() in seen:
            raise TrackerError(f"{path} is named twice: name each output once")
        seen.add(path.resolve())
        if path == STDOUT:
            continue
        if not path.is_dir() and path.suffix.lower() not in SUFFIXES:
            raise TrackerError(f"{path} names no known format: end it in one of {' '.join(SUFFIXES)}")
        if source and path.exists() and Path(source).exists() and path.samefile(source):
            raise TrackerError(f"{path} is the source: name another output")
        check_writable(path, force=force)


class Sinks:
    """Every output of one run, as one sink. `-` is JSON Lines on standard output."""

    def __init__(
        self,
        model: Model,
        outputs: Sequence[Path | str] = (),
        destinations: Sequence[Destination] = (),
        *,
        fps: float = DEFAULT_FPS,
        force: bool = False,
        source: str | Path | None = None,
    ) -> None:
        check_outputs(outputs, force=force, source=source)
        self._sinks: list[Sink] = []
        with ExitStack() as self._open:
            for destination in destinations:
                from tracker.io.streams import Sender

                self._add(Sender(destination, model))
            for path in map(Path, outputs):
                suffix = ".jsonl" if path == STDOUT else path.suffix.lower()
                if suffix not in WRITERS:
                    self._add(OverlayWriter(path, model, fps))
                else:
                    self._add(WRITERS[suffix](path, model.scheme.count))
            self._open = self._open.pop_all()

    def _add(self, sink: Sink) -> None:
        self._sinks.append(sink)
        self._open.callback(sink.close)

    def write(self, number: int, seconds: float, faces: Sequence[Face], image: Array) -> None:
        for sink in self._sinks:
            sink.write(number, seconds, faces, image)

    def close(self) -> None:
        """Close them all, even if one fails or Ctrl-C is pressed again."""
        with deferred_interrupts():
            self._open.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
