"""Stegmann's AAMExplorer: sliders for the modes, and the instance that they make."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files

import numpy as np
from imgui_bundle import imgui  # before GLFW: it fails to link to pyGLFW's Wayland build, so brings its own

from tracker.arrays import Array
from tracker.model.appearance import AppearanceModel, TextureModel
from tracker.model.model import Model
from tracker.model.shape import ShapeModel
from tracker.render import palette
from tracker.render.overlay import MODES, Overlay
from tracker.render.synthetic import feather, margin_first
from tracker.ui import widgets
from tracker.ui.canvas import Box, Canvas
from tracker.ui.view import View, around
from tracker.ui.window import Event, Window
from tracker.warp.opengl import OpenGLWarper

SIDEBAR = 330
LIMIT = 3.0  # standard deviations
BACKDROP = np.round(255 * np.array(palette.BACKGROUND[2::-1])).astype(np.uint8)
KEYS = [("M", "mesh"), ("R", "random"), ("X", "mean"), ("Q", "quit")]


class Modes:
    """One instance's parameters of each kind, in standard deviations. Setting one kind updates the others."""

    def __init__(self, appearance: AppearanceModel) -> None:
        self._appearance = appearance
        self.models: dict[str, AppearanceModel | ShapeModel | TextureModel] = {
            "Combined": appearance,
            "Shape": appearance.shape,
            "Texture": appearance.texture,
        }
        self.values = {kind: np.zeros(len(model.deviations)) for kind, model in self.models.items()}

    def set(self, kind: str, values: Array) -> None:
        self.values[kind] = values
        if kind == "Combined":
            others = dict(zip(("Shape", "Texture"), self._appearance.split(self._raw(kind)), strict=True))
        else:
            others = {"Combined": self._appearance.combine(self._raw("Shape"), self._raw("Texture"))}
        for other, raw in others.items():
            self.values[other] = raw / np.maximum(self.models[other].deviations, 1e-12)

    def instance(self) -> tuple[Array, Array]:
        return self._appearance.instance(self._raw("Shape"), self._raw("Texture"))

    def _raw(self, kind: str) -> Array:
        return self.values[kind] * self.models[kind].deviations


class Explorer:
    def __init__(self, window: Window, model: Model) -> None:
        self._window, self._appearance, self._overlay = window, model.appearance, Overlay(model)
        self._warper, self._rng = OpenGLWarper(), np.random.default_rng()
        self._extent = around(self._appearance.vertices(model.shape.mean), 0.07)
        self._mesh, self._opacity = (
            margin_first(self._appearance),
            feather(self._appearance)[:, :, None] / 255,
        )
        self._picture: tuple[Array, Array] | None = None
        self.modes, self.mode = Modes(model.appearance), ""

    def run(self) -> None:
        self._window.show(1040, 700)
        with _imgui():
            pending, before = 3, time.perf_counter()
            while self._window.is_open:
                events = self._window.events(0 if pending else 0.25)
                for event in events:
                    self._handle(event)
                # ImGui takes one input a frame, and shows the result on the next.
                if pending := 3 + len(events) if events else max(pending - 1, 0):
                    elapsed, before = time.perf_counter() - before, time.perf_counter()
                    self._draw(self._window.begin(), elapsed)
                    self._window.present()

    def _handle(self, event: Event) -> None:
        io, count = imgui.get_io(), len(self.modes.values["Combined"])
        match event.kind, event.name:
            case "move", _:
                io.add_mouse_pos_event(*event.at)
            case "press" | "release", "left" | "right":
                io.add_mouse_button_event(event.name == "right", event.kind == "press")
            case "scroll", _:
                io.add_mouse_wheel_event(0, event.amount)
            case "key", "m":
                cycle = ("", *MODES)
                self.mode = cycle[(cycle.index(self.mode) + 1) % len(cycle)]
            case "key", "r":
                self._set("Combined", self._rng.standard_normal(count).clip(-LIMIT, LIMIT))
            case "key", "x":
                self._set("Combined", np.zeros(count))
            case "key", "q" | "escape":
                self._window.close()

    def _set(self, kind: str, values: Array) -> None:
        self.modes.set(kind, values)
        self._picture = None

    def _draw(self, canvas: Canvas, elapsed: float) -> None:
        io = imgui.get_io()
        io.display_size = imgui.ImVec2(canvas.width, canvas.height)
        io.display_framebuffer_scale = imgui.ImVec2(canvas.scale, canvas.scale)
        io.delta_time = max(elapsed, 1e-4)
        imgui.backends.opengl3_new_frame()
        imgui.new_frame()
        self._sidebar(canvas)
        imgui.render()

        room = Box(0, 0, max(canvas.width - SIDEBAR, 1), canvas.height)
        size = round(room.height * canvas.scale), max(round(room.width * canvas.scale), 1)
        if self._picture is None or self._picture[0].shape[:2] != size:
            self._picture = self._synthesise(*size)
        image, points = self._picture
        canvas.image(image, room)
        if self.mode:
            self._overlay.draw_shape(canvas, (points + 0.5) / canvas.scale, self.mode, palette.ACCENT)
        widgets.key_bar(canvas, KEYS, room.width)
        imgui.backends.opengl3_render_draw_data(imgui.get_draw_data())

    def _synthesise(self, height: int, width: int) -> tuple[Array, Array]:
        """The instance as a BGR image of this size, and its points there."""
        shape, texture = self.modes.instance()
        points = View.fitting(self._extent, Box(0, 0, width, height)).to_canvas(shape)
        background = np.tile(BACKDROP, (height, width, 1))
        texture = self._opacity * np.atleast_3d(texture) + (1 - self._opacity) * BACKDROP
        vertices = self._appearance.vertices(points)
        return self._warper.synthesise(texture, self._mesh, vertices, background), points

    def _sidebar(self, canvas: Canvas) -> None:
        imgui.set_next_window_pos((canvas.width - SIDEBAR, 0))
        imgui.set_next_window_size((SIDEBAR, canvas.height))
        imgui.begin("modes", flags=imgui.WindowFlags_.no_decoration | imgui.WindowFlags_.no_move)
        imgui.begin_tab_bar("kinds")
        for kind in self.modes.models:
            if imgui.begin_tab_item(kind)[0]:
                imgui.text_disabled("In standard deviations. Right-click for 0.")
                imgui.begin_child("sliders")
                self._sliders(kind)
                imgui.end_child()
                imgui.end_tab_item()
        imgui.end_tab_bar()
        imgui.end()

    def _sliders(self, kind: str) -> None:
        values, variances = self.modes.values[kind].copy(), self.modes.models[kind].variances
        for index, share in enumerate(variances[: len(values)] / variances.sum()):
            imgui.set_next_item_width(-92)
            label = f"{index + 1:>2}   {share:.1%}"
            moved, value = imgui.slider_float(label, values[index], -LIMIT, LIMIT, "%+.2f")
            if moved or imgui.is_item_clicked(imgui.MouseButton_.right):
                values[index] = value if moved else 0
                self._set(kind, values)


@contextmanager
def _imgui() -> Iterator[None]:
    context = imgui.create_context()
    imgui.get_io().set_ini_filename("")  # leave no file in the working folder
    font = files("imgui_bundle") / "assets" / "fonts" / "Roboto" / "Roboto-Regular.ttf"
    if font.is_file():
        imgui.get_io().fonts.add_font_from_file_ttf(str(font), 15)
    look = imgui.get_style()
    look.window_border_size, look.frame_rounding, look.grab_rounding = 0, 5, 4
    look.window_padding, look.frame_padding, look.item_spacing = (
        imgui.ImVec2(*pair) for pair in ((14, 14), (10, 5), (10, 6))
    )
    colours = {
        "window_bg": (0.09, 0.10, 0.125, 1.0),
        "frame_bg tab": palette.faded(palette.KEYCAP, 0.5),
        "frame_bg_hovered frame_bg_active tab_hovered": palette.KEYCAP,
        "tab_selected": palette.faded(palette.ACCENT, 0.3),
        "slider_grab slider_grab_active": palette.faded(palette.ACCENT, 0.6),
        "text_disabled": palette.MUTED,
    }
    for names, colour in colours.items():
        for name in names.split():
            look.set_color_(imgui.Col_[name], colour)
    imgui.backends.opengl3_init("#version 330 core")
    try:
        yield
    finally:
        imgui.backends.opengl3_shutdown()
        imgui.destroy_context(context)
