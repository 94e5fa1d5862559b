"""What the live view shows of one frame."""

from collections.abc import Sequence

from tracker.arrays import Array
from tracker.face.face import Face
from tracker.model.model import Model
from tracker.render import overlay
from tracker.render.palette import Colour
from tracker.ui import hud, widgets
from tracker.ui.canvas import Box, Canvas
from tracker.ui.head import HeadPanel
from tracker.ui.view import View, whole
from tracker.warp.warper import Warper


class Scene:
    """The video, its faces and the panels. `caption` goes under the figures."""

    def __init__(
        self, model: Model, warper: Warper, caption: str, keys: Sequence[tuple[str, str]], *, mirrored: bool
    ) -> None:
        self._count, self._caption, self._keys, self._mirrored = model.scheme.count, caption, keys, mirrored
        self._overlay, self._texture = overlay.Overlay(model), hud.TexturePanel(model.appearance, warper)
        self._head = HeadPanel()
        self.speed = hud.Speed()
        self.mode, self.show_texture = overlay.MODES[0], False
        self.show_pose = self.show_head = self.show_panels = True

    def next_mode(self) -> None:
        modes = self._overlay.modes
        self.mode = modes[(modes.index(self.mode) + 1) % len(modes)]

    def draw(
        self, canvas: Canvas, image: Array, faces: Sequence[Face], notices: Sequence[tuple[str, Colour]] = ()
    ) -> None:
        view = View.fitting(whole(image), Box(0, 0, canvas.width, canvas.height), mirrored=self._mirrored)
        view.draw(canvas, image)
        self._overlay.draw(canvas, faces, self.mode, view.to_canvas)
        for face in faces if self.show_pose else ():
            self._overlay.draw_axes(canvas, face, view.to_canvas)

        bottom = canvas.height
        first = min(faces, key=lambda face: face.id, default=None)
        if self.show_panels:
            confidence = f"{first.confidence:.0%}" if first else "-"
            figures = [(self.speed.rate, "fps"), (self.speed.fit, "ms to fit"), (confidence, "confidence")]
            hud.draw_figures(canvas, figures, self._caption)
            if first and self.show_pose:
                below = hud.draw_readings(canvas, first)
                if first.blendshapes:
                    hud.draw_blendshapes(canvas, first, below + widgets.GAP)
            if first and self.show_head:
                top = hud.FIGURES.y + hud.FIGURES.height + widgets.GAP
                side = min(hud.FIGURES.width, 0.3 * canvas.height, 0.25 * canvas.width)
                self._head.draw(canvas, first, Box(hud.FIGURES.x, top, side, side), mirrored=self._mirrored)
            bottom = widgets.key_bar(canvas, self._keys)
        if first and self.show_texture and len(first.points) == self._count:
            self._texture.draw(canvas, image, first.points, bottom, mirrored=self._mirrored)
        widgets.notices(canvas, bottom, notices)
