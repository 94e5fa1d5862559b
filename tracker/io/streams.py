"""One face's pose and expression over UDP, for opentrack, FaceOSC patches and VMC avatars."""

from __future__ import annotations

import logging
import math
import socket
import struct
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message_builder import OscMessageBuilder

from tracker.arrays import Array
from tracker.errors import TrackerError
from tracker.face.rotation import quaternion
from tracker.io.settings import Destination

if TYPE_CHECKING:
    from tracker.face.face import Face
    from tracker.model.model import Model

FACEOSC_POINTS = [point for point in range(68) if point not in (60, 64)]
FACEOSC_WIDTH = 40
# Pairs of iBUG points. FaceOSC's left is the image's.
FACEOSC_GESTURES = {
    "mouth/width": (48, 54),
    "mouth/height": (62, 66),
    "eyebrow/left": (38, 20),
    "eyebrow/right": (43, 23),
    "eye/left": (38, 41),
    "eye/right": (43, 46),
    "jaw": (33, 8),
    "nostrils": (31, 35),
}

Message = tuple[str, Sequence[Any]]

log = logging.getLogger(__name__)


def opentrack(face: Face | None, seconds: float) -> bytes | None:
    """Centimetres with y up, and degrees with pitch nose up, composed as Ry(yaw) Rx(pitch) Rz(roll)."""
    if face is None or face.pose is None:
        return None  # the packet has no way to say that the face is lost
    (x, y, z), rotation = face.pose.position / 10, face.pose.rotation
    yaw = math.atan2(rotation[0, 2], rotation[2, 2])
    pitch = math.atan2(rotation[1, 2], math.hypot(rotation[1, 0], rotation[1, 1]))
    roll = math.atan2(rotation[1, 0], rotation[1, 1])
    return struct.pack("<6d", x, -y, z, *map(math.degrees, (yaw, pitch, roll)))


def faceosc(face: Face | None, seconds: float) -> bytes:
    if face is None or (pose := face.pose) is None or (points3d := face.points3d) is None:
        return _bundle([("/found", [0])])
    points3d = points3d * (FACEOSC_WIDTH / np.linalg.norm(points3d[16] - points3d[0]))
    starts, ends = zip(*FACEOSC_GESTURES.values(), strict=True)
    gestures = np.linalg.norm(points3d[list(starts)] - points3d[list(ends)], axis=1).tolist()
    points = face.points[FACEOSC_POINTS]
    scale = math.sqrt(points.var(0).sum() / points3d[FACEOSC_POINTS, :2].var(0).sum())
    return _bundle(
        [
            ("/found", [1]),
            ("/pose/position", points.mean(0).tolist()),
            ("/pose/scale", [scale]),
            ("/pose/orientation", [math.radians(angle) for angle in (pose.pitch, pose.yaw, pose.roll)]),
            *((f"/gesture/{name}", [size]) for name, size in zip(FACEOSC_GESTURES, gestures, strict=True)),
            ("/raw", points.ravel().tolist()),
        ]
    )


def vmc(face: Face | None, seconds: float) -> bytes:
    messages: list[Message] = [("/VMC/Ext/OK", [1]), ("/VMC/Ext/T", [float(seconds)])]
    if face and face.pose:
        # Unity's axes are the subject's right, up and forward: ours negated, which leaves a rotation alone.
        # A bone's position is relative to its parent, so the head's distance from the camera has no place.
        messages.append(("/VMC/Ext/Bone/Pos", ["Head", 0.0, 0.0, 0.0, *quaternion(face.pose.rotation)]))
    if face and (shown := face.expression):
        shapes = {
            "A": shown.mouth_open,
            "Blink_L": 1 - shown.eye_left,
            "Blink_R": 1 - shown.eye_right,
            "Joy": shown.smile,
        }
        messages += [("/VMC/Ext/Blend/Val", [name, float(value)]) for name, value in shapes.items()]
        messages.append(("/VMC/Ext/Blend/Apply", []))
    return _bundle(messages)


def _bundle(messages: Iterable[Message]) -> bytes:
    bundle = OscBundleBuilder(IMMEDIATELY)
    for address, values in messages:
        message = OscMessageBuilder(address)
        for value in values:
            message.add_arg(value)
        bundle.add_content(message.build())
    return bundle.build().dgram


PACKETS: dict[str, Callable[[Face | None, float], bytes | None]] = {
    "opentrack": opentrack,
    "faceosc": faceosc,
    "vmc": vmc,
}


class Sender:
    """Sends the face with the lowest id. It never waits, whether or not anything is listening."""

    def __init__(self, destination: Destination, model: Model) -> None:
        protocol, host, port = destination
        if model.shape3d is None:
            raise TrackerError(
                f"{protocol} needs a head pose, which this model lacks: use `-o -` for its points"
            )
        if protocol == "faceosc" and model.scheme.count != 68:
            raise TrackerError(f"faceosc needs iBUG's 68 points, and this model has {model.scheme.count}")
        try:
            # Once, since a look-up can stall. IPv4 first: that is where these programs listen.
            found = socket.getaddrinfo(host, port, type=socket.SOCK_DGRAM)
        except (OSError, UnicodeError) as error:
            raise TrackerError(
                f"cannot find the host {host!r}: check the name, or give its address"
            ) from error
        family, _, _, _, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
        self._address = address
        self._socket = socket.socket(family, socket.SOCK_DGRAM)
        self._socket.setblocking(False)
        self._protocol, self._warned = protocol, False
        log.info("sending %s to %s port %d", protocol, host, port)

    def write(self, number: int, seconds: float, faces: Sequence[Face], image: Array) -> None:
        packet = PACKETS[self._protocol](min(faces, key=lambda face: face.id, default=None), seconds)
        try:
            if packet:
                self._socket.sendto(packet, self._address)
        except OSError as error:
            if not self._warned:
                log.warning("cannot send %s (%s): tracking goes on", self._protocol, error.strerror)
            self._warned = True

    def close(self) -> None:
        self._socket.close()
