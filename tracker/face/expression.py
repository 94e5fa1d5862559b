"""Expression from the 68 iBUG points, measured in the head's own axes against the person's neutral face."""

import math

import numpy as np

from tracker.arrays import Array
from tracker.compiled.jit import kernel, subkernel
from tracker.face.face import Expression

# In mm, for each value: what is usual at rest, the least and the most that rest can be, and the change
# at full expression. They come from the spread of the labelled training faces.
_EYE, _BROW = (8.0, 4.5, 14.0, -5.0), (25.5, 17.0, 33.0, 7.0)
_MEASURES = np.array([_EYE, _EYE, (0.3, -1.0, 3.0, 25.0), (30.0, 20.0, 40.0, 22.0), _BROW, _BROW])

EYE_SHUT, EYE_OPEN = 0.35, 0.9  # shares of the gap at rest: the labels of shut lids still leave one
BLINK_STARTS, BLINK_ENDS = 0.3, 0.45  # the eyes' mean openness; a lowered gaze reads about a half
DEAD_ZONE = 0.05
SETTLING = 0.6  # seconds over which the first neutral face is averaged
LONGEST_STEP = 0.1


class Neutral:
    """One person's face at rest, learnt as the frames go by.

    It starts as the usual face, which is all that a still gets. With `posed`, the person is known to be
    at rest, and the next frames are taken at their word.
    """

    __slots__ = ("_age", "_blink", "_posed", "_rest", "_seconds")

    def __init__(self, *, posed: bool = False) -> None:
        self._rest = _MEASURES[:, 0].copy()
        self._posed = posed
        self._age = 0.0
        self._seconds = math.inf
        self._blink = False

    def read(self, unposed: Array, seconds: float) -> Expression:
        """The expression of (68, 3) float32 points in the head's axes, in mm."""
        elapsed = min(seconds - self._seconds, LONGEST_STEP) if seconds > self._seconds else 0.0
        self._seconds = seconds
        self._age += elapsed
        values = np.empty(6)
        _read(unposed, _MEASURES, self._rest, self._age, elapsed, self._posed, values)
        left, right, mouth, smile, brow_left, brow_right = values.tolist()
        limit = BLINK_ENDS if self._blink else BLINK_STARTS
        # The wider eye counts double, so that a wink is no blink.
        self._blink = left + right + max(left, right) < 3 * limit
        return Expression(left, right, mouth, smile, brow_left, brow_right, self._blink)


@kernel
def _read(
    unposed: Array, measures: Array, rests: Array, age: float, elapsed: float, posed: bool, values: Array
) -> None:
    _measure(unposed, values)
    for i in range(6):
        value, rest, full = values[i], rests[i], measures[i, 3]
        low, high = measures[i, 1], measures[i, 2]
        if posed:
            low, high = (low / 2, math.inf) if i < 2 else (-math.inf, math.inf)
        if age < SETTLING:
            share = 1.0 if posed and age == 0 else elapsed / (age + 0.03)
            rest += share * (min(max(value, low), high) - rest)
        else:
            rest += full * _drift((value - rest) / full, age, elapsed, 0.3 if i < 2 else 1.5)
            rest = min(max(rest, low), high)
        rests[i] = rest
        if i < 2:
            value = (value / rest - EYE_SHUT) / (EYE_OPEN - EYE_SHUT)
        else:
            value = ((value - rest) / full - DEAD_ZONE) / (1 - DEAD_ZONE)
        values[i] = min(max(value, 0.0), 1.0)


@subkernel
def _drift(offset: float, age: float, elapsed: float, yielding: float) -> float:
    """How far rest moves towards a face `offset` from it, both as shares of the full expression.

    Steps of fixed size find a low quantile, which brief expressions barely move. They shrink as the
    estimate ages, and towards a strong expression, so that a held smile stays a smile. `yielding` is the
    pace in the other direction, which is slow for the eyes because a stare is no more at rest than a squint.
    """
    speed = max(0.4 / age, 0.02)
    if offset > 0:
        return min(offset, elapsed * speed * 0.5 / (1 + (offset / 0.25) ** 2))
    return max(offset, -elapsed * speed * yielding)


@subkernel
def _measure(p: Array, values: Array) -> None:
    """In mm: the gap between each eye's lids and between the lips, the smile, and each brow's height."""
    values[0] = _height(p, 46, 48) - _height(p, 43, 45)
    values[1] = _height(p, 40, 42) - _height(p, 37, 39)
    values[2] = _height(p, 65, 68) - _height(p, 61, 64)
    # A smile widens the mouth and lifts its corners towards the nose.
    values[3] = p[54, 0] - p[48, 0] + p[33, 1] - (p[48, 1] + p[54, 1]) / 2
    # From the bridge of the nose, since the eyes' corners drop in a blink.
    values[4] = _height(p, 27, 29) - _height(p, 23, 26)
    values[5] = _height(p, 27, 29) - _height(p, 18, 21)


@subkernel
def _height(points: Array, start: int, stop: int) -> float:
    total = 0.0
    for i in range(start, stop):
        total += points[i, 1]
    return total / (stop - start)
