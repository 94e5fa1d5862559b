"""Examples as the trainer holds them: grey, cropped and shrunk, whatever the photo's size."""

from typing import NamedTuple

import cv2
import numpy as np

from tracker.arrays import Array
from tracker.geometry import radius
from tracker.model.scheme import Scheme

RADIUS = 56.0
"""Larger objects are shrunk to this radius, above which the fitter sees no more detail."""
REACH = 2.8
"""How far a crop reaches from the object's centre, in radii."""


class Photo(NamedTuple):
    image: Array
    points: Array


def to_grey(image: Array) -> Array:
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


def brightness(photo: Photo) -> float:
    """The mean grey level in the middle of the object, and at least 1."""
    side, middle = int(radius(photo.points)) + 1, photo.points.mean(0).tolist()
    return max(cv2.mean(cv2.getRectSubPix(photo.image, (side, side), middle))[0], 1)


def resized(photo: Photo, zoom: float) -> Photo:
    size = np.maximum(np.rint(np.multiply(photo.image.shape[1::-1], zoom)), 1).astype(int)
    image = cv2.resize(photo.image, size.tolist(), interpolation=cv2.INTER_AREA)
    return Photo(image, ((photo.points + 0.5) * size / photo.image.shape[1::-1] - 0.5).astype(np.float32))


def cropped(photo: Photo) -> Photo:
    size, centre = float(radius(photo.points)), photo.points.mean(0)
    left, top = np.maximum(centre - REACH * size, 0).astype(int)
    right, bottom = (centre + REACH * size + 1).astype(int)
    crop = Photo(
        to_grey(photo.image[top:bottom, left:right]).copy(), photo.points - np.array([left, top], np.float32)
    )
    return resized(crop, RADIUS / size) if size > 1.1 * RADIUS else crop


def mirrored(photo: Photo, scheme: Scheme) -> Photo:
    return Photo(cv2.flip(photo.image, 1), scheme.mirrored(photo.points, photo.image.shape[1]))
