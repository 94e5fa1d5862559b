"""iFacialMocap's text datagram. Its sides are mirrored: `_L` is the performer's right."""

import re

from tracker.face.blendshapes import INDEX, NAMES, TWINS
from tracker.io.streams.avatar import Avatar


def _name(name: str) -> str:
    return name if re.fullmatch("(jaw|mouth)(Left|Right)", name) else re.sub("(L)eft|(R)ight", r"_\1\2", name)


# VRCFaceTracking drops the first field, so that is the one that it can best do without.
_FIELDS = [(_name(name), TWINS[INDEX[name]]) for name in sorted(NAMES, key=lambda name: name != "tongueOut")]


def ifacialmocap(avatar: Avatar) -> list[bytes]:
    if avatar.face is None or avatar.shapes is None:
        return []
    values = (100 * avatar.shapes).round().astype(int).tolist()
    (yaw, pitch, roll), (x, y, z) = avatar.angles, (-avatar.position / 1000).tolist()
    eye = f"{avatar.eyes.pitch:.3f},{avatar.eyes.yaw:.3f},0"
    # So many decimals that no packet repeats, which some receivers take for a lost face.
    head = ",".join(f"{value:.6f}" for value in (pitch, yaw, roll, x, y, z))
    shapes = "".join(f"{name}-{values[index]}|" for name, index in _FIELDS)
    return [f"{shapes}=head#{head}|rightEye#{eye}|leftEye#{eye}|".encode()]
