"""Running the face's prediction heads at a finished fit."""

import numpy as np

from tracker.arrays import Array, Points
from tracker.fit.state import State
from tracker.fit.step import Predictor, Step
from tracker.model.face_heads import FaceHeads
from tracker.model.file import load_model
from tracker.model.model import Model
from tracker.warp.software import SoftwareWarper


class HeadRunner:
    """Their patches are so small that a pass through OpenGL would cost more than it saved."""

    def __init__(self, heads: FaceHeads, model: Model) -> None:
        self._state = state = State(heads.mean, heads.roi)
        self._predictors = [Predictor(head, model.scheme, state, SoftwareWarper()) for head in heads.heads]
        self._values = [predictor.values for predictor in self._predictors]
        foreign = model.provenance.base or not np.array_equal(model.shape.mean, heads.mean)
        self._refit = _Refit(load_model()) if foreign else None

    def __call__(self, image: Array, points: Points) -> Array:
        """A new array of every output, in order."""
        self._state.load(image, self._refit(image, points) if self._refit else points)
        for predictor in self._predictors:
            predictor()
        return np.concatenate(self._values)


class _Refit:
    """The heads learnt from one model's points, and miss blinks on lids that never quite shut."""

    def __init__(self, model: Model) -> None:
        self._state = state = State(model.shape.mean, model.roi)
        self._astray = model.schedule.astray
        stages = model.cascade[model.schedule.track_from :]
        self._steps = [Step(stage, model.scheme, state, SoftwareWarper()) for stage in stages]

    def __call__(self, image: Array, points: Points) -> Points:
        self._state.load(image, points)
        moved = max(step() for step in self._steps)
        return points if moved > self._astray else self._state.points
