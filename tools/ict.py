"""ICT-FaceKit's head, with ARKit's 52 shapes. Centimetres; x is the subject's left, y up and z forward."""

from pathlib import Path

import numpy as np

from tools.geometry import Array
from tracker.face import blendshapes

IDENTITY_MODES = 50
FACE, SKIN = slice(0, 9409), slice(0, 11248)
SKIN_AND_SOCKETS, MOUTH_SOCKET = slice(0, 14062), slice(11248, 13294)
GUMS_AND_TONGUE, TEETH = slice(14062, 17039), slice(17039, 21451)
EYEBALLS = slice(23021, 23791), slice(21451, 22221)
UPPER_LASHES = slice(26035, 26149), slice(25351, 25465)
"""As with EYEBALLS, the subject's right comes first."""


class Ict:
    """The arrays of ict_facekit.npz. It has no tongueOut, so that shape's offsets are zero."""

    def __init__(self, path: Path) -> None:
        with np.load(path) as file:
            self.neutral: Array = file["neutral"]
            self.triangles: Array = file["triangles"]
            self.identity: Array = file["identity"][:IDENTITY_MODES].astype(np.float32)
            self.uv = np.zeros((len(self.neutral), 2), np.float32)
            self.uv[self.triangles] = file["uv"][file["uv_triangles"]]
            names, offsets = file["names"], file["expression"]
        self.shapes = np.zeros((len(blendshapes.NAMES), *self.neutral.shape), np.float32)
        for name, offset in zip(names, offsets, strict=True):
            sided = name.replace("_L", "Left").replace("_R", "Right")
            for candidate in {sided, name.split("_")[0]} & set(blendshapes.NAMES):  # Two come in halves.
                self.shapes[blendshapes.INDEX[candidate]] += offset

    def part(self, vertices: slice) -> Array:
        """The triangles of a range of vertices, numbered from its start."""
        inside = ((self.triangles >= vertices.start) & (self.triangles < vertices.stop)).all(axis=1)
        return self.triangles[inside] - np.int32(vertices.start)
