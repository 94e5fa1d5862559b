"""Choices and limits of input and output. Nothing heavy is imported, so that `--help` can use them."""

import math
import os
from typing import NamedTuple

from tracker.limits import MAX_PIXELS

BACKENDS = ("any", "v4l2", "msmf", "dshow", "avfoundation", "gstreamer")
DATA_FORMATS = ("csv", "jsonl", "npz")
VIDEO_FORMATS = ("mp4", "mov", "mkv", "avi")
PICTURE_FORMATS = ("jpg", "jpeg", "png")
MESH_FORMAT = "obj"
PORTS = {
    "opentrack": 4242,
    "faceosc": 8338,
    "vmc": 39539,
    "perfectsync": 39539,
    "ifacialmocap": 49983,
    "livelink": 11111,
}
_ROUNDING = 1e-6


class CameraSettings(NamedTuple):
    """What to ask a camera for, and for how many seconds to try reopening one that drops out."""

    size: tuple[int, int] | None = None
    fps: float | None = None
    backend: str = "any"
    reconnect: float = 30.0


class Span(NamedTuple):
    """A part of a source, in its own seconds. A frame at `start` is in it, and one at `end` is not."""

    start: float = 0.0
    end: float = math.inf

    def has_begun(self, seconds: float) -> bool:
        return seconds >= self.start - _ROUNDING

    def is_over(self, seconds: float) -> bool:
        return seconds >= self.end - _ROUNDING


WHOLE = Span()


class Destination(NamedTuple):
    """Where to send one of the protocols in `PORTS`."""

    protocol: str
    host: str
    port: int


def configure_opencv() -> None:
    """Set what OpenCV reads from the environment, some of it only as it loads. The user's values win."""
    for name, value in {
        "OPENCV_VIDEOIO_MSMF_ENABLE_HW_TRANSFORMS": 0,  # else a Windows camera takes 20 s to open
        "OPENCV_LOG_LEVEL": "SILENT",
        "OPENCV_IO_MAX_IMAGE_PIXELS": MAX_PIXELS,
    }.items():
        os.environ.setdefault(name, str(value))


def describe_error(error: BaseException) -> str:
    """The message, without Python's error numbers."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)
