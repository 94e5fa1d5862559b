"""A filter that holds a still face still and lets a moving one go.

Each part of a frame's change passes in proportion to how far it stands above the fit's noise. The head's
motion is judged on all the points together, and each contour's own change apart, so a blink survives.
"""

from typing import NamedTuple

import numpy as np

from tracker.arrays import Array
from tracker.jit import Box, kernel, part
from tracker.model.scheme import Scheme

_HEAD, _CONTOUR = 0.008, 0.016
"""The changes, in radii, of which half passes."""
_BLUR = 0.15
"""The share of the head's step by which a contour's change is doubted: a moving face is blurred."""
_CREEP = 0.06
"""The least that passes in a frame at 30 a second, so that the output always reaches the fit."""


class _Filter(NamedTuple):
    groups: Array
    """Each point's contour."""
    sizes: Array
    changes: Array
    smooth: Array
    """(N,) complex64: the last output."""


@part
def _gain(change: float, half: float, frames: float) -> float:
    ratio = (change / half) ** 2
    return 1 - ((1 - _CREEP) / (1 + ratio * ratio)) ** frames


@kernel
def _advance(box: Box, points: Array, amount: float, frames: float, out: Array) -> None:
    groups, sizes, changes, smooth = box.value
    count = len(smooth)
    old = new = turn = 0j
    for i in range(count):
        old, new = old + smooth[i] * (1 / count), new + complex(points[i, 0], points[i, 1]) * (1 / count)
    area = 1e-9
    for i in range(count):
        turn += (complex(points[i, 0], points[i, 1]) - new) * (smooth[i] - old).conjugate()
        area += (smooth[i] - old).real ** 2 + (smooth[i] - old).imag ** 2
    turn, radius = turn * (1 / area), np.sqrt(area / count)
    step = np.hypot(abs(new - old) / radius, abs(turn - 1))
    head = _gain(step, _HEAD * amount, frames)

    for g in range(len(changes)):
        changes[g] = 0
    for i in range(count):
        change = complex(points[i, 0], points[i, 1]) - (turn * (smooth[i] - old) + new)
        changes[groups[i]] += change.real**2 + change.imag**2
    half = (_CONTOUR + min(_BLUR * step, _CONTOUR)) * amount
    for g in range(len(changes)):
        changes[g] = _gain(np.sqrt(changes[g] / sizes[g]) / radius, half, frames)
    for i in range(count):
        carried = turn * (smooth[i] - old) + new
        change = complex(points[i, 0], points[i, 1]) - carried
        smooth[i] += head * (carried - smooth[i]) + changes[groups[i]] * change
        out[i, 0], out[i, 1] = smooth[i].real, smooth[i].imag


class Smoother:
    """Smooths one track, starting from `points`. `amount` scales what counts as noise; 0 changes nothing."""

    def __init__(self, scheme: Scheme, amount: float, points: Array) -> None:
        labels = -1 - np.arange(scheme.count)
        for number, contour in enumerate(scheme.contours):
            labels[list(contour.points)] = number
        _, groups, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        self._box = Box(_Filter(groups, sizes, np.zeros(len(sizes)), points.view(np.complex64).flatten()))
        self._amount = float(amount)

    def __call__(self, points: Array, elapsed: float) -> Array:
        """New (N, 2) points for a fit that is `elapsed` seconds after the last."""
        out = points.copy()
        if self._amount:
            _advance(self._box, points, self._amount, 30 * elapsed, out)
        return out
