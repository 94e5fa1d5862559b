"""Head pose from landmarks."""

from typing import NamedTuple

from tracker.arrays import Array


class Pose(NamedTuple):
    """Where the head is, in the camera's axes: X is image-right, Y down and Z away.

    The angles are in degrees. Positive `yaw` is a turn to the subject's right, positive `pitch` is nose
    down, and positive `roll` is clockwise in the image. `position` is x, y, z in mm, and the (3, 3)
    `rotation` is Rx(pitch) Ry(yaw) Rz(roll).
    """

    yaw: float
    pitch: float
    roll: float
    position: Array
    rotation: Array
