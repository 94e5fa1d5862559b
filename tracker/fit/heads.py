"""Running the face's prediction heads at a finished fit."""

import numpy as np

from tracker.arrays import Array, Points
from tracker.fit.state import State
from tracker.fit.step import Predictor
from tracker.model.face_heads import FaceHeads
from tracker.model.scheme import Scheme
from tracker.warp.software import SoftwareWarper


class HeadRunner:
    """Their patches are so small that a pass through OpenGL would cost more than it saved."""

    def __init__(self, heads: FaceHeads, scheme: Scheme) -> None:
        self._state = State(heads.mean, heads.roi)
        self._predictors = [Predictor(head, scheme, self._state, SoftwareWarper()) for head in heads.heads]
        self._values = [predictor.values for predictor in self._predictors]

    def __call__(self, image: Array, points: Points) -> Array:
        """A new array of every output, in order."""
        self._state.points[:] = points
        self._state.load_roi(image)
        for predictor in self._predictors:
            predictor()
        return np.concatenate(self._values)
