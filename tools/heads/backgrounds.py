"""Crops of photos that show no face."""

from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from tools.geometry import Array
from tools.heads.camera import IMAGE_SIZE

SHARE_ALIKE = "cid22_"
"""The prefix of photos whose terms would pass to the model."""


def read_rgb(path: Path) -> Array:
    return np.asarray(cv2.imread(str(path), cv2.IMREAD_COLOR_RGB))


def read_backgrounds(folder: Path) -> list[Array]:
    return [read_rgb(path) for path in sorted(folder.glob("*.jpg")) if not path.name.startswith(SHARE_ALIKE)]


def random_background(photos: list[Array], rng: Generator) -> Array:
    photo = photos[rng.integers(len(photos))]
    side = int(min(photo.shape[:2]) * rng.uniform(0.3, 1))
    top, left = rng.integers(np.array(photo.shape[:2]) - side + 1)
    crop, chance = photo[top : top + side, left : left + side], rng.random()
    if chance < 0.15:  # A plain wall.
        crop = cv2.resize(crop, (2, 2), interpolation=cv2.INTER_AREA) // 2 + np.uint8(rng.integers(128))
    crop = cv2.flip(cv2.resize(crop, (IMAGE_SIZE, IMAGE_SIZE)), int(rng.integers(-1, 2)))
    if chance > 0.6:
        crop = cv2.GaussianBlur(crop, (0, 0), rng.uniform(0.8, 3))
    return cv2.convertScaleAbs(crop, alpha=rng.uniform(0.55, 1.25))
