"""Frames from a camera, a video, a stream or a folder of images."""

import re
from pathlib import Path

from tracker.io.settings import CameraSettings, configure_opencv
from tracker.io.sources.camera import open_camera, open_stream
from tracker.io.sources.files import open_folder, open_video
from tracker.io.sources.source import Frame, Source

__all__ = ["Frame", "Source", "is_file", "open_source"]

CAMERA = re.compile(r"(?:/dev/video)?([0-9]{1,4})")
URL = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]+://.*")


def is_file(source: str | int | Path) -> bool:
    """Whether `source` names a file or folder, and not a camera or stream."""
    return isinstance(source, Path) or not (CAMERA.fullmatch(str(source)) or URL.fullmatch(str(source)))


def open_source(
    source: str | int | Path, settings: CameraSettings | None = None, *, newest: bool = True
) -> Source:
    """Open a camera number, a stream's URL, a video or a folder of frames. Call this on the main thread.

    A file never drops a frame, and a camera always gives its newest. A stream does so if `newest`.
    """
    configure_opencv()
    settings = settings or CameraSettings()
    if is_file(source):
        path = Path(str(source))
        return open_folder(path, settings.fps) if path.is_dir() else open_video(path)
    if camera := CAMERA.fullmatch(str(source)):
        return open_camera(int(camera[1]), settings)
    return open_stream(str(source), settings, newest=newest)
