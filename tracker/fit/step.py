"""One step of a search: sample the image under the points, then move them."""

from typing import NamedTuple, Protocol

from tracker.arrays import Array
from tracker.fit.aam import CellSampler
from tracker.fit.asm import StripSampler
from tracker.fit.state import Shared, State
from tracker.fit.update import Updater, apply_update, make_updater
from tracker.jit import Box, kernel
from tracker.model.scheme import Scheme
from tracker.model.stage import CellStage, StripStage, Update
from tracker.warp.warper import Warper


class Sampler(Protocol):
    features: Array

    def read(self) -> None: ...


class _Bound(NamedTuple):
    updater: Updater
    shared: Shared
    features: Array


@kernel
def _update(box: Box) -> float:
    bound = box.value
    return apply_update(bound.updater, bound.shared, bound.features)


class LearntStep:
    """A sampler and the network that reads it."""

    def __init__(self, sampler: Sampler, update: Update, state: State) -> None:
        self.sampler = sampler
        self._box = Box(_Bound(make_updater(update), state.shared, sampler.features))

    def __call__(self) -> float:
        """Returns how far the points moved, in radii; or a scorer's score."""
        self.sampler.read()
        return _update(self._box)


def make_sampler(stage: CellStage | StripStage, scheme: Scheme, state: State, warper: Warper) -> Sampler:
    if isinstance(stage, CellStage):
        return CellSampler(stage.mesh, state, warper)
    return StripSampler(stage.spacing, scheme.neighbours, state)


def make_step(stage: CellStage | StripStage, scheme: Scheme, state: State, warper: Warper) -> LearntStep:
    return LearntStep(make_sampler(stage, scheme, state, warper), stage.update, state)
