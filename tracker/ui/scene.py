"""What the live view shows of one frame."""

from collections.abc import Sequence

from tracker.arrays import Array
from tracker.model.model import Model
from tracker.ui import hud, overlay, widgets
from tracker.ui.canvas import Box, Canvas
from tracker.ui.overlay import Shown
from tracker.ui.style import Colour
from tracker.ui.view import View, whole
from tracker.warp.warper import Warper


class Scene:
    """The video, its faces and the panels. `caption` goes under the figures."""

    def __init__(
        self, model: Model, warper: Warper, caption: str, keys: Sequence[tuple[str, str]], *, mirrored: bool
    ) -> None:
        self._count, self._caption, self._keys, self._mirrored = model.scheme.count, caption, keys, mirrored
        self._overlay, self._texture = overlay.Overlay(model), hud.TexturePanel(model.appearance, warper)
        self.speed = hud.Speed()
        self.mode, self.show_texture, self.show_pose, self.show_panels = overlay.MODES[0], False, True, True

    def next_mode(self) -> None:
        self.mode = overlay.MODES[(overlay.MODES.index(self.mode) + 1) % len(overlay.MODES)]

    def draw(
        self, canvas: Canvas, image: Array, faces: Sequence[Shown], notices: Sequence[tuple[str, Colour]] = ()
    ) -> None:
        view = View.fitting(whole(image), Box(0, 0, canvas.width, canvas.height), mirrored=self._mirrored)
        view.draw(canvas, image)
        for face in faces:
            points = view.to_canvas(face.points)
            self._overlay.draw(canvas, points, self.mode, overlay.colour_of(face))
            if self.show_pose:
                self._overlay.draw_axes(canvas, view, face)
            if len(faces) > 1:
                overlay.draw_id(canvas, points, face)

        bottom = canvas.height
        first = min(faces, key=lambda face: face.id, default=None)
        if self.show_panels:
            confidence = f"{first.confidence:.0%}" if first else "-"
            figures = [(self.speed.rate, "fps"), (self.speed.fit, "ms to fit"), (confidence, "confidence")]
            hud.draw_figures(canvas, figures, self._caption)
            if first and self.show_pose:
                hud.draw_readings(canvas, first)
            bottom = widgets.key_bar(canvas, self._keys)
        if first and self.show_texture and len(first.points) == self._count:
            self._texture.draw(canvas, image, first.points, bottom, mirrored=self._mirrored)
        widgets.notices(canvas, bottom, notices)
