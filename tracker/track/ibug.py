"""What pose and expression know about the 68 iBUG points."""

import numpy as np

from tracker.arrays import Array

RIGHT_EYE, LEFT_EYE = slice(36, 42), slice(42, 48)
# The temples and the nose, which expressions leave alone. Even the eyes' corners drop in a blink.
STEADY = (0, 1, 2, 14, 15, 16, 27, 28, 29, 30, 31, 32, 33, 34, 35)
EYE_DISTANCE = 63.0  # mm between the eyes' centres, in an average adult


def is_ibug(mean: Array) -> bool:
    """Whether a frontal (N, 3) shape has the iBUG points, and is not just some other 68."""
    if len(mean) != 68:
        return False
    across = (0, 36, 39, 27, 42, 45, 16), (17, 21, 22, 26), (48, 51, 54)
    down = (19, 37, 41, 30, 51, 57, 8), (24, 44, 46, 33, 62, 57)
    return all(
        (np.diff(mean[run, axis]) > 0).all() for axis, runs in enumerate((across, down)) for run in runs
    )
