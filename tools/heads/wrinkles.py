"""Expression wrinkles, which ICT's mesh is too coarse for, as a texture on the template's chart."""

import cv2
import numpy as np
from numpy.random import Generator

from tools.geometry import Array
from tracker.face.blendshapes import INDEX

SIZE, SPAN = 256, 20
"""In texels and centimetres. skin.frag has the span too."""


def draw_wrinkles(rng: Generator) -> Array:
    """Channels for the forehead, the frown, the nasolabial fold and crow's feet. 128 is smooth skin."""
    t = np.linspace(0, 1, 12)
    forehead = [
        (rng.uniform(4, 5.5) * t, y + 0.15 * np.sin(rng.uniform(3, 7) * t - 1.5) + rng.normal(0, 0.03, 12))
        for y in np.arange(rng.uniform(6.6, 7.1), 9.6, rng.uniform(0.6, 1))
    ]
    frown = [(rng.uniform(0.3, 0.7) + rng.normal(0, 0.2) * t, 4.4 + rng.uniform(1.3, 2.2) * t)]
    frown += [(0.9 * t, y - 0.3 * t**2) for y in rng.uniform(3, 4.2, 2)]
    fold = [(1.75 + rng.uniform(1.4, 1.9) * np.sin(1.8 * t), 0.2 - rng.uniform(3.8, 5) * t**1.2)]
    feet = [(5.2 + 1.4 * t, 3.3 + (0.3 + t) * slope) for slope in rng.normal((-0.7, -0.1, 0.4), 0.12)]
    feet.append((2.3 + 2.8 * t, 2.7 - rng.uniform(0.3, 0.6) * np.sin(2.8 * t)))
    channels = []
    for lines, width in (forehead, 1), (frown, 1.1), (fold, 2.6), (feet, 0.8):
        creases = np.zeros((SIZE, SIZE), np.uint8)
        for x, y in lines:
            for side in -1, 1:
                line = (np.c_[side * x, y + rng.normal(0, 0.05)] / SPAN + 0.5) * SIZE
                cv2.polylines(creases, [(8 * line).astype(np.int32)], False, 255, 1, cv2.LINE_AA, 3)
        groove = cv2.GaussianBlur(creases.astype(np.float32), (0, 0), width)
        relief = 0.9 * cv2.GaussianBlur(groove, (0, 0), 2.5 * width) - groove
        channels.append(128 + 127 * relief / -relief.min() * rng.uniform(0.15, 1))
    return np.dstack(channels).clip(0, 255).astype(np.uint8)


def wrinkle_depths(shapes: Array, side: str) -> Array:
    """How deep each channel is on the "Left" or "Right" of the face."""

    def shape(name: str) -> float:
        return float(shapes[INDEX.get(name + side, INDEX.get(name))])

    depths = (
        0.6 * shape("browInnerUp") + 0.6 * shape("browOuterUp"),
        0.9 * shape("browDown") + 0.6 * shape("noseSneer"),
        0.9 * shape("mouthSmile") + 0.6 * shape("noseSneer") + 0.4 * shape("mouthUpperUp"),
        0.6 * shape("eyeSquint") + 0.5 * shape("cheekSquint") + 0.3 * shape("mouthSmile"),
    )
    return np.minimum(depths, 1) * (0.3, 0.4, 0.28, 0.3)
