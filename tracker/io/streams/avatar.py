"""What every game and avatar stream says, before each protocol's names and units."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tracker.arrays import Array
from tracker.face.blendshapes import NAMES
from tracker.face.face import Face, Gaze, gaze_angles
from tracker.face.rotation import product, sight_rotation

EASE_SECONDS = 0.25
"""The time constant with which a lost face's expression goes to rest."""
VALUES = (*NAMES, "closureLeft", "closureRight", "lipGap", "smile")
"""ARKit's shapes, and then what VRM's presets are made from: the `Expression`'s eyes, mouth and smile."""
CAPITALISED = tuple(name[0].upper() + name[1:] for name in NAMES)


class Avatar(NamedTuple):
    """`face` is None while it is lost, and the rest is then the last pose, with the expression fading."""

    seconds: float
    face: Face | None = None
    rotation: Array = np.eye(3)
    """The head's, always in the camera's axes, so that leaning aside does not turn it."""
    position: Array = np.zeros(3)
    eyes: Gaze = Gaze(0.0, 0.0)
    """Their turn in the head."""
    values: Array | None = None
    """Each of VALUES, from 0 to 1."""

    @property
    def shapes(self) -> Array | None:
        return None if self.values is None else self.values[: len(NAMES)]

    @property
    def angles(self) -> tuple[float, float, float]:
        """Yaw, pitch and roll in degrees with the signs of `Pose`, but composed as Ry Rx Rz."""
        (_, _, xz), (yx, yy, yz), (_, _, zz) = self.rotation.tolist()
        yaw, pitch, roll = math.atan2(xz, zz), math.atan2(-yz, math.hypot(yx, yy)), math.atan2(yx, yy)
        return math.degrees(yaw), math.degrees(pitch), math.degrees(roll)

    def following(self, faces: Sequence[Face], seconds: float) -> "Avatar":
        """The next frame's avatar, of the face with the lowest id."""
        face = min(faces, key=lambda face: face.id, default=None)
        if face is None or (pose := face.pose) is None:
            left = math.exp(-max(seconds - self.seconds, 0) / EASE_SECONDS)
            values = None if self.values is None else left * self.values
            eyes = Gaze(left * self.eyes.yaw, left * self.eyes.pitch)
            return Avatar(seconds, None, self.rotation, self.position, eyes, values)
        rows = pose.rotation.tolist()
        rotation = np.array(rows if face.camera.known else product(sight_rotation(pose.position), rows))
        if not (face.gaze and face.blendshapes and (shown := face.expression)):
            return Avatar(seconds, face, rotation, pose.position)
        eyes = Gaze(*gaze_angles(*product([face.gaze.direction.tolist()], rows)[0]))
        expression = 1 - shown.eye_left, 1 - shown.eye_right, shown.mouth_open, shown.smile
        values = np.array([*np.asarray(face.blendshapes).tolist(), *expression])
        return Avatar(seconds, face, rotation, pose.position, eyes, values)
