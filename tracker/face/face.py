"""One face in one frame, as plain data."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tracker.arrays import Array, Points
from tracker.face.blendshapes import PRESENT, ActionUnits, Blendshapes
from tracker.face.camera import Camera
from tracker.model.face_mesh import POINTS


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


class Gaze(NamedTuple):
    """Where the eyes point, head included: azimuth and elevation, in degrees with the signs of `Pose`."""

    yaw: float
    pitch: float

    @property
    def direction(self) -> Array:
        """The unit vector. Straight at a camera is (0, 0, -1)."""
        yaw, pitch = math.radians(self.yaw), math.radians(self.pitch)
        return np.array([-math.sin(yaw) * math.cos(pitch), math.sin(pitch), -math.cos(pitch) * math.cos(yaw)])

    @property
    def angles(self) -> Array:
        """OpenFace's `gaze_angle_x` and `gaze_angle_y`, in radians: positive is image-right, and down."""
        x, y, z = self.direction.tolist()
        return np.array([math.atan2(x, -z), math.atan2(y, -z)])


def gaze_angles(x: float, y: float, z: float) -> tuple[float, float]:
    """The yaw and pitch of a `Gaze.direction` of any length."""
    return math.degrees(math.atan2(-x, -z)), math.degrees(math.atan2(y, math.hypot(x, z)))


@dataclass(slots=True, eq=False, repr=False)
class Face:
    """What was measured of one face. Whatever the model cannot give is None."""

    points: Points
    """(N, 2) float32 x, y in pixels."""
    id: int
    confidence: float
    seconds: float = 0.0
    frame_size: tuple[int, int] = (0, 0)
    """Width and height."""
    camera: Camera = field(default_factory=Camera)
    pose: Pose | None = None
    points3d: Array | None = None
    """(N, 3) float32 in mm from the camera: X is image-right, Y down and Z away."""
    expression: Expression | None = None
    visibility: Array | None = None
    """(N,) float32 from 0 to 1: that each point is in view, and not covered, turned away or out of frame."""
    pupils: Points | None = None
    """(2, 2) float32 pixels: the right eye's centre, then the left's."""
    gaze: Gaze | None = None
    blendshapes: Blendshapes | None = None
    action_units: ActionUnits | None = None

    @property
    def action_units_present(self) -> Array | None:
        """Whether each of `action_units`, in order, is strong enough to count."""
        return None if self.action_units is None else np.asarray(self.action_units) >= PRESENT

    @property
    def mesh(self) -> Array | None:
        """(V, 3) float32 in the axes of `points3d`, or None unless the points are iBUG's 68.

        It is fitted each time that it is read. `Model.mesh` has its triangles and texture coordinates.
        """
        # Only iBUG's points have an expression, and recordings keep that too.
        if (
            self.expression is None
            or self.pose is None
            or self.points3d is None
            or len(self.points) != POINTS
        ):
            return None
        from tracker.face.mesh import fit_mesh

        sight = self.pose.position if self.camera.known else np.array([0.0, 0.0, 1.0])
        blendshapes = None if self.blendshapes is None else np.asarray(self.blendshapes)
        return fit_mesh(self.points3d, self.pose.rotation, self.pose.position, sight, blendshapes)

    def project(self, points3d: Array) -> Points | None:
        """The (M, 2) pixels of (M, 3) points near this face, given in mm as `points3d` is."""
        if self.pose is None:
            return None
        fx, fy, cx, cy = self.camera.intrinsics(self.frame_size)
        points3d = np.asarray(points3d)
        depth = points3d[..., 2:] if self.camera.known else self.pose.position[2]
        return points3d[..., :2] / depth * (fx, fy) + (cx, cy)

    def __repr__(self) -> str:
        x, y = self.points.mean(0)
        return f"<Face {self.id} at ({x:.0f}, {y:.0f}), confidence {self.confidence:.2f}>"
