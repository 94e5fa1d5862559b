"""What the steps of one search share: the image, the view of it, and the points."""

from typing import NamedTuple

import numpy as np

from tracker.arrays import Array
from tracker.compiled.jit import Box, kernel, part
from tracker.fit.roi import Image, View, as_image, look, make_view
from tracker.model.features import Roi

MIN_RADIUS = 7.0


class Shared(NamedTuple):
    points: Array
    """(N,) complex64: the current fit, as x + iy."""
    mean: Array
    region: View


@part
def pose(points: Array, mean: Array) -> tuple[np.complex64, np.complex64]:
    """`turn` and `centre`, where `turn * mean + centre` is closest to `points`. |turn| is the radius."""
    turn = centre = np.complex64(0)
    for i in range(len(points)):
        turn += points[i] * mean[i].conjugate()
        centre += points[i]
    return turn * np.float32(1 / len(points)), centre * np.float32(1 / len(points))


@kernel
def _look(box: Box, pixels: Array, width: int, height: int, channels: int) -> None:
    shared = box.value
    look(
        shared.region,
        Image(pixels, width, height, channels),
        shared.points,
        abs(pose(shared.points, shared.mean)[0]),
    )


@kernel
def _place(box: Box, forget_shape: bool) -> tuple[complex, float]:
    points, mean, _ = box.value
    turn, centre = pose(points, mean)
    if forget_shape:
        for i in range(len(points)):
            points[i] = turn * mean[i] + centre
    return centre, abs(turn)


class State:
    """One search in progress. Steps read the view or `image`, and move `points` (N, 2) in place."""

    def __init__(self, mean: Array, roi: Roi) -> None:
        self.mean = np.array(mean, np.float32, order="C")
        self.points = self.mean.copy()
        self.image = np.zeros((0, 0), np.uint8)
        self.shared = Shared(
            self.points.view(np.complex64).ravel(), self.mean.view(np.complex64).ravel(), make_view(roi)
        )
        self._box = Box(self.shared)

    def look(self, image: Array) -> None:
        """Take the surroundings of the current points from a uint8 grey or BGR image."""
        self.image = image
        _look(self._box, *as_image(image))

    def forget_shape(self) -> None:
        """Replace the points by the mean shape in their pose."""
        _place(self._box, True)

    def place(self) -> tuple[complex, float, bool]:
        """The points' centre and radius, and whether an object there could be seen in the image."""
        centre, radius = _place(self._box, False)
        height, width = self.image.shape[:2]
        reach = 0.25 * radius
        inside = -reach < centre.real < width + reach and -reach < centre.imag < height + reach
        return centre, radius, inside and MIN_RADIUS < radius < max(width, height)
