"""Video files."""

import logging
from pathlib import Path
from threading import Event

from tracker.errors import TrackerError
from tracker.io.settings import Span
from tracker.io.sources.container import is_cut_short
from tracker.io.sources.decoder import Decoder, NoVideoError
from tracker.io.sources.source import Frames, Soundtrack, Source

log = logging.getLogger(__name__)


def open_video(path: Path, span: Span, *, grey: bool, threads: int) -> Source:
    if not path.exists():
        raise TrackerError(f"{path} does not exist: name a video, a folder, a camera number or a URL")
    if path.is_file():
        with path.open("rb") as file:
            if not file.read(1):
                raise TrackerError(f"{path} is empty: copy or record it again")
    try:
        decoder = Decoder(path, str(path), grey=grey, threads=threads)
    except NoVideoError as error:
        if path.is_file() and is_cut_short(path):
            raise TrackerError(
                f"{path} is cut short, and no frame of it can be read: copy it again"
            ) from None
        raise TrackerError(
            f"{path} is not a video, or is damaged ({error}): check that it plays, or convert it to MP4"
        ) from None
    return play(decoder, span, path if path.is_file() else None)


def play(decoder: Decoder, span: Span, path: Path | None = None) -> Source:
    """Every frame of a video that has an end. `path` is its file, if that can be read a second time."""
    name, fps, duration = decoder.name, decoder.fps, decoder.duration

    def frames(closing: Event) -> Frames:
        yield from decoder.frames(closing, span)
        if closing.is_set():
            return
        seconds = decoder.timeline.seconds
        # Alone, this is no proof of damage: the stated length can be the sound's.
        early = duration and seconds + 1 / fps < duration - 1
        failed = decoder.failure and (early or not duration)  # a server that states no size ends in an error
        if failed or (early and decoder.damaged) or (path and is_cut_short(path)):
            remedy = decoder.failure or "copy it again"
            raise TrackerError(f"{name} breaks off after {decoder.count} frames ({seconds:.2f} s): {remedy}")
        if early:
            log.warning("%s ends at %.2f s, though it states a length of %.2f s", name, seconds, duration)

    sound = Soundtrack(path, decoder.origin) if path and decoder.container.streams.audio else None
    return Source(
        name, frames, fps=fps, count=round(duration * fps) if duration else None, span=span, sound=sound
    )
