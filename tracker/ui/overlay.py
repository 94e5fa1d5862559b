"""A face's mesh, contours or points, and its pose axes, over the video."""

import numpy as np

from tracker.arrays import Array
from tracker.face.face import Face
from tracker.model.model import Model
from tracker.model.shape import radius
from tracker.ui import style
from tracker.ui.canvas import Canvas
from tracker.ui.replay import RecordedFace
from tracker.ui.style import Colour, faded
from tracker.ui.view import View

MODES = ("mesh", "contours", "points")

Shown = Face | RecordedFace


def colour_of(face: Shown) -> Colour:
    return style.IDENTITIES[face.id % len(style.IDENTITIES)]


class Overlay:
    """Draws one model's shapes. Those with another point count, from a recording, are drawn as points."""

    def __init__(self, model: Model) -> None:
        self._count, self._contours = model.scheme.count, model.scheme.edges
        triangles = model.appearance.frame.triangles
        sides = triangles[triangles.max(1) < self._count][:, [[0, 1], [1, 2], [2, 0]]]
        self._mesh = np.unique(np.sort(sides.reshape(-1, 2)), axis=0)
        self._tip = model.shape3d.mean[:, 2].argmin(0, keepdims=True) if model.shape3d else slice(None)

    def draw(self, canvas: Canvas, points: Array, mode: str, colour: Colour) -> None:
        """`points` are on the canvas. Lines thin with the face, so that a small one is not buried."""
        weight = float(np.clip(radius(points) / 90, 0.55, 1.15))
        if len(points) != self._count or (mode == "contours" and not len(self._contours)):
            mode = "points"
        if mode == "mesh":
            canvas.lines(points[self._mesh], weight, faded(style.WHITE, 0.42))
        if mode != "points":
            canvas.lines(points[self._contours], 3.6 * weight, style.SHADOW)
            canvas.lines(points[self._contours], 1.7 * weight, colour)
        if mode == "mesh":
            canvas.dots(points, 1.8 * weight, style.WHITE)
        elif mode == "points":
            canvas.dots(points, 3.6 * weight, style.SHADOW)
            canvas.dots(points, 2.4 * weight, colour)

    def draw_axes(self, canvas: Canvas, view: View, face: Shown) -> None:
        """From the model's foremost point: red to the subject's left, green up, and blue where they face."""
        if (pose := face.pose) is None:
            return
        origin = face.points[self._tip if len(face.points) == self._count else slice(None)].mean(0)
        directions = (pose.rotation * (0.8, -0.8, -1.4))[:2].T  # with no perspective, as the angles read
        ends = view.to_canvas(origin + radius(face.points) * np.vstack([(0, 0), directions]))
        for axis, colour in enumerate((style.RED, style.GREEN, style.BLUE), 1):
            canvas.lines(ends[[0, axis]], 4.5, style.SHADOW)
            canvas.lines(ends[[0, axis]], 2.5, colour)
            canvas.dots(ends[axis], 3.5, colour)


def draw_id(canvas: Canvas, points: Array, face: Shown) -> None:
    x, y = points[:, 0].mean(), points[:, 1].max() + 16
    canvas.dots(np.array([x, y]), 11, style.PANEL)
    canvas.text(str(face.id), x + 0.5, y, 12, colour_of(face), align=0.5)
