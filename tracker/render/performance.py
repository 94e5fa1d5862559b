"""The demo's clip: an average 3D head that looks about, blinks, smiles and talks."""

import cv2
import numpy as np

from tracker.arrays import Array
from tracker.face.blendshapes import NAMES, indices
from tracker.face.face import Gaze
from tracker.face.pose import REST
from tracker.face.rotation import rotation_matrix
from tracker.render.bust import bust
from tracker.render.raster import rasterise
from tracker.render.synthetic import PERIOD, backdrop

DISTANCE, FIELD, CENTRE = 750.0, 312.0, np.array([0, -28, 0], np.float32)
"""In mm: how far the head is, the height of the picture there, and the point in its middle."""
FULL_GLANCE = 33.0  # degrees at which an eyeLook shape is 1

# Keyframes, as seconds: yaw, pitch and roll. The eyes lead, and the head follows.
_HEAD = {
    0.0: (0, 0, 0),
    0.9: (0, 0, 0),
    1.9: (-14, 2, -4),
    2.8: (-10, 0, -3),
    3.9: (32, -3, 4),
    4.5: (28, 0, 3),
    5.4: (0, -8, 0),
    6.6: (-6, 6, -2),
    7.8: (7, -2, 3),
    9.0: (-4, 4, 9),
    10.0: (-26, 8, 2),
    10.9: (-8, -6, -3),
    PERIOD: (0, 0, 0),
}
_GAZE = {
    0.0: (0, 0, 0),
    0.8: (0, 0, 0),
    0.95: (-20, 0, 0),
    1.5: (-32, -4, 0),
    2.7: (-30, -4, 0),
    2.9: (14, 0, 0),
    3.8: (48, -4, 0),
    4.4: (44, -4, 0),
    4.6: (4, -16, 0),
    5.5: (0, -22, 0),
    5.7: (0, 0, 0),
    9.4: (0, 0, 0),
    9.6: (-32, 16, 0),
    10.3: (-36, 18, 0),
    10.6: (0, 0, 0),
    PERIOD: (0, 0, 0),
}
_SMILE = {"mouthSmile": 0.85, "cheekSquint": 0.4, "mouthUpperUp": 0.3, "mouthLowerDown": 0.25}
_SYLLABLES = (
    {"jawOpen": 0.4, "mouthLowerDown": 0.3},
    {"jawOpen": 0.15, "mouthStretch": 0.4, "mouthUpperUp": 0.25},
    {"jawOpen": 0.25, "mouthFunnel": 0.6},
)
_GESTURES = (  # start, end, the seconds that each of those takes, and the shapes between them
    (1.2, 3.0, 0.45, _SMILE),
    (4.6, 5.9, 0.3, {"browInnerUp": 0.8, "browOuterUp": 0.8, "eyeWide": 0.5, "jawOpen": 0.45}),
    *((6.0 + 0.26 * n, 6.3 + 0.26 * n, 0.15, _SYLLABLES[n * n % 5 % 3]) for n in range(9)),
    (8.5, 9.5, 0.3, {"mouthSmileLeft": 0.8, "mouthSmileRight": 0.35}),
    (8.7, 9.3, 0.12, {"eyeBlinkLeft": 1.0, "cheekSquintLeft": 0.5}),
    (9.7, 10.7, 0.3, {"browDown": 0.8, "mouthPucker": 0.8}),
    (10.8, 11.8, 0.3, _SMILE),
    *((start, start + 0.26, 0.09, {"eyeBlink": 1.0}) for start in (0.5, 3.1, 6.9, 10.45)),
)


def _eased(share: float) -> float:
    share = min(max(share, 0.0), 1.0)
    return share * share * (3 - 2 * share)


def _between(keyframes: dict[float, tuple[int, int, int]], seconds: float) -> Array:
    times, values = list(keyframes), np.array(list(keyframes.values()), float)
    last = np.searchsorted(times, seconds, "right") - 1
    share = _eased((seconds - times[last]) / (times[last + 1] - times[last]))
    return values[last] + share * (values[last + 1] - values[last])


def script(seconds: float) -> tuple[Array, Gaze, Array]:
    """The head's yaw, pitch and roll, the gaze and the 52 blendshapes at this time."""
    seconds %= PERIOD
    angles, gaze, shapes = _between(_HEAD, seconds), _between(_GAZE, seconds), np.zeros(len(NAMES))
    for start, end, ramp, gesture in _GESTURES:
        for name, value in gesture.items():
            shapes[indices(name)] += value * _eased(min(seconds - start, end - seconds) / ramp)
    right, down, _ = (gaze - angles) / FULL_GLANCE
    lids = 1 - shapes[indices("eyeBlink")]
    shapes[indices("eyeLookDown")], shapes[indices("eyeLookUp")] = down * lids, -down * lids
    shapes[indices("eyeLookIn")], shapes[indices("eyeLookOut")] = (right, -right), (-right, right)
    return angles, Gaze(gaze[0], gaze[1]), shapes.clip(0, 1)


class Performance:
    """Draws `script`, with no OpenGL. The same time, the same frame."""

    def __init__(self, size: tuple[int, int] = (640, 480)) -> None:
        self._size, self._backdrop = np.array(size, np.float32), backdrop(*size)

    def frame(self, seconds: float) -> Array:
        """The uint8 BGR image at this time."""
        angles, gaze, shapes = script(seconds)
        vertices, colours = bust().posed(rotation_matrix(*angles) @ REST, shapes, gaze.direction)
        vertices -= CENTRE
        zoom = self._size[1] / FIELD * DISTANCE / (DISTANCE + vertices[:, 2:])
        vertices[:, :2] = vertices[:, :2] * zoom + (self._size - 1) / 2
        image = self._backdrop.copy()
        rasterise(vertices, bust().triangles, 255 * colours[:, ::-1], image)
        return cv2.GaussianBlur(image, (3, 3), 0.7)  # as a lens would, which also hides the jagged edges
