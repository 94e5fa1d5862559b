"""Synthetic occluders. Each gives its picture and its mask, so that the hidden points are known."""

import cv2
import numpy as np
from numpy.random import Generator

from tracker.arrays import Array, Points
from tracker.data.crops import Photo, brightness
from tracker.training.augment.degrade import smooth_noise
from tracker.training.augment.paint import blend


def _surface(backdrop: Array, level: float, rng: Generator) -> Array:
    """A piece of a photo, or something plain of about that grey level, or of any."""
    if rng.random() < 0.4:
        return backdrop
    level = level * rng.uniform(0.7, 1.3) if rng.random() < 0.3 else rng.uniform(5, 250)
    shading = smooth_noise(len(backdrop), int(rng.integers(2, 7)), rng)
    return cv2.convertScaleAbs(shading, alpha=0.2 * level * rng.random() ** 2, beta=level)


def _blob(mask: Array, centre: Array, size: float, rng: Generator) -> None:
    box = tuple(centre), tuple(size * rng.uniform(0.3, 1.7, 2)), rng.uniform(0, 180)
    if rng.random() < 0.6:
        cv2.ellipse(mask, box, 255, -1)
    else:
        cv2.fillConvexPoly(mask, cv2.boxPoints(box).astype(np.int32), 255)


def _band(mask: Array, points: Points, size: float, rng: Generator) -> None:
    """Across the object's top or bottom, as a headset, a mask or a sheet of paper lies."""
    side = rng.choice([-1, 1])
    height, width = size * rng.uniform(0.7, 1.7), size * rng.uniform(1.4, 3.6)
    centre = (
        points.mean(0)
        + size * rng.normal(0, 0.1, 2)
        + (0, side * (0.5 * height + size * rng.uniform(-0.05, 0.3)))
    )
    corners = cv2.boxPoints((tuple(centre), (width, height), rng.normal(0, 8)))
    cv2.fillConvexPoly(mask, corners.astype(np.int32), 255)
    if rng.random() < 0.5:
        cv2.threshold(cv2.blur(mask, (int(0.6 * size) | 1,) * 2), 150, 255, cv2.THRESH_BINARY, mask)


def _fingers(mask: Array, centre: Array, size: float, skin: float, rng: Generator) -> Array:
    fingers, width = np.zeros_like(mask), int(size * rng.uniform(0.2, 0.36)) + 1
    angle = rng.uniform(0, 2 * np.pi)
    for finger in range(rng.integers(1, 5)):
        middle = centre + finger * width * rng.uniform(0.9, 1.2) * np.array([-np.sin(angle), np.cos(angle)])
        angle += rng.normal(0.03, 0.06)
        ends = [middle + reach * size * np.array([np.cos(angle), np.sin(angle)]) for reach in (-0.3, 2.5)]
        a, b = (tuple(map(int, end)) for end in ends)
        cv2.line(mask, a, b, 255, width)
        cv2.line(fingers, a, b, skin * rng.uniform(0.4, 0.9), width + 4)
        cv2.line(fingers, a, b, min(skin * rng.uniform(0.9, 1.4), 255), max(width - 3, 1))
    return cv2.blur(fingers, (3, 3))


def occlude(
    image: Array, points: Points, size: float, backdrop: Array, rng: Generator
) -> tuple[Array, Array]:
    """The square picture with part of its object of radius `size` hidden, and which (N,) points are."""
    mask, skin, kind = np.zeros(image.shape, np.uint8), brightness(Photo(image, points)), rng.random()
    centre = points[rng.integers(len(points))] + rng.normal(0, 0.3 * size, 2)
    if kind < 0.35:
        cover = _fingers(mask, centre, size, skin, rng)
    else:
        cover = _surface(backdrop, skin, rng)
        if kind < 0.7:
            _blob(mask, centre, size, rng)
        else:
            _band(mask, points, size, rng)
    x, y = np.clip(np.rint(points), 0, len(mask) - 1).astype(int).T
    return blend(image, cover, mask, int(rng.choice([1, 3]))), mask[y, x] > 0
