"""A real-time face tracker built on Active Appearance and Active Shape Models.

Points are x, y in pixels, and the top-left pixel's centre is (0, 0). Left and right are the subject's.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.2.0"
__all__ = [
    "Expression",
    "Face",
    "Model",
    "Pose",
    "Recording",
    "Tracker",
    "TrackerError",
    "load_model",
    "read_recording",
    "save_model",
    "track_video",
    "train",
]

if TYPE_CHECKING:
    from tracker.errors import TrackerError
    from tracker.face.face import Expression, Face, Pose
    from tracker.io.recordings import Recording, read_recording
    from tracker.jobs.track_video import track_video
    from tracker.model.file import load_model, save_model
    from tracker.model.model import Model
    from tracker.track.tracker import Tracker
    from tracker.training.trainer import train
else:
    # Lazy, so that `tracker --help` imports neither numba nor OpenCV.
    _HOMES = {
        "Expression": "face.face",
        "Face": "face.face",
        "Model": "model.model",
        "Pose": "face.face",
        "Recording": "io.recordings",
        "Tracker": "track.tracker",
        "TrackerError": "errors",
        "load_model": "model.file",
        "read_recording": "io.recordings",
        "save_model": "model.file",
        "track_video": "jobs.track_video",
        "train": "training.trainer",
    }

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'tracker' has no attribute {name!r}")
        return getattr(import_module(f"tracker.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
