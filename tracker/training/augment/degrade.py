"""Photometric augmentation: light, blur, noise and compression."""

from collections.abc import Callable
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from tracker.arrays import Array

_RAMP = np.linspace(0, 1, 256, dtype=np.float32)


@cache
def _noise() -> Array:
    return np.random.default_rng(0).standard_normal((1024, 1024), np.float32)


def smooth_noise(
    side: int, knots: int, rng: Generator, shape: Callable[[Array], Array] = np.asarray
) -> Array:
    """A square of smooth noise of about unit size, passed through `shape` while it is still small."""
    coarse = cv2.resize(
        rng.standard_normal((knots, knots), np.float32), (40, 40), interpolation=cv2.INTER_CUBIC
    )
    return cv2.resize(shape(coarse), (side, side))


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
        contrast = np.float32(rng.uniform(0, 0.6))
        light *= smooth_noise(
            side, int(rng.integers(2, 6)), rng, lambda noise: np.exp(contrast * noise - 0.15)
        )
    if rng.random() < 0.15 * strength:
        sharpness, depth = np.float32(rng.uniform(3, 15)), np.float32(rng.uniform(0.3, 0.75))
        light *= smooth_noise(
            side, int(rng.integers(3, 8)), rng, lambda noise: 1 - depth * (sharpness * noise).clip(0, 1)
        )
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
