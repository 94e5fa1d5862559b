"""From the heads' outputs in each frame to one person's steady blendshapes, action units and expression."""

import math
from typing import NamedTuple

import numpy as np

from tracker.arrays import Array
from tracker.compiled.jit import Handle, kernel, subkernel
from tracker.face.blendshapes import (
    ACTION_UNITS,
    NAMES,
    SHAPE_PARTS,
    UPPER_FACE,
    ActionUnits,
    Blendshapes,
    indices,
)
from tracker.face.face import Expression
from tracker.face.filter import passing_gain
from tracker.model.face_heads import PARTS, SIZES

# The values that are followed: the shapes, the lips' gap, the pupils' offsets and the gaze's vector.
LIP_GAP = len(NAMES)
PUPILS, GAZE, VALUES = LIP_GAP + 1, LIP_GAP + 5, LIP_GAP + 8
_RIGHT_EYE, _LEFT_EYE, _LIPS = map(PARTS.index, ("right_eye", "left_eye", "outer_lips"))
_BLINK_LEFT, _BLINK_RIGHT = indices("eyeBlink")
_SMILE_LEFT, _SMILE_RIGHT = indices("mouthSmile")
_OUTER_LEFT, _OUTER_RIGHT, _INNER = indices("browOuterUp", "browInnerUp")

MAX_REST = 0.14
"""The most that is learnt unasked as a person's rest, so no value depends by more on where a video starts."""
_MAX_POSED_REST, SETTLING = 0.8, 0.6
_LONGEST_STEP = 0.1
_CREEP, _EASE = 0.025, 0.15
"""What passes in a frame at 30 a second: of a change lost in the noise, and toward rest for a hidden part."""
EYE_SHUT, EYE_OPEN = 0.35, 0.9  # shares of the lids' gap at rest
BLINK_STARTS, BLINK_ENDS = 0.3, 0.45  # the eyes' openness


def _tables() -> tuple[Array, ...]:
    """For each value: its place among the heads' outputs, its part, the change of which half passes the
    filter, and whether it has a rest. Then where each part's visibility is, and the action units' matrix."""
    ends = np.cumsum(list(SIZES.values()))
    place = {name: np.arange(end - size, end) for (name, size), end in zip(SIZES.items(), ends, strict=True)}
    shapes = np.empty(len(NAMES), int)
    shapes[UPPER_FACE], shapes[~UPPER_FACE] = place["upper_shapes"], place["lower_shapes"]
    places = np.r_[shapes, place["lip_gap"], place["pupils"], place["gaze"]]
    parts = np.r_[SHAPE_PARTS, _LIPS, [_RIGHT_EYE] * 2, [_LEFT_EYE] * 2, [len(PARTS)] * 3]
    # The upper face's shapes are small movements, and so twice as noisy.
    halves = np.r_[np.where(UPPER_FACE, 0.13, 0.07), 0.03, [0.008] * 4, [0.04] * 3]
    rests = np.r_[["Look" not in name for name in NAMES], True, [False] * (VALUES - PUPILS)]
    units = np.zeros((len(ACTION_UNITS), PUPILS), np.float32)
    for row, names in zip(units, ACTION_UNITS.values(), strict=True):
        chosen = indices(*names.split()) or [LIP_GAP]
        row[chosen] = 5 / len(chosen)
    return places, parts, halves, rests, np.r_[place["upper_seen"], place["lower_seen"]], units


_TABLES = _tables()


class _Memory(NamedTuple):
    places: Array
    parts: Array
    halves: Array
    has_rest: Array
    seen_places: Array
    units: Array
    smooth: Array
    rest: Array
    seen: Array
    """Each part's visibility, and then that of the better eye."""


class Reading(NamedTuple):
    blendshapes: Blendshapes
    action_units: ActionUnits
    expression: Expression
    pupils: Array
    gaze: Array
    """These two are still in the heads' axes."""


class ExpressionReader:
    """One person's filter and resting face. `smoothing` scales what counts as noise; 0 turns the filter off.

    Rest starts at what the heads know of faces in general, which is all that a still gets.
    """

    def __init__(self, smoothing: float) -> None:
        buffers = np.zeros(VALUES), np.zeros(VALUES), np.zeros(len(PARTS) + 1)
        self._handle = Handle(_Memory._make((*_TABLES, *buffers)))
        self._smoothing, self._seconds = float(smoothing), math.inf
        self._age, self._posed, self._blink = 0.0, False, False

    def recalibrate(self) -> None:
        """Take the face in the next frames as at rest, whatever it shows."""
        self._age, self._posed, self._seconds = 0.0, True, math.inf

    def read(self, outputs: Array, seconds: float) -> Reading:
        first = self._seconds == math.inf
        elapsed = min(seconds - self._seconds, _LONGEST_STEP) if seconds > self._seconds else 1 / 30
        self._age += 0 if first else elapsed
        self._seconds = seconds
        values, expression, closure = _read(
            self._handle, outputs, 0.0 if first else self._smoothing, elapsed, self._age, self._posed
        )
        self._blink = closure < (BLINK_ENDS if self._blink else BLINK_STARTS)
        return Reading(
            Blendshapes(values[:LIP_GAP]),
            ActionUnits(values[VALUES:]),
            Expression._make((*expression, self._blink)),
            values[PUPILS:GAZE],
            values[GAZE:VALUES],
        )


@subkernel
def _clip(value: float) -> float:
    return min(max(value, 0.0), 1.0)


@subkernel
def _follow(memory: _Memory, outputs: Array, smoothing: float, frames: float) -> None:
    seen, smooth = memory.seen, memory.smooth
    for part in range(len(memory.seen_places)):
        seen[part] = _clip(4 * outputs[memory.seen_places[part]] - 1.25)
    seen[-1] = max(seen[_RIGHT_EYE], seen[_LEFT_EYE])
    # Shut eyes say nothing of where they point.
    shut = min(outputs[memory.places[_BLINK_LEFT]], outputs[memory.places[_BLINK_RIGHT]]) > 0.7
    for i in range(VALUES):
        target, visible = outputs[memory.places[i]], seen[memory.parts[i]]
        if i < PUPILS:
            target = visible * _clip(target)
        gain = 1.0
        if smoothing:
            gain = passing_gain(abs(target - smooth[i]), smoothing * memory.halves[i], _CREEP, frames)
            if visible < 0.5 or (shut and i >= PUPILS):
                gain = min(gain, _EASE * frames)
        smooth[i] += gain * (target - smooth[i])


@subkernel
def _learn_rest(memory: _Memory, elapsed: float, age: float, posed: bool) -> None:
    """Steps of fixed size, three times as large downward, find the lower quartile of each value."""
    step = elapsed * max(0.25 / (1 + age), 0.01)
    for i in range(PUPILS):
        value, rest = memory.smooth[i], memory.rest[i]
        if not memory.has_rest[i] or memory.seen[memory.parts[i]] < 0.5:
            continue
        if posed and age < SETTLING:
            memory.rest[i] += (min(value, _MAX_POSED_REST) - rest) * elapsed / (age + elapsed)
        elif age and not posed:
            memory.rest[i] = min(min(max(value, rest - 3 * step), rest + step), MAX_REST)


@subkernel
def _openness(blink: float) -> float:
    return _clip((1 - blink - EYE_SHUT) / (EYE_OPEN - EYE_SHUT))


@kernel
def _read(
    handle: Handle, outputs: Array, smoothing: float, elapsed: float, age: float, posed: bool
) -> tuple[Array, tuple[float, ...], float]:
    """The VALUES and then the action units; the expression's six numbers; and the eyes' joint openness."""
    memory = handle.value
    _follow(memory, outputs, smoothing, 30 * elapsed)
    _learn_rest(memory, elapsed, age, posed)
    values = np.zeros(VALUES + len(memory.units), np.float32)
    for i in range(VALUES):
        smooth, rest = memory.smooth[i], memory.rest[i]
        values[i] = _clip((smooth - rest) / (1 - rest)) if i < PUPILS else smooth
    for unit in range(len(memory.units)):
        for i in range(PUPILS):
            values[VALUES + unit] += memory.units[unit, i] * values[i]

    left, right = _openness(values[_BLINK_LEFT]), _openness(values[_BLINK_RIGHT])
    smile = (values[_SMILE_LEFT] + values[_SMILE_RIGHT]) / 2
    brow_left = _clip(0.65 * (values[_OUTER_LEFT] + values[_INNER]))
    brow_right = _clip(0.65 * (values[_OUTER_RIGHT] + values[_INNER]))
    # The wider eye counts double, so that a wink is no blink. In profile, the near eye speaks for both.
    together = (left + right + max(left, right)) / 3
    if min(memory.seen[_LEFT_EYE], memory.seen[_RIGHT_EYE]) < 0.5:
        together = left if memory.seen[_LEFT_EYE] > memory.seen[_RIGHT_EYE] else right
    return (
        values,
        (left, right, np.float64(values[LIP_GAP]), np.float64(smile), brow_left, brow_right),
        together,
    )
