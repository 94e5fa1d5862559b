"""Expression from landmarks."""

from typing import NamedTuple


class Expression(NamedTuple):
    """Each value is from 0 to 1, and left and right are the subject's.

    An eye is 0 when shut and 1 when open as usual. The others are 0 at rest. `blink` is true while both
    eyes are shut, so a blink starts where it turns true.
    """

    eye_left: float
    eye_right: float
    mouth_open: float
    smile: float
    brow_left: float
    brow_right: float
    blink: bool
