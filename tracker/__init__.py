"""A real-time face tracker built on Active Appearance and Active Shape Models.

Points are x, y in pixels, and the top-left pixel's centre is (0, 0). Left and right are the subject's.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tracker.errors import TrackerError
    from tracker.io.recordings import read_recording
    from tracker.model.file import load_model, save_model
    from tracker.track.face import Face
    from tracker.track.tracker import Tracker

# Lazy, so that `tracker --help` imports neither numba nor OpenCV.
_HOMES = {
    "Face": "tracker.track.face",
    "Tracker": "tracker.track.tracker",
    "TrackerError": "tracker.errors",
    "load_model": "tracker.model.file",
    "read_recording": "tracker.io.recordings",
    "save_model": "tracker.model.file",
}
__all__ = ["Face", "Tracker", "TrackerError", "load_model", "read_recording", "save_model"]


def __getattr__(name: str) -> Any:
    if name == "train":
        return import_module("tracker.train")
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    raise AttributeError(f"module 'tracker' has no attribute {name!r}")
