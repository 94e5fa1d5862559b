"""Cameras and network streams, which are reopened when they drop out."""

import logging
import math
import sys
import time
from collections.abc import Callable
from threading import Event
from urllib.parse import urlsplit

import cv2

from tracker.arrays import Array
from tracker.errors import TrackerError
from tracker.io.settings import CameraSettings
from tracker.io.sources.files import container_time, play, stated_count, stated_fps
from tracker.io.sources.source import Images, Source

RETRY_SECONDS = 0.25
STREAM_TIMEOUT_MS = 5000
WARM_UP_READS = 5
PERMISSION = {
    "darwin": "your terminal is allowed in System Settings > Privacy & Security > Camera",
    "win32": "desktop apps are allowed in Settings > Privacy & security > Camera",
}

Connection = tuple[cv2.VideoCapture, Array]

log = logging.getLogger(__name__)


def backend_code(name: str) -> int:
    return getattr(cv2, f"CAP_{name.upper()}")


def open_camera(number: int, settings: CameraSettings) -> Source:
    name, backend = f"camera {number}", backend_code(settings.backend)
    if backend != cv2.CAP_ANY and backend not in cv2.videoio_registry.getCameraBackends():
        raise TrackerError(f"this OpenCV has no {settings.backend} backend: leave --backend out")

    def connect() -> Connection | None:
        capture = cv2.VideoCapture(number, backend)
        # Raw frames fill USB 2 at a few a second. The format must be set before the size.
        capture.set(cv2.CAP_PROP_FOURCC, int.from_bytes(b"MJPG", "little"))
        if settings.size:
            capture.set(cv2.CAP_PROP_FRAME_WIDTH, settings.size[0])
            capture.set(cv2.CAP_PROP_FRAME_HEIGHT, settings.size[1])
        if settings.fps:
            capture.set(cv2.CAP_PROP_FPS, settings.fps)
        return _first_frame(capture, WARM_UP_READS)

    if not (connection := connect()):
        permission = PERMISSION.get(sys.platform, "you are in the `video` group")
        raise TrackerError(
            f"cannot open {name}: check that `tracker cameras` lists it, "
            f"that no other program has it, and that {permission}"
        )
    log.info("%s: %s", name, _granted(*connection, settings))
    return Source(
        name,
        lambda closing: _reconnecting(name, connection, connect, settings.reconnect, closing, clock=True),
        fps=stated_fps(connection[0]),
        live=True,
        camera=True,
        newest=True,
    )


def _granted(capture: cv2.VideoCapture, image: Array, settings: CameraSettings) -> str:
    size, fps = (image.shape[1], image.shape[0]), capture.get(cv2.CAP_PROP_FPS)
    code = (int(capture.get(cv2.CAP_PROP_FOURCC)) % 2**32).to_bytes(4, "little").strip()
    parts = ["{}x{}".format(*size), f"{fps:.4g} fps" if fps > 0 else "rate not stated"]
    if settings.size and settings.size != size:
        parts[0] += " (asked for {}x{})".format(*settings.size)
    if settings.fps and abs(settings.fps - fps) > 0.1:
        parts[1] += f" (asked for {settings.fps:g})"
    if code.isalnum():
        parts.append(code.decode())
    return ", ".join([*parts, f"through {capture.getBackendName()}"])


def open_stream(url: str, settings: CameraSettings, *, newest: bool) -> Source:
    try:
        parts = urlsplit(url)
    except ValueError as error:
        raise TrackerError(f"the stream's address is not a URL: {error}") from error
    # Cameras take their password in the URL, and messages get pasted into bug reports.
    name = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"

    def connect() -> Connection | None:
        timeouts = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, STREAM_TIMEOUT_MS]
        timeouts += [cv2.CAP_PROP_READ_TIMEOUT_MSEC, STREAM_TIMEOUT_MS]
        capture = cv2.VideoCapture(url, cv2.CAP_FFMPEG, timeouts)
        capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        return _first_frame(capture, 1)

    if not (connection := connect()):
        raise TrackerError(f"cannot open the stream {name}: check the address, and that it is sending video")
    if stated_count(connection[0]):  # a file on a server has an end, and reopening would repeat it
        return play(name, *connection)
    # Motion JPEG carries no times: FFmpeg makes them up at 25 a second.
    clock = connection[0].get(cv2.CAP_PROP_FOURCC) == int.from_bytes(b"MJPG", "little")
    return Source(
        name,
        lambda closing: _reconnecting(name, connection, connect, settings.reconnect, closing, clock=clock),
        fps=stated_fps(connection[0]),
        live=True,
        newest=newest,
    )


def _first_frame(capture: cv2.VideoCapture, reads: int) -> Connection | None:
    for _ in range(reads if capture.isOpened() else 0):
        found, image = capture.read()
        if found:
            return capture, image
    capture.release()
    return None


def _reconnecting(
    name: str,
    connection: Connection | None,
    connect: Callable[[], Connection | None],
    patience: float,
    closing: Event,
    *,
    clock: bool,
) -> Images:
    """Frames timed by the `clock` as they arrive, or else by the container. A gap shows in the times."""
    began, seconds = time.perf_counter(), -math.inf
    while connection:
        (capture, image), found = connection, True
        fps, stated = stated_fps(capture), -math.inf
        resumed = 0.0 if seconds < 0 else max(time.perf_counter() - began, seconds + 1 / fps)
        offset = None
        try:
            while found:
                stated = time.perf_counter() if clock else container_time(capture, stated, fps)
                offset = resumed - stated if offset is None else offset
                seconds = max(stated + offset, seconds + 1e-5)
                yield seconds, image
                found, image = capture.read()
        finally:
            capture.release()
        log.warning("%s dropped out at %.1f s: trying for %g s to reopen it", name, seconds, patience)
        connection, deadline = None, time.perf_counter() + patience
        while not connection and time.perf_counter() < deadline:
            if closing.wait(RETRY_SECONDS):
                return
            connection = connect()
        if connection:
            log.info("%s is back", name)
    raise TrackerError(f"{name} dropped out at {seconds:.1f} s and did not come back: check its connection")
