"""A GLFW window with its canvas, and its input as a list of events."""

from typing import Any, NamedTuple, Self

from tracker.gl.context import create_window, destroy_window, load_glfw
from tracker.ui.canvas import Canvas

glfw = load_glfw()

_KEYS = {
    glfw.KEY_SPACE: "space",
    glfw.KEY_ESCAPE: "escape",
    glfw.KEY_ENTER: "enter",
    glfw.KEY_KP_ENTER: "enter",
    glfw.KEY_LEFT: "left",
    glfw.KEY_RIGHT: "right",
}
_BUTTONS = {glfw.MOUSE_BUTTON_LEFT: "left", glfw.MOUSE_BUTTON_RIGHT: "right"}
_SMALLEST = (480, 360)


class Event(NamedTuple):
    kind: str
    """`key`, `press`, `release`, `move`, `scroll`, or `refresh` when the window needs drawing again."""
    name: str
    """The key or the mouse button."""
    at: tuple[float, float]
    """The pointer, in the canvas's points."""
    amount: float = 0.0
    shift: bool = False


class Window:
    """Use it on the main thread, as macOS demands. Its context stays current until it is closed."""

    def __init__(self, title: str) -> None:
        self._handle = create_window(*_SMALLEST, title)
        glfw.make_context_current(self._handle)
        self.canvas = Canvas()
        self._events: list[Event] = []
        self._pointer = self._presented = (0.0, 0.0)
        glfw.set_key_callback(self._handle, self._on_key)
        glfw.set_cursor_pos_callback(self._handle, self._on_move)
        glfw.set_mouse_button_callback(self._handle, self._on_button)
        glfw.set_scroll_callback(self._handle, self._on_scroll)
        glfw.set_framebuffer_size_callback(self._handle, lambda *_: self._add("refresh"))
        glfw.set_window_refresh_callback(self._handle, lambda _: self._add("refresh"))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        destroy_window(self._handle)

    def show(self, width: float, height: float) -> None:
        """Appear with this size in points, or as much of it as the screen has room for."""
        units = self._scale() / self._pixels_per_unit()
        if monitor := glfw.get_primary_monitor():
            _, _, room_x, room_y = glfw.get_monitor_workarea(monitor)
            units = min(units, 0.9 * room_x / width, 0.9 * room_y / height)
        size = max(round(width * units), _SMALLEST[0]), max(round(height * units), _SMALLEST[1])
        glfw.set_window_size(self._handle, *size)
        glfw.set_window_size_limits(self._handle, *_SMALLEST, glfw.DONT_CARE, glfw.DONT_CARE)
        glfw.show_window(self._handle)
        glfw.swap_interval(0)  # frames pace the loop; waiting for the screen as well would only add lag
        self.begin()
        self.present()

    @property
    def is_open(self) -> bool:
        return not glfw.window_should_close(self._handle)

    def close(self) -> None:
        glfw.set_window_should_close(self._handle, True)

    def events(self, wait: float = 0.0) -> list[Event]:
        """What the user has done since the last call, waiting up to `wait` seconds for something."""
        if wait > 0 and not self._events:
            glfw.wait_events_timeout(wait)
        else:
            glfw.poll_events()
        events, self._events = self._events, []
        return events

    def begin(self) -> Canvas:
        """Start a picture. Its size is the framebuffer's, which on a Retina screen is not the window's."""
        width, height = glfw.get_framebuffer_size(self._handle)
        self.canvas.begin(width, height, self._scale())
        return self.canvas

    def present(self) -> None:
        glfw.swap_buffers(self._handle)
        # Mesa resizes its buffer only on a swap, so the first picture at a new size must be drawn again.
        if self._presented != (size := (self.canvas.width, self.canvas.height)):
            self._presented = size
            self._add("refresh")

    def _scale(self) -> float:
        return glfw.get_window_content_scale(self._handle)[0] or 1.0

    def _pixels_per_unit(self) -> float:
        return glfw.get_framebuffer_size(self._handle)[0] / max(glfw.get_window_size(self._handle)[0], 1)

    def _add(self, kind: str, name: str = "", amount: float = 0.0, modifiers: int = 0) -> None:
        self._events.append(Event(kind, name, self._pointer, amount, bool(modifiers & glfw.MOD_SHIFT)))

    def _on_key(self, _: Any, key: int, scancode: int, action: int, modifiers: int) -> None:
        if action == glfw.PRESS or (action == glfw.REPEAT and key in (glfw.KEY_LEFT, glfw.KEY_RIGHT)):
            name = _KEYS.get(key) or glfw.get_key_name(key, scancode) or ""
            if not name.isascii() and glfw.KEY_A <= key <= glfw.KEY_Z:  # a layout with no Latin letters
                name = chr(key)
            self._add("key", name.lower(), modifiers=modifiers)

    def _on_move(self, _: Any, x: float, y: float) -> None:
        points = self._pixels_per_unit() / self._scale()
        self._pointer = (x * points, y * points)
        self._add("move")

    def _on_button(self, _: Any, button: int, action: int, modifiers: int) -> None:
        self._add(
            "press" if action == glfw.PRESS else "release", _BUTTONS.get(button, "middle"), 0, modifiers
        )

    def _on_scroll(self, _: Any, across: float, up: float) -> None:
        self._add("scroll", amount=up)
