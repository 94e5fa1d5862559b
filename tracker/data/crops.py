"""Examples as the trainer holds them: grey, cropped and shrunk, whatever the photo's size."""

from typing import NamedTuple, Protocol

import cv2
import numpy as np

from tracker.arrays import Array, Points
from tracker.data.example import Example
from tracker.geometry import radius
from tracker.model.scheme import Scheme

RADIUS = 56.0
"""Larger objects are shrunk to this radius, above which the fitter sees no more detail."""
REACH = 2.8
"""How far a crop reaches from the object's centre, in radii."""


class Photo(NamedTuple):
    image: Array
    points: Points
    example: Example | None = None
    """What it was made from, which has its mask and targets in the original's numbering."""


class Photos(Protocol):
    """A list of photos, or a cache of them."""

    def __len__(self) -> int: ...

    def __getitem__(self, number: int, /) -> Photo: ...


def to_grey(image: Array) -> Array:
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


def brightness(photo: Photo) -> float:
    """The mean grey level in the middle of the object, and at least 1."""
    side, middle = int(radius(photo.points)) + 1, photo.points.mean(0).tolist()
    return max(cv2.mean(cv2.getRectSubPix(photo.image, (side, side), middle))[0], 1)


def resized(photo: Photo, zoom: float) -> Photo:
    size = np.maximum(np.rint(np.multiply(photo.image.shape[1::-1], zoom)), 1).astype(int)
    image = cv2.resize(photo.image, size.tolist(), interpolation=cv2.INTER_AREA)
    points = (photo.points + 0.5) * size / photo.image.shape[1::-1] - 0.5
    return photo._replace(image=image, points=points.astype(np.float32))


def cropped(photo: Photo) -> Photo:
    size, centre = float(radius(photo.points)), photo.points.mean(0)
    left, top = np.maximum(centre - REACH * size, 0).astype(int)
    right, bottom = (centre + REACH * size + 1).astype(int)
    image = to_grey(photo.image[top:bottom, left:right]).copy()
    crop = photo._replace(image=image, points=photo.points - np.array([left, top], np.float32))
    return resized(crop, RADIUS / size) if size > 1.1 * RADIUS else crop


def mirrored(photo: Photo, scheme: Scheme) -> Photo:
    points = scheme.mirrored(photo.points, photo.image.shape[1])
    return photo._replace(image=cv2.flip(photo.image, 1), points=points)
