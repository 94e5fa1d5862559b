"""Random expressions and gaze, and the mesh that shows them."""

import re
from pathlib import Path

import numpy as np
from numpy.random import Generator

from tools.geometry import Array
from tools.heads.habits import Habits
from tools.heads.template import Template
from tracker.face.blendshapes import INDEX, NAMES, TWINS, indices

FULL_LOOK = 33
"""The degrees of turn at which an eyeLook shape is 1."""
LOOKS = indices("eyeLookDown", "eyeLookUp", "eyeLookIn", "eyeLookOut")
UPPER_FACE = np.array([name.startswith(("eye", "brow")) for name in NAMES])
PAIRED = [name for name in NAMES if re.fullmatch("[a-z]+[A-Z].*(Left|Right)", name) and "Look" not in name]
SINGLES = PAIRED + 2 * [name for name in NAMES if name not in PAIRED and "Look" not in name]
"""A paired shape often comes with its twin, so the others are drawn twice as often."""
# fmt: off
GESTURES: tuple[dict[str, float], ...] = (
    {"jawOpen": 1, "mouthStretch": 0.6, "mouthUpperUp": 0.6, "mouthLowerDown": 0.6, "noseSneer": 0.5,
     "browDown": 0.6, "eyeSquint": 0.7},  # scream
    {"jawOpen": 0.8, "browInnerUp": 1, "browOuterUp": 0.9, "eyeWide": 1},  # surprise
    {"jawOpen": 1, "mouthFunnel": 0.3, "eyeBlink": 0.8, "browInnerUp": 0.4},  # yawn
    {"mouthSmile": 1, "cheekSquint": 0.5, "eyeSquint": 0.4, "mouthDimple": 0.2},
    {"mouthSmile": 1, "mouthUpperUp": 0.5, "mouthLowerDown": 0.6, "jawOpen": 0.1, "cheekSquint": 0.5},  # grin
    {"mouthSmile": 1, "mouthUpperUp": 0.6, "mouthLowerDown": 0.5, "jawOpen": 0.45, "cheekSquint": 0.8,
     "eyeSquint": 0.9},  # laugh
    {"mouthFrown": 1, "browInnerUp": 0.8, "browDown": 0.3, "mouthShrugLower": 0.6},  # sadness
    {"noseSneer": 1, "mouthUpperUp": 0.7, "browDown": 0.8, "eyeSquint": 0.5},  # disgust
    {"browDown": 1, "mouthPress": 0.7, "eyeSquint": 0.5},  # anger
    {"browInnerUp": 1, "browOuterUp": 1},
    {"mouthStretch": 1, "mouthLowerDown": 0.8, "browInnerUp": 0.7, "eyeWide": 0.7},  # fear
    {"mouthPucker": 1, "mouthFunnel": 0.3},  # kiss
    {"cheekPuff": 1, "mouthPucker": 0.2},
    {"tongueOut": 1, "jawOpen": 0.4},
    {"mouthRollLower": 0.8, "mouthRollUpper": 0.8, "mouthPress": 0.3},
    {"jawLeft": 1, "mouthLeft": 0.4, "jawOpen": 0.2},
    {"jawOpen": 0.35, "mouthLowerDown": 0.5, "mouthUpperUp": 0.25, "mouthStretch": 0.2},  # "ah"
    {"jawOpen": 0.3, "mouthFunnel": 0.7, "mouthPucker": 0.4},  # "oh"
    {"jawOpen": 0.12, "mouthLowerDown": 0.6, "mouthUpperUp": 0.3, "mouthSmile": 0.25},  # "ee"
    {"jawOpen": 0.5, "mouthClose": 0.5},  # chewing
)
# fmt: on
OPPOSITES = (
    *(("jawLeft", "jawRight"), ("mouthLeft", "mouthRight"), ("eyeBlink", "eyeWide")),
    *(("mouthSmile", "mouthFrown"), ("browDown", "browOuterUp")),
)


def read_motion(path: Path) -> Array:
    """The frames of arkit_motion.npz, less the performer's resting face. Its columns are read by position."""
    with np.load(path) as file:
        frames = np.vstack([file[take] for take in file if take != "names"])[:, : len(NAMES)].astype("f4")
    rest = np.percentile(frames, 45, axis=0)
    return ((frames - rest) / (1 - rest)).clip(0, 1)


def random_expression(motion: Array, rng: Generator) -> tuple[Array, Array]:
    """The 52 shapes, and the eyes' yaw and pitch in the head."""
    shapes = np.zeros(len(NAMES), np.float32)
    kind = rng.choice(["neutral", "glance", "motion", "gesture", "sparse"], p=[0.12, 0.06, 0.27, 0.25, 0.3])
    if kind == "neutral":
        return shapes, np.zeros(2)
    if kind == "motion":
        lower, upper = motion[rng.integers(len(motion), size=2)]
        shapes = np.where(UPPER_FACE & (rng.random() < 0.5), upper, lower) * rng.uniform(0.7, 1.35)
    elif kind == "gesture":
        strength = rng.uniform(0.4, 1.15)
        for name, weight in GESTURES[rng.integers(len(GESTURES))].items():
            shapes[indices(name)] = strength * weight * rng.uniform(0.65, 1.2)
    if kind != "glance":
        for name in rng.choice(SINGLES, rng.integers(1, 4) if kind == "sparse" else rng.poisson(0.4)):
            shapes[INDEX[name]] = weight = min(rng.uniform(0.2, 1.15), 1)
            if rng.random() < 0.55 and name in PAIRED:
                shapes[TWINS[INDEX[name]]] = weight * rng.uniform(0.85, 1)
    add_blink(shapes, rng)
    return add_gaze(make_possible(shapes[TWINS] if rng.random() < 0.5 else shapes, rng), rng)


def add_gaze(shapes: Array, rng: Generator) -> tuple[Array, Array]:
    gaze = rng.uniform(-1, 1, 2) * (35, 25) if rng.random() < 0.6 else rng.normal(0, (8, 6))
    yaw, pitch = gaze / FULL_LOOK
    shapes[LOOKS] = np.clip([pitch, pitch, -pitch, -pitch, yaw, -yaw, -yaw, yaw], 0, 1)
    return shapes, gaze


def add_blink(shapes: Array, rng: Generator) -> None:
    chance = rng.random()
    if chance < 0.12:
        shapes[indices("eyeBlink")] = min(rng.uniform(0.25, 1.7), 1)
    elif chance < 0.17:
        shapes[indices("eyeBlink")] = min(rng.uniform(0.8, 1.4), 1), rng.uniform(0, 0.2)
        shapes[indices("eyeSquintLeft", "cheekSquintLeft", "mouthSmileLeft")] += rng.uniform(0, 0.6, 3)


def make_possible(shapes: Array, rng: Generator) -> Array:
    """Resolve shapes that no face can make together."""
    shapes = shapes.clip(0, 1).astype(np.float32)
    shapes[shapes < 0.02] = 0
    for pair in OPPOSITES:
        first, second = map(indices, pair)
        both = np.minimum(shapes[first], shapes[second])
        shapes[first] -= both
        shapes[second] -= both
    jaw, close, tongue, puff = indices("jawOpen", "mouthClose", "tongueOut", "cheekPuff")
    if shapes[tongue] > 0.1:
        shapes[jaw] = max(shapes[jaw], rng.uniform(0.18, 0.4))
        shapes[indices("mouthClose", "cheekPuff", "mouthRollLower", "mouthRollUpper", "mouthShrugLower")] = 0
    else:
        shapes[tongue] = 0
    shapes[close] *= 0.6 if shapes[close] > shapes[jaw] else 1
    shapes[jaw] = max(shapes[jaw], shapes[close])
    shapes[puff] *= np.clip(1.3 - 4 * (shapes[jaw] - shapes[close]), 0, 1)
    return shapes


def deform(template: Template, neutral: Array, shapes: Array, habits: Habits | None = None) -> Array:
    """A blink shuts whatever gap the other shapes leave, so 1 is just shut on narrow eyes and wide ones."""
    blinks, vertices = indices("eyeBlinkRight", "eyeBlinkLeft"), neutral.copy()

    def gaps(mesh: Array) -> Array:
        heights = template.points(mesh, [37, 38, 43, 44, 41, 40, 47, 46])[:, 1].reshape(2, 2, 2)
        return (heights[0] - heights[1]).mean(axis=1)

    for shape in np.setdiff1d(np.flatnonzero(shapes), blinks):
        vertices += shapes[shape] * (habits.offsets(shape) if habits else template.shapes[shape])
    rests, lefts = gaps(neutral), gaps(vertices)
    for side, blink in enumerate(blinks):
        open_gap = max(lefts[side], 0.3 * rests[side])  # Only a blink shuts an eye.
        gap = open_gap * (1 - shapes[blink]) - 0.02 * shapes[blink]
        if gap != lefts[side]:
            vertices += (
                np.float32((gap - lefts[side]) / gaps(template.shapes[blink])[side]) * template.shapes[blink]
            )
    return vertices
