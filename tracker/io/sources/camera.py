"""Cameras, through OpenCV."""

import logging
import sys
import time
from itertools import count
from threading import Event

import cv2

from tracker.arrays import Array
from tracker.errors import TrackerError
from tracker.io.settings import CameraSettings, Span
from tracker.io.sources.devices import Device, backend_code
from tracker.io.sources.reconnect import reconnecting
from tracker.io.sources.source import DEFAULT_FPS, Frame, Frames, Source

WARM_UP_READS = 5
RATE_SECONDS = 3.0
SLOW_SHARE = 0.7
"""A camera that delivers less than this share of its stated rate, over RATE_SECONDS, is reported."""
PERMISSION = {
    "darwin": "your terminal is allowed in System Settings > Privacy & Security > Camera",
    "win32": "desktop apps are allowed in Settings > Privacy & security > Camera "
    "(a virtual camera may need --backend dshow)",
}

Connection = tuple[cv2.VideoCapture, Array]

log = logging.getLogger(__name__)


def open_camera(number: int, settings: CameraSettings, span: Span) -> Source:
    name, backend = f"camera {number}", backend_code(settings.backend)
    if settings.backend != "any" and backend not in cv2.videoio_registry.getCameraBackends():
        raise TrackerError(f"this OpenCV has no {settings.backend} backend: leave --backend out")
    device = Device(number, backend)
    if not (first := _connect(number, backend, settings)):
        permission = PERMISSION.get(sys.platform, "you are in the `video` group")
        raise TrackerError(
            f"cannot open {name}: check that `tracker cameras` lists it, "
            f"that no other program has it, and that {permission}"
        )
    log.info("%s: %s", name, _granted(*first, settings))
    fps = _stated_fps(first[0])

    def connect() -> Frames | None:
        present = device.number()
        connection = None if present is None else _connect(present, backend, settings)
        return _frames(name, *connection) if connection else None

    def frames(closing: Event) -> Frames:
        return reconnecting(name, _frames(name, *first), connect, settings.reconnect, closing)

    return Source(name, frames, fps=fps or DEFAULT_FPS, live=True, camera=True, newest=True, span=span)


def _connect(number: int, backend: int, settings: CameraSettings) -> Connection | None:
    capture = cv2.VideoCapture(number, backend)
    # Raw frames fill USB 2 at a few a second. The format must be set before the size.
    capture.set(cv2.CAP_PROP_FOURCC, int.from_bytes(b"MJPG", "little"))
    if settings.size:
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, settings.size[0])
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, settings.size[1])
    if settings.fps:
        capture.set(cv2.CAP_PROP_FPS, settings.fps)
    for _ in range(WARM_UP_READS if capture.isOpened() else 0):
        found, image = capture.read()
        if found:
            return capture, image
    capture.release()
    return None


def _stated_fps(capture: cv2.VideoCapture) -> float | None:
    fps = capture.get(cv2.CAP_PROP_FPS)
    return fps if 0 < fps < 1000 else None


def _frames(name: str, capture: cv2.VideoCapture, image: Array) -> Frames:
    """Timed as they arrive, until a read fails."""
    expected = _stated_fps(capture)
    since, counted = time.perf_counter(), 0
    try:
        for number in count():
            now = time.perf_counter()
            if expected and now - since > RATE_SECONDS:
                if (rate := (number - counted) / (now - since)) < SLOW_SHARE * expected:
                    advice = "in dim light a camera slows down, so add light"
                    log.warning("%s gives %.0f frames a second, not %.4g: %s", name, rate, expected, advice)
                    expected = None
                since, counted = now, number
            yield Frame(number, now, image)
            found, image = capture.read()
            if not found:
                return
    finally:
        capture.release()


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
