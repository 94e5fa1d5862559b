"""Choices and limits of input and output. Nothing heavy is imported, so that `--help` can use them."""

import os
from typing import NamedTuple

from tracker.limits import MAX_PIXELS

BACKENDS = ("any", "v4l2", "msmf", "dshow", "avfoundation", "gstreamer")
DATA_FORMATS = ("csv", "jsonl", "npz")
# OpenCV's wheels have no H.264 encoder.
VIDEO_CODECS = {"mp4": "mp4v", "mov": "mp4v", "mkv": "mp4v", "avi": "MJPG"}
PICTURE_FORMATS = ("jpg", "jpeg", "png")
PORTS = {"opentrack": 4242, "faceosc": 8338, "vmc": 39539}


class CameraSettings(NamedTuple):
    """What to ask a camera for, and for how many seconds to try reopening one that drops out."""

    size: tuple[int, int] | None = None
    fps: float | None = None
    backend: str = "any"
    reconnect: float = 30.0


class Destination(NamedTuple):
    """Where to send one of the protocols in `PORTS`."""

    protocol: str
    host: str
    port: int


def configure_opencv() -> None:
    """Set what OpenCV reads from the environment, some of it only as it loads. The user's values win."""
    for name, value in {
        "OPENCV_VIDEOIO_MSMF_ENABLE_HW_TRANSFORMS": 0,  # else a Windows camera takes 20 s to open
        "OPENCV_FFMPEG_LOGLEVEL": -8,
        "OPENCV_LOG_LEVEL": "SILENT",
        "OPENCV_IO_MAX_IMAGE_PIXELS": MAX_PIXELS,
    }.items():
        os.environ.setdefault(name, str(value))


def describe_error(error: BaseException) -> str:
    """The message, without Python's error numbers."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)
