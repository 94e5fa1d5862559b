"""A labelled photo as a camera might have seen it instead."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from tracker.arrays import Array
from tracker.data.crops import RADIUS, Photo, brightness
from tracker.geometry import radius
from tracker.model.scheme import Scheme
from tracker.training.augment.backgrounds import random_patch

SMALLEST_RADIUS = 13.0
_RAMP = np.linspace(0, 1, 256, dtype=np.float32)
_CANVAS = 4.8
"""The side of an augmented picture, in radii."""


@cache
def _noise() -> Array:
    return np.random.default_rng(0).standard_normal((1024, 1024), np.float32)


def _field(side: int, cells: int, rng: Generator) -> Array:
    """Smooth noise of about unit size."""
    return cv2.resize(
        rng.standard_normal((cells, cells), np.float32), (side, side), interpolation=cv2.INTER_CUBIC
    )


def reframed(photo: Photo, backdrop: Array, size: float, roll: float, rng: Generator) -> Photo:
    """The photo at radius `size`, rolled and a little stretched, in the middle of `backdrop`."""
    zoom, side = size / float(radius(photo.points)), len(backdrop)
    image = photo.image if zoom > 0.6 else cv2.GaussianBlur(photo.image, (0, 0), 0.35 / zoom)
    cos, sin = np.cos(roll), np.sin(roll)
    linear = zoom * np.array([[cos, -sin], [sin, cos]]) @ (np.eye(2) + rng.normal(0, 0.03, (2, 2)))
    shift = side / 2 + rng.random(2) - linear @ photo.points.mean(0)
    matrix = np.c_[linear, shift]
    if rng.random() < 0.5:
        image = cv2.warpAffine(image, matrix, (side, side), borderMode=cv2.BORDER_REPLICATE)
    else:
        image = cv2.warpAffine(
            image, matrix, (side, side), backdrop.copy(), borderMode=cv2.BORDER_TRANSPARENT
        )
    return Photo(image, (photo.points @ linear.T + shift).astype(np.float32))


def _blend(image: Array, other: Array, mask: Array, softness: int) -> Array:
    weights = cv2.blur(mask, (softness, softness)).astype(np.float32)
    return cv2.blendLinear(other, image, weights, 255 - weights)


def _new_surroundings(image: Array, points: Array, backdrop: Array, rng: Generator) -> Array:
    mask, centre = np.full(image.shape, 255, np.uint8), points.mean(0)
    outline = centre + (1 + 0.6 * rng.random() ** 2) * (points - centre)
    cv2.fillConvexPoly(mask, cv2.convexHull(outline.astype(np.int32)), 0)
    return _blend(image, backdrop, mask, int(rng.integers(2, 8)))


def _occlude(image: Array, points: Array, size: float, backdrop: Array, rng: Generator) -> Array:
    """Hide part of the object behind a patch, or behind fingers of its own brightness."""
    mask = np.zeros(image.shape, np.uint8)
    centre = points[rng.integers(len(points))] + rng.normal(0, 0.3 * size, 2)
    angle = rng.uniform(0, np.pi)
    if rng.random() < 0.5:
        cv2.ellipse(mask, (tuple(centre), tuple(size * rng.uniform(0.3, 1.6, 2)), np.degrees(angle)), 255, -1)
        return _blend(image, backdrop, mask, 3)
    skin = brightness(Photo(image, points))
    fingers, width = np.zeros_like(image), int(size * rng.uniform(0.2, 0.36)) + 1
    for finger in range(rng.integers(1, 5)):
        middle = centre + finger * width * rng.uniform(0.9, 1.2) * np.array([-np.sin(angle), np.cos(angle)])
        angle += rng.normal(0.03, 0.06)
        ends = [middle + reach * size * np.array([np.cos(angle), np.sin(angle)]) for reach in (-0.3, 2.5)]
        a, b = (tuple(map(int, end)) for end in ends)
        cv2.line(mask, a, b, 255, width)
        cv2.line(fingers, a, b, skin * rng.uniform(0.4, 0.9), width + 4)
        cv2.line(fingers, a, b, min(skin * rng.uniform(0.9, 1.4), 255), max(width - 3, 1))
    return _blend(image, cv2.blur(fingers, (3, 3)), mask, 2)


def _mark(image: Array, points: Array, size: float, scheme: Scheme, rng: Generator) -> Array:
    """Lighten or darken the inside of contours, or a band beside one: lipstick, a moustache, spectacles."""
    mask, contour = np.zeros(image.shape, np.uint8), scheme.contours[rng.integers(len(scheme.contours))]
    outlines = [np.rint(4 * points[list(c.points)]).astype(np.int32) for c in scheme.contours if c.closed]
    if outlines and rng.random() < 0.5:
        chosen = [outline for outline in outlines if rng.random() < 0.7] or outlines
        cv2.fillPoly(mask, chosen, 255, shift=2)
        gain = np.exp(rng.normal(0.1, 0.4))
    else:
        width, path = rng.uniform(0.04, 0.22) * size, points[list(contour.points)]
        path = (
            path
            + (path - path.mean(0)) * rng.uniform(0, 0.5) * contour.closed
            + rng.normal(0, 0.06 * size, 2)
        )
        cv2.polylines(
            mask,
            [path[: rng.integers(len(path) // 2, len(path)) + 1].astype(np.int32)],
            False,
            255,
            int(width) + 1,
        )
        for outline in outlines:
            cv2.fillPoly(mask, [outline], 0, shift=2)
        gain = rng.uniform(0.3, 0.9)
    return _blend(image, cv2.convertScaleAbs(image, alpha=gain), mask, 3)


def _backlight(image: Array, points: Array, rng: Generator) -> Array:
    dark = cv2.convertScaleAbs(image, alpha=rng.uniform(0.1, 0.6))
    return _new_surroundings(dark, points, image, rng)


def _motion_blur(image: Array, length: float, rng: Generator) -> Array:
    side = 2 * int(length / 2) + 3
    line, angle = np.zeros((side, side), np.float32), rng.uniform(0, np.pi)
    x, y = round(length / 2 * np.cos(angle)), round(length / 2 * np.sin(angle))
    cv2.line(line, (side // 2 - x, side // 2 - y), (side // 2 + x, side // 2 + y), 1.0)
    line += line[::-1, ::-1]  # a lopsided line would move the picture under its labels
    return cv2.filter2D(image, -1, line / line.sum())


def degraded(image: Array, size: float, strength: float, rng: Generator) -> Array:
    """Relight, blur, darken, add noise to and compress a square picture whose object has radius `size`."""
    side = len(image)
    tones = 255 * _RAMP ** np.float32(np.exp(rng.normal(0, 0.35)))
    light: Array = cv2.LUT(image, tones)
    if rng.random() < 0.6 * strength:
        light *= cv2.exp(_field(side, int(rng.integers(2, 6)), rng) * np.float32(rng.uniform(0, 0.6)) - 0.15)
    if rng.random() < 0.15 * strength:
        shadow = np.clip(_field(side, int(rng.integers(3, 8)), rng) * np.float32(rng.uniform(3, 15)), 0, 1)
        light *= 1 - np.float32(rng.uniform(0.3, 0.75)) * shadow
    if rng.random() < 0.25 * strength:
        light = cv2.GaussianBlur(light, (0, 0), size * rng.uniform(0.012, 0.045))
    elif rng.random() < 0.15 * strength:
        light = _motion_blur(light, size * rng.uniform(0.05, 0.25), rng)
    dark = rng.random() < 0.15 * strength
    gain = np.exp(rng.uniform(-3, -0.7)) if dark else rng.uniform(0.7, 1.15)
    black = gain * rng.uniform(0, 0.8) * cv2.mean(light)[0] * (rng.random() < (0.5 if dark else 0.03))
    noise = rng.uniform(0, 7) * np.sqrt(gain) * (rng.random() < 0.5 * strength)
    top, left = rng.integers(1024 - side, size=2)
    grain = _noise()[top : top + side, left : left + side]
    image = cv2.addWeighted(light, gain, grain, noise, -black, dtype=cv2.CV_8U)
    if rng.random() < (0.5 if dark else 0.2) * strength:
        _, packed = cv2.imencode(
            ".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(15, 70)) + 20 * dark]
        )
        image = np.asarray(cv2.imdecode(packed, cv2.IMREAD_GRAYSCALE))
    return image


def _cut_off(photo: Photo, rng: Generator) -> Photo:
    """Put the frame's edge through the object."""
    axis, far = rng.integers(2), rng.random() < 0.5
    low, high = photo.points[:, axis].min(), photo.points[:, axis].max()
    depth = rng.uniform(-0.1, 0.3) * (high - low)
    edge, window, points = (
        int(max(high - depth if far else low + depth, 0)),
        [slice(None)] * 2,
        photo.points.copy(),
    )
    window[1 - axis] = slice(0, edge) if far else slice(edge, None)
    points[:, axis] -= 0 if far else edge
    return Photo(np.ascontiguousarray(photo.image[tuple(window)]), points)


def augmented(
    photo: Photo, backgrounds: Sequence[Array], scheme: Scheme, strength: float, rng: Generator
) -> Photo:
    """A new square picture of the object. `strength` scales the chance of each kind of harm."""
    strength *= rng.uniform(0, 1.7)
    largest = min(max(float(radius(photo.points)), 30), RADIUS)
    size = (
        largest * rng.uniform(0.65, 1.05)
        if rng.random() > 0.2 * strength
        else rng.uniform(SMALLEST_RADIUS, 30)
    )
    backdrop = random_patch(backgrounds, int(_CANVAS * size), rng)
    image, points = reframed(photo, backdrop, size, rng.normal(0, 0.15), rng)
    for _ in range(2 * bool(scheme.contours)):
        if rng.random() < 0.2 * strength:
            image = _mark(image, points, size, scheme, rng)
    if rng.random() < 0.06 * strength:
        image = _backlight(image, points, rng)
    elif rng.random() < 0.3 * strength:
        # An outline is hardest to see against its own brightness.
        contrast, level = rng.random() ** 2, brightness(Photo(image, points)) * np.exp(rng.normal(0, 0.4))
        wall = cv2.convertScaleAbs(backdrop, alpha=contrast, beta=(1 - contrast) * level)
        image = _new_surroundings(image, points, wall, rng)
    if rng.random() < 0.3 * strength:
        image = _occlude(image, points, size, backdrop, rng)
    seen = Photo(degraded(image, size, strength, rng), points)
    return _cut_off(seen, rng) if rng.random() < 0.1 * strength else seen
