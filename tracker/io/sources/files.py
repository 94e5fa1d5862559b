"""Videos, and folders of frames."""

import logging
import math
import os
import time
from pathlib import Path
from threading import Event
from typing import Any

import cv2

from tracker.arrays import Array
from tracker.errors import TrackerError
from tracker.io.images import IMAGE_SUFFIXES, list_files, list_images, read_image
from tracker.io.sources.container import is_cut_short
from tracker.io.sources.source import DEFAULT_FPS, Images, Source

VIDEO_SUFFIXES = frozenset(
    {".3gp", ".avi", ".flv", ".gif", ".m2ts", ".m4v", ".mjpeg", ".mjpg", ".mkv", ".mov", ".mp4"}
    | {".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".vob", ".webm", ".wmv", ".y4m"}
)
MAX_BAD_READS = 300
STALLED_SECONDS = 4  # a server that has timed out would do so again at every read
TEXT_CODEC = int.from_bytes(b"ansi", "little")  # FFmpeg would play a .txt file as a terminal

log = logging.getLogger(__name__)


def ffmpeg_name(path: Path) -> Any:
    """Absolute, or `10:30.mp4` names a protocol; and bytes, or a name that is not UTF-8 crashes OpenCV."""
    return os.fsencode(path.absolute())


def stated_fps(capture: cv2.VideoCapture) -> float:
    fps = capture.get(cv2.CAP_PROP_FPS)
    return fps if 0 < fps < 1000 else DEFAULT_FPS  # 1000 and up is a container's clock, not a rate


def stated_count(capture: cv2.VideoCapture) -> int | None:
    count = capture.get(cv2.CAP_PROP_FRAME_COUNT)
    return int(count) if 0 < count < 2**40 else None


def container_time(capture: cv2.VideoCapture, previous: float, fps: float) -> float:
    """The time of the frame just read, or one step after `previous` where the container's does not rise."""
    seconds = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
    if previous == -math.inf:
        return max(seconds, 0.0)
    return seconds if seconds > previous else previous + 1 / fps


def open_video(path: Path) -> Source:
    if not path.exists():
        raise TrackerError(f"{path} does not exist: name a video, a folder, a camera number or a URL")
    if path.is_file():
        with path.open("rb") as file:
            if not file.read(1):
                raise TrackerError(f"{path} is empty: copy or record it again")
    if path.suffix.lower() in IMAGE_SUFFIXES:
        return _open_images(str(path), [path], DEFAULT_FPS)
    cut_short = path.is_file() and is_cut_short(path)
    capture = cv2.VideoCapture(ffmpeg_name(path), cv2.CAP_FFMPEG)
    capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
    found, first = capture.read()
    if not found or capture.get(cv2.CAP_PROP_FOURCC) == TEXT_CODEC:
        capture.release()
        if cut_short:
            raise TrackerError(f"{path} is cut short, and no frame of it can be read: copy it again")
        raise TrackerError(f"{path} is not a video, or is damaged: check that it plays, or convert it to MP4")
    return play(str(path), capture, first, cut_short=cut_short)


def play(name: str, capture: cv2.VideoCapture, first: Array, *, cut_short: bool = False) -> Source:
    """Every frame of an open video, from which `first` has just been read."""
    fps, count = stated_fps(capture), stated_count(capture)
    duration = count / capture.get(cv2.CAP_PROP_FPS) if count and capture.get(cv2.CAP_PROP_FPS) else 0

    def images(_: Event) -> Images:
        found, image, seconds, frames, failures = True, first, -math.inf, 0, 0
        damaged = False
        try:
            # A read fails at a damaged packet as it does at the end, and the next may succeed.
            while failures < MAX_BAD_READS:
                if found:
                    if failures and not damaged:
                        damaged = True
                        log.warning("%s is damaged after %.2f s: some frames are missing", name, seconds)
                    seconds, frames, failures = container_time(capture, seconds, fps), frames + 1, 0
                    yield seconds, image
                else:
                    failures += 1
                began = time.perf_counter()
                found, image = capture.read()
                if not found and time.perf_counter() - began > STALLED_SECONDS:
                    break
        finally:
            capture.release()
        # Alone, this is no proof of damage: the stated length can be the sound's.
        early = count and frames < count and seconds + 1 / fps < duration - 1
        if cut_short or (early and damaged):
            raise TrackerError(f"{name} breaks off after {frames} frames ({seconds:.2f} s): copy it again")
        if early:
            log.warning(
                "%s breaks off at %.2f s, though it states a length of %.2f s", name, seconds, duration
            )

    return Source(name, images, fps=fps, count=count)


def open_folder(folder: Path, fps: float | None) -> Source:
    if not (paths := list_images(folder)):
        if list_files(folder, VIDEO_SUFFIXES):
            raise TrackerError(
                f"{folder} holds videos, not frames: name one, or run `tracker record FOLDER -o FOLDER`"
            )
        raise TrackerError(f"{folder} holds no images: name a video, or a folder of frames")
    return _open_images(str(folder), paths, fps or DEFAULT_FPS)


def _open_images(name: str, paths: list[Path], fps: float) -> Source:
    first = read_image(paths[0])

    def images(_: Event) -> Images:
        for number, path in enumerate(paths):
            yield number / fps, read_image(path) if number else first

    return Source(name, images, fps=fps, count=len(paths))
