"""The error of a machine that cannot draw. It stands apart so that catching it imports no OpenGL."""

from tracker.errors import TrackerError

NO_OPENGL = "OpenGL 3.3 is not available: install your graphics driver or Mesa, or use the software warper"


class NoDisplayError(TrackerError):
    """No window can be opened here."""
