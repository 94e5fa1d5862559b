"""ARKit's 52 shapes, in Unreal's order. Left and right are the subject's."""

import numpy as np


def _pairs(names: str) -> list[str]:
    return [name + side for name in names.split() for side in ("Left", "Right")]


_EYE = "Blink", "LookDown", "LookIn", "LookOut", "LookUp", "Squint", "Wide"
NAMES = (
    *(f"eye{name}{side}" for side in ("Left", "Right") for name in _EYE),
    *("jawForward", *_pairs("jaw"), "jawOpen", "mouthClose", "mouthFunnel", "mouthPucker"),
    *_pairs("mouth mouthSmile mouthFrown mouthDimple mouthStretch"),
    *("mouthRollLower", "mouthRollUpper", "mouthShrugLower", "mouthShrugUpper"),
    *_pairs("mouthPress mouthLowerDown mouthUpperUp browDown"),
    *("browInnerUp", *_pairs("browOuterUp"), "cheekPuff", *_pairs("cheekSquint noseSneer"), "tongueOut"),
)
INDEX = {name: index for index, name in enumerate(NAMES)}
TWINS = np.array(
    [
        INDEX[name.replace("Left", "Right") if "Left" in name else name.replace("Right", "Left")]
        for name in NAMES
    ]
)
"""The shape that each becomes in a mirror."""


def indices(*names: str) -> list[int]:
    """The shapes with these names. A name without its side stands for both, left first."""
    return [INDEX[shape] for name in names for shape in ([name] if name in INDEX else _pairs(name))]
