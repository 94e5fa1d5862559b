"""iBUG's 68 points: their named groups, and telling them from any other 68."""

import numpy as np

from tracker.arrays import Array
from tracker.model.scheme import Group, Scheme

_RUNS = {
    "jaw": (0, 17),
    "right_brow": (17, 22),
    "left_brow": (22, 27),
    "nose": (27, 36),
    "right_eye": (36, 42),
    "left_eye": (42, 48),
    "outer_lips": (48, 60),
    "inner_lips": (60, 68),
}
GROUPS = (
    *(Group(name, tuple(range(*run))) for name, run in _RUNS.items()),
    # The temples and the nose, which expressions leave alone. Even the eyes' corners drop in a blink.
    Group("rigid", (0, 1, 2, 14, 15, 16, *range(27, 36))),
)


def infer_groups(mean: Array) -> tuple[Group, ...]:
    """GROUPS if a frontal (N, 2) or (N, 3) shape has iBUG's points, and otherwise none."""
    across = (0, 36, 39, 27, 42, 45, 16), (17, 21, 22, 26), (48, 51, 54)
    down = (19, 37, 41, 30, 51, 57, 8), (24, 44, 46, 33, 62, 57)
    ordered = len(mean) == 68 and all(
        (np.diff(mean[run, axis]) > 0).all() for axis, runs in enumerate((across, down)) for run in runs
    )
    return GROUPS if ordered else ()


def is_ibug(scheme: Scheme) -> bool:
    return scheme.count == 68 and all(scheme.group(name) == list(range(*run)) for name, run in _RUNS.items())
