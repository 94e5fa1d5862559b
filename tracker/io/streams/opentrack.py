"""opentrack's "UDP over network" input."""

import struct

from tracker.io.streams.avatar import Avatar


def opentrack(avatar: Avatar) -> list[bytes]:
    """Centimetres with y up, and degrees with pitch nose up."""
    if avatar.face is None:
        return []  # the packet has no way to say that the face is lost
    (x, y, z), (yaw, pitch, roll) = avatar.position / 10, avatar.angles
    return [struct.pack("<6d", x, -y, z, yaw, -pitch, roll)]
