"""iFacialMocap's text datagram. Its sides are mirrored: `_L` is the performer's right."""

import re

from tracker.face.blendshapes import INDEX, NAMES, TWINS
from tracker.io.streams.avatar import Avatar


def _name(name: str) -> str:
    return name if re.fullmatch("(jaw|mouth)(Left|Right)", name) else re.sub("(L)eft|(R)ight", r"_\1\2", name)


# VRCFaceTracking drops the first field, so that is the one that it can best do without.
_NAMES = sorted(NAMES, key=lambda name: name != "tongueOut")
_FIELDS = "".join(f"{_name(name)}-%d|" for name in _NAMES)
_ORDER = TWINS[[INDEX[name] for name in _NAMES]].tolist()


def ifacialmocap(avatar: Avatar) -> list[bytes]:
    if avatar.face is None or avatar.values is None:
        return []
    values = avatar.values.tolist()
    shapes = _FIELDS % tuple([100 * values[place] + 0.5 for place in _ORDER])
    (yaw, pitch, roll), (x, y, z) = avatar.angles, avatar.position.tolist()
    eye = f"{avatar.eyes.pitch:.3f},{avatar.eyes.yaw:.3f},0"
    # So many decimals that no packet repeats, which some receivers take for a lost face.
    head = f"{pitch:.6f},{yaw:.6f},{roll:.6f},{-x / 1000:.6f},{-y / 1000:.6f},{-z / 1000:.6f}"
    return [f"{shapes}=head#{head}|rightEye#{eye}|leftEye#{eye}|".encode()]
