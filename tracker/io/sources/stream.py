"""Network streams, and files on a server."""

import time
from threading import Event
from urllib.parse import urlsplit

from tracker.errors import TrackerError
from tracker.io.settings import CameraSettings, Span
from tracker.io.sources.decoder import Decoder, NoVideoError
from tracker.io.sources.reconnect import reconnecting
from tracker.io.sources.source import Frames, Source
from tracker.io.sources.video import play


def open_stream(url: str, settings: CameraSettings, span: Span, *, newest: bool, grey: bool) -> Source:
    try:
        parts = urlsplit(url)
    except ValueError as error:
        raise TrackerError(f"the stream's address is not a URL: {error}") from error
    # Cameras take their password in the URL, and messages get pasted into bug reports.
    name = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
    try:
        first = Decoder(url, name, grey=grey)
    except NoVideoError as error:
        raise TrackerError(
            f"cannot open the stream {name} ({error}): check the address, and that it is sending video"
        ) from None
    if first.is_finite:  # reopening a file on a server would repeat it
        return play(first, span)

    def frames(closing: Event) -> Frames:
        def connect() -> Frames | None:
            try:
                return _timed(Decoder(url, name, grey=grey), closing)
            except NoVideoError:
                return None

        return reconnecting(name, _timed(first, closing), connect, settings.reconnect, closing)

    return Source(name, frames, fps=first.fps, live=True, newest=newest, span=span)


def _timed(decoder: Decoder, closing: Event) -> Frames:
    """Motion JPEG carries no times, and FFmpeg makes them up at 25 a second: use those of arrival."""
    if decoder.stream.codec_context.name != "mjpeg":
        return decoder.frames(closing)
    return (frame._replace(seconds=time.perf_counter()) for frame in decoder.frames(closing))
