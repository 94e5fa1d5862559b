"""Import this first in a test module that imports a window: it skips the module where none could load."""

import pytest

from tracker.gl.unavailable import NoDisplayError

try:
    import tracker.ui.window  # noqa: F401
except NoDisplayError as error:
    pytest.skip(f"needs the OpenGL and GLFW libraries: {error}", allow_module_level=True)
