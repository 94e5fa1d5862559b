"""ARKit's 52 blendshapes, and the action units that follow from them. Left and right are the subject's."""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

import numpy as np

from tracker.arrays import Array
from tracker.model.face_heads import PARTS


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
"""In Unreal's order."""
INDEX = {name: index for index, name in enumerate(NAMES)}
TWINS = np.array(
    [
        INDEX[name.replace("Left", "Right") if "Left" in name else name.replace("Right", "Left")]
        for name in NAMES
    ]
)
"""The shape that each becomes in a mirror."""
UPPER_FACE = np.array([name.startswith(("eye", "brow")) for name in NAMES])
SHAPE_PARTS = np.array(
    [
        PARTS.index(f"{'right' if 'Right' in name else 'left'}_{'eye' if name[0] == 'e' else 'brow'}")
        if upper
        else PARTS.index("outer_lips")
        for name, upper in zip(NAMES, UPPER_FACE, strict=True)
    ]
)
"""The part that must be in view for each to be measured."""


def indices(*names: str) -> list[int]:
    """The shapes with these names. A name without its side stands for both, left first."""
    return [INDEX[shape] for name in names for shape in ([name] if name in INDEX else _pairs(name))]


ACTION_UNITS = {
    "AU01": "browInnerUp",
    "AU02": "browOuterUp",
    "AU04": "browDown",
    "AU05": "eyeWide",
    "AU06": "cheekSquint",
    "AU07": "eyeSquint",
    "AU09": "noseSneer",
    "AU10": "mouthUpperUp",
    "AU12": "mouthSmile",
    "AU14": "mouthDimple",
    "AU15": "mouthFrown",
    "AU17": "mouthShrugLower",
    "AU20": "mouthStretch",
    "AU25": "",
    "AU26": "jawOpen",
    "AU28": "mouthRollLower mouthRollUpper",
    "AU45": "eyeBlink",
}
"""Each unit is 5 times the mean of these shapes. AU25, the lips parting, comes from their gap instead."""
PRESENT = 1.0
"""The intensity from which a unit counts as present."""


class _NamedValues(Mapping[str, float]):
    """A read-only mapping over an array, which `np.asarray` gives back in order."""

    __slots__ = ("_values",)
    _index: ClassVar[dict[str, int]]

    def __init__(self, values: Array) -> None:
        self._values = values

    def __getitem__(self, name: str) -> float:
        return self._values.item(self._index[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self._index)

    def __len__(self) -> int:
        return len(self._index)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self._values, dtype)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({ {name: round(value, 2) for name, value in self.items()} })"


class Blendshapes(_NamedValues):
    """ARKit's 52 names, each from 0 at rest to 1."""

    __slots__ = ()
    _index = INDEX


class ActionUnits(_NamedValues):
    """FACS names such as `AU12`, each from 0 to 5."""

    __slots__ = ()
    _index: ClassVar[dict[str, int]] = {name: index for index, name in enumerate(ACTION_UNITS)}
