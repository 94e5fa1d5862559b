"""Cartoon faces with exact landmarks, for tests of the papers' models that need no data."""

import json
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from tracker.geometry import as_points
from tracker.model.scheme import Contour, Scheme
from tracker.training.config.appearance import AppearanceConfig
from tracker.training.learners.appearance import learn_appearance
from tracker.training.learners.shape import learn_shape_model

# Two eyes, the mouth and the outline: points, centre, half width and height, and grey level.
PARTS = [
    (6, -0.4 - 0.3j, 0.2, 0.12, 40),
    (6, 0.4 - 0.3j, 0.2, 0.12, 40),
    (8, 0.5j, 0.4, 0.15, 90),
    (16, 0, 1, 1.2, 190),
]
ENDS = np.cumsum([0] + [part[0] for part in PARTS]).tolist()
SCHEME = Scheme(ENDS[-1], tuple(Contour(tuple(range(a, b)), closed=True) for a, b in pairwise(ENDS)))


class Drawn(NamedTuple):
    name: str
    image: np.ndarray
    points: np.ndarray


def draw_examples(count, seed=0):
    rng, examples = np.random.default_rng(seed), []
    for index in range(count):
        turn, shift = (
            45 * np.exp(rng.normal(0, 0.04) + 1j * rng.normal(0, 0.04)),
            100 + 100j + rng.normal(0, 4),
        )
        gap, stretch, gape = rng.normal(1, 0.08), rng.normal(1, 0.05), rng.uniform(0.7, 1.5)
        image, outlines = np.full((200, 200, 3), 20, np.uint8), []
        for points, centre, width, height, level in PARTS[::-1]:
            x, y = as_points(np.exp(2j * np.pi * np.arange(points) / points)).T
            height *= gape if points == 8 else 1
            outline = centre.real * gap + width * x + 1j * stretch * (centre.imag + height * y)
            outlines.insert(0, as_points(turn * outline + shift))
            colour = rng.normal(level, 8, 3).tolist()
            cv2.fillPoly(image, [np.rint(outlines[0] * 16).astype(np.int32)], colour, cv2.LINE_AA, shift=4)
        noisy = cv2.GaussianBlur(image, (0, 0), 2) + rng.normal(0, 1, image.shape)
        points = np.concatenate(outlines).astype(np.float32)
        examples.append(Drawn(f"{index:02}.png", np.clip(noisy, 0, 255).astype(np.uint8), points))
    return examples


def learn(examples, **settings):
    rng = np.random.default_rng(0)
    shape = learn_shape_model(np.stack([example.points for example in examples]), 0.9999, rng)
    return learn_appearance(examples, shape, SCHEME, AppearanceConfig(**settings), rng)


def write_examples(folder, examples):
    folder.mkdir()
    for name, image, points in examples:
        cv2.imencode(".png", image)[1].tofile(folder / name)
        np.savetxt((folder / name).with_suffix(".pts"), points + 1, "%.3f")
    return folder


def write_config(path, data, **keys):
    """A config for the papers' AAM, small enough to train at once."""
    contours = [{"points": contour.points, "closed": True} for contour in SCHEME.contours]
    usual = {"search": "aam", "appearance": {"size": 40}, "shape_modes": 3, "holdout": 0, "mirror": []}
    path.write_text(json.dumps({"data": str(data), "contours": contours} | usual | keys))
    return path
