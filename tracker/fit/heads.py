"""Running the face's prediction heads at a finished fit."""

from collections.abc import Sequence

import numpy as np

from tracker.arrays import Array, Points
from tracker.compiled.handle import Chain, Handle, bind, run_chain
from tracker.compiled.jit import routine
from tracker.compiled.memory import padded
from tracker.fit.state import ANY_POINTS, State, move, roi_link
from tracker.fit.step import Predictor, Step
from tracker.model.face_heads import SIZES, FaceHeads
from tracker.model.file import load_model
from tracker.model.model import Model
from tracker.warp.software import SoftwareWarper


@routine
def _run(table: Handle, state: Handle, points: Points) -> None:
    move(state, points)
    run_chain(table, state)


class HeadRunner:
    """Their patches are so small that a pass through OpenGL would cost more than it saved."""

    def __init__(self, heads: FaceHeads, model: Model, state: State) -> None:
        foreign = model.provenance.base or not np.array_equal(model.shape.mean, heads.mean)
        self._refit = _Refit(load_model()) if foreign else None
        self._state = state = self._refit.state if self._refit else state
        room, links, first = padded(count := sum(SIZES.values())), [roi_link(heads.roi)], 0
        described: Sequence[object] = []
        for head in heads.heads:
            predictor = Predictor(head, model.scheme, state, SoftwareWarper(), room[first:])
            # Where a head's patches begin with the last one's, their features are still in place.
            keys = [patch.key for patch in predictor.patches]
            kept = predictor.patches[: len(described)] if keys[: len(described)] == described else []
            links += predictor.links[sum(len(patch.links) for patch in kept) :]
            first, described = first + head.regressor.network.outputs, keys
        self.chain, self._values = Chain(links, state.handle), room[:count]
        self.run = bind(_run, self.chain.table, state.handle, then=[ANY_POINTS])

    def __call__(self, image: Array, points: Points) -> Array:
        """Every output in order, until the next call, at float32 points just fitted to `image`."""
        if self._refit:
            points = self._refit(image, points)
        else:
            self._state.revisit(image)
        self.run(points)
        return self._values


class _Refit:
    """The heads learnt from one model's points, and miss blinks on lids that never quite shut."""

    def __init__(self, model: Model) -> None:
        self.state = state = State(model.shape.mean, model.roi)
        self._astray = model.schedule.astray
        stages = model.cascade[model.schedule.track_from :]
        self._steps = [Step(stage, model.scheme, state, SoftwareWarper()) for stage in stages]

    def __call__(self, image: Array, points: Points) -> Points:
        self.state.load(image, points)
        moved = max(step() for step in 2 * self._steps)  # one pass leaves shut lids ajar
        return points if moved > self._astray else self.state.points
