"""Pupils and gaze, from the heads' outputs."""

import numpy as np

from tracker.arrays import Array, Points
from tracker.compiled.jit import subkernel


@subkernel
def place_eyes(
    points: Points, mean: Points, offsets: Array, direction: Array, pupils: Points
) -> tuple[float, float, float]:
    """Fill the (2, 2) `pupils` and return the gaze's x, y and z, from values in the axes of `mean`."""
    scale_rotation = 0j
    for i in range(len(points)):
        scale_rotation += complex(points[i, 0], points[i, 1]) * complex(mean[i, 0], -mean[i, 1]) / len(points)
    for eye in range(2):
        pupil = scale_rotation * complex(offsets[2 * eye], offsets[2 * eye + 1])
        for i in range(36 + 6 * eye, 42 + 6 * eye):
            pupil += complex(points[i, 0], points[i, 1]) / 6
        pupils[eye, 0], pupils[eye, 1] = pupil.real, pupil.imag
    across = complex(direction[0], direction[1]) * scale_rotation / abs(scale_rotation)
    return across.real, across.imag, np.float64(direction[2])
