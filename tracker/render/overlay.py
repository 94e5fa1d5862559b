"""A face's mesh, contours or points, its pose axes and its gaze, over the video."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from tracker.arrays import Array, Points
from tracker.face.face import Face
from tracker.geometry import as_complex, radius
from tracker.model import ibug
from tracker.model.face_mesh import bundled_mesh
from tracker.model.model import Model
from tracker.render import palette
from tracker.render.painter import ImagePainter, Painter
from tracker.render.palette import Colour, faded

MODES = ("mesh", "contours", "points")
SURFACE = "surface"
"""One more mode, where the model has a 3D mesh."""
_HIDDEN = 0.3
_SHUT = 0.25  # the openness below which a pupil is not drawn
_RAY = 1.5  # radii
_NOSE_TIP, _EYES = 30, slice(36, 48)

Placing = Callable[[Points], Points]
"""From a frame's pixels to a painter's."""


def colour_of(face: Face) -> Colour:
    return palette.IDENTITIES[face.id % len(palette.IDENTITIES)]


def draw_gaze(painter: Painter, face: Face, place: Placing) -> None:
    """The pupil of each eye that is open and in view, and a ray from it along the gaze."""
    if face.pupils is None:
        return
    shown = np.ones(2, bool)
    if face.expression:
        shown &= np.array([face.expression.eye_right, face.expression.eye_left]) > _SHUT
    if face.visibility is not None and len(face.visibility) >= _EYES.stop:
        shown &= face.visibility[_EYES].reshape(2, -1).mean(1) > 0.5
    pupils, weight = face.pupils[shown], _weight(place(face.points))
    if face.gaze:
        ends = pupils + _RAY * radius(face.points) * face.gaze.direction[:2]  # no perspective, as the axes
        rays = np.stack([place(pupils), place(ends)], axis=1)
        painter.lines(rays, 4 * weight, palette.SHADOW)
        painter.lines(rays, 2 * weight, palette.GAZE)
    painter.dots(place(pupils), 2.6 * weight, palette.GAZE)


def _draw_surface(painter: Painter, face: Face, mesh: Array, place: Placing) -> None:
    """The edges of the triangles that face the camera."""
    pixels, triangles = face.project(mesh), bundled_mesh().triangles
    assert pixels is not None
    a, b, c = as_complex(pixels)[triangles.T]
    sides = triangles[((b - a).conj() * (c - a)).imag < 0][:, [[0, 1], [1, 2], [2, 0]]].reshape(-1, 2)
    low, high = np.sort(sides).T
    once = np.column_stack(np.divmod(np.unique(low * len(mesh) + high), len(mesh)))
    painter.lines(place(pixels)[once], 0.9 * _weight(place(face.points)), faded(colour_of(face), 0.55))


def _weight(points: Points) -> float:
    """Lines thin with the face, so that a small one is not buried."""
    return float(np.clip(radius(points) / 90, 0.55, 1.15))


class Overlay:
    """Draws one model's shapes. Those with another point count, from a recording, are drawn as points."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._count, self._contours = model.scheme.count, model.scheme.edges
        self.modes = (*MODES, SURFACE) if ibug.is_ibug(model.scheme) else MODES

    @cached_property
    def _mesh(self) -> Array:
        triangles = self._model.appearance.frame.triangles
        sides = triangles[triangles.max(1) < self._count][:, [[0, 1], [1, 2], [2, 0]]]
        return np.unique(np.sort(sides.reshape(-1, 2)), axis=0)

    @cached_property
    def _tip(self) -> Array | slice:
        if ibug.is_ibug(self._model.scheme):
            return np.array([_NOSE_TIP])
        shape3d = self._model.shape3d
        return shape3d.mean[:, 2].argmin(0, keepdims=True) if shape3d else slice(None)

    def draw(self, painter: Painter, faces: Sequence[Face], mode: str, place: Placing = np.asarray) -> None:
        """Each face's shape and gaze, and its id if there are several."""
        for face in faces:
            points = place(face.points)
            if mode == SURFACE and (mesh := face.mesh) is not None:
                _draw_surface(painter, face, mesh, place)
            else:
                self.draw_shape(painter, points, mode, colour_of(face), face.visibility)
            draw_gaze(painter, face, place)
            if len(faces) > 1:
                x, y = points[:, 0].mean(), points[:, 1].max() + 16
                painter.dots(np.array([x, y]), 11, palette.PANEL)
                painter.text(str(face.id), x + 0.5, y, 12, colour_of(face), align=0.5)

    def over(self, image: Array, faces: Sequence[Face]) -> Array:
        """A BGR copy of `image` with the faces' contours."""
        painter = ImagePainter(image)
        self.draw(painter, faces, "contours", lambda points: points / painter.scale)
        return painter.image

    def draw_shape(
        self, painter: Painter, points: Points, mode: str, colour: Colour, visibility: Array | None = None
    ) -> None:
        """Hidden points are dimmer."""
        weight = _weight(points)
        if len(points) != self._count or (mode == "contours" and not len(self._contours)):
            mode = "points"
        hidden = np.zeros(len(points), bool) if visibility is None else visibility < 0.5

        def lines(edges: Array, width: float, colour: Colour) -> None:
            dim = hidden[edges].any(1)
            painter.lines(points[edges[dim]], width * weight, faded(colour, _HIDDEN))
            painter.lines(points[edges[~dim]], width * weight, colour)

        def dots(chosen: Array, size: float, colour: Colour) -> None:
            painter.dots(points[chosen & hidden], size * weight, faded(colour, _HIDDEN))
            painter.dots(points[chosen & ~hidden], size * weight, colour)

        every = np.ones(len(points), bool)
        if mode == "mesh":
            lines(self._mesh, 1, faded(palette.WHITE, 0.42))
        if mode != "points":
            lines(self._contours, 3.6, palette.SHADOW)
            lines(self._contours, 1.7, colour)
        if mode == "contours":
            dots(~np.isin(np.arange(len(points)), self._contours), 2.4, colour)
        elif mode == "mesh":
            dots(every, 1.8, palette.WHITE)
        else:
            dots(every, 3.6, palette.SHADOW)
            dots(every, 2.4, colour)

    def draw_axes(self, painter: Painter, face: Face, place: Placing) -> None:
        """From the model's foremost point: red to the subject's left, green up, and blue where they face."""
        if (pose := face.pose) is None:
            return
        origin = face.points[self._tip if len(face.points) == self._count else slice(None)].mean(0)
        directions = (pose.rotation * (0.8, -0.8, -1.4))[:2].T  # with no perspective, as the angles read
        ends = place(origin + radius(face.points) * np.vstack([(0, 0), directions]))
        for axis, colour in enumerate((palette.RED, palette.GREEN, palette.BLUE), 1):
            painter.lines(ends[[0, axis]], 4.5, palette.SHADOW)
            painter.lines(ends[[0, axis]], 2.5, colour)
            painter.dots(ends[axis], 3.5, colour)
