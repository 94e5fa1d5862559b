"""The cameras that this computer has."""

import sys

from cv2_enumerate_cameras import enumerate_cameras, supported_backends

from tracker.errors import TrackerError
from tracker.io.sources.camera import backend_code

# What OpenCV opens a camera with when no backend is named. Each backend numbers cameras its own way.
USUAL_BACKEND = {"win32": "msmf", "darwin": "avfoundation", "linux": "v4l2"}


def list_cameras(backend: str = "any") -> list[tuple[int, str]]:
    """Each camera's number and name. None is opened, so none lights up."""
    code = backend_code(USUAL_BACKEND.get(sys.platform, backend) if backend == "any" else backend)
    if code not in supported_backends:
        raise TrackerError(f"the {backend} backend cannot list cameras on this system: leave --backend out")
    return sorted((camera.index, camera.name) for camera in enumerate_cameras(code))
