"""What the steps of one search share: the image, its ROI pyramid, and the points."""

from typing import NamedTuple

import numpy as np

from tracker.arrays import Array, ComplexShape, Points
from tracker.compiled.jit import Handle, bind, kernel, subkernel
from tracker.fit.roi import (
    LEFT,
    TOP,
    Image,
    Pyramid,
    as_image,
    check_size,
    fill_pyramid,
    make_pyramid,
    place_roi,
)
from tracker.model.features import Roi

MIN_RADIUS = 7.0


class Shared(NamedTuple):
    points: ComplexShape
    """(N,) complex64: the current fit, as x + iy."""
    mean: ComplexShape
    pyramid: Pyramid


@subkernel
def pose(points: ComplexShape, mean: ComplexShape) -> tuple[np.complex64, np.complex64]:
    """The `scale_rotation * mean + centre` that is closest to `points`. Its scale is their radius."""
    scale_rotation = centre = np.complex64(0)
    for i in range(len(points)):
        scale_rotation += points[i] * mean[i].conjugate()
        centre += points[i]
    return scale_rotation * np.float32(1 / len(points)), centre * np.float32(1 / len(points))


@kernel
def _place_roi(handle: Handle, width: int, height: int) -> None:
    points, mean, pyramid = handle.value
    place_roi(pyramid, width, height, points, abs(pose(points, mean)[0]))


@kernel
def _load_roi(handle: Handle, pixels: Array, width: int, height: int, channels: int, cropped: bool) -> None:
    points, mean, pyramid = handle.value
    left = top = 0
    if not cropped:
        place_roi(pyramid, width, height, points, abs(pose(points, mean)[0]))
        left, top = pyramid.placement[LEFT], pyramid.placement[TOP]
    fill_pyramid(pyramid, Image(pixels, width, height, channels), left, top)


@kernel
def _place(handle: Handle, reset_shape: bool) -> tuple[complex, float]:
    points, mean, _ = handle.value
    scale_rotation, centre = pose(points, mean)
    if reset_shape:
        for i in range(len(points)):
            points[i] = scale_rotation * mean[i] + centre
    return centre, abs(scale_rotation)


class State:
    """One search in progress. Steps read the pyramid or `image`, and move `points` (N, 2) in place."""

    def __init__(self, mean: Array, roi: Roi) -> None:
        self.mean = np.array(mean, np.float32, order="C")
        self.points = self.mean.copy()
        self.image = np.zeros((0, 0), np.uint8)
        self.shared = Shared(
            self.points.view(np.complex64).ravel(), self.mean.view(np.complex64).ravel(), make_pyramid(roi)
        )
        self._handle = Handle(self.shared)
        self._place = bind(_place, self._handle, False)

    def load(self, image: Array, points: Points) -> None:
        """Move to `points`, and take their surroundings."""
        self.points[:] = points
        self.load_roi(image)

    def load_roi(self, image: Array) -> None:
        """Take the surroundings of the current points from a uint8 grey or BGR image."""
        self.image = image
        if strided := not image.flags.c_contiguous:  # such as a mirrored view: copy the ROI and no more
            check_size(*image.shape[1::-1])
            _place_roi(self._handle, *image.shape[1::-1])
            left, top, step = self.shared.pyramid.placement.tolist()
            width, height = self.shared.pyramid.sizes[0].tolist()
            image = image[top : top + step * height, left : left + step * width]
        _load_roi(self._handle, *as_image(image), strided)

    def reset_shape(self) -> None:
        """Replace the points by the mean shape in their pose."""
        _place(self._handle, True)

    def place(self) -> tuple[complex, float, bool]:
        """The points' centre and radius, and whether an object there could be seen in the image."""
        centre, radius = self._place()
        height, width = self.image.shape[:2]
        reach = 0.25 * radius
        inside = -reach < centre.real < width + reach and -reach < centre.imag < height + reach
        return centre, radius, inside and MIN_RADIUS < radius < max(width, height)
