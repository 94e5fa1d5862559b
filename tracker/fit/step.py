"""Running a stage or a head: sample the image under the points, then move them or predict from them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from tracker.arrays import Array
from tracker.compiled.jit import Handle, bind, kernel
from tracker.fit.state import Shared, State
from tracker.fit.strip_features import StripSampler
from tracker.fit.texture_features import PatchSampler
from tracker.fit.update import PackedRegressor, apply_update, pack_regressor, regress
from tracker.model.features import Features, Patch
from tracker.model.scheme import Scheme
from tracker.model.stage import CascadeStage, Head, Regressor
from tracker.warp.warper import Warper


class Sampler(Protocol):
    features: Array
    read: Callable[[], object]


class _Joined:
    """Several samplers' features, one set after another."""

    def __init__(self, samplers: Sequence[Sampler]) -> None:
        self._samplers = samplers
        self._parts = [sampler.features for sampler in samplers]
        self.features = np.concatenate(self._parts)
        self.read: Callable[[], object] = self._read

    def _read(self) -> None:
        for sampler in self._samplers:
            sampler.read()
        np.concatenate(self._parts, out=self.features)


def make_sampler(features: Sequence[Features], scheme: Scheme, state: State, warper: Warper) -> Sampler:
    samplers: list[Sampler] = [
        PatchSampler(each, state, warper)
        if isinstance(each, Patch)
        else StripSampler(each, scheme.neighbours, state)
        for each in features
    ]
    return samplers[0] if len(samplers) == 1 else _Joined(samplers)


class _Bound(NamedTuple):
    regressor: PackedRegressor
    shared: Shared
    features: Array


@kernel
def _run(handle: Handle, move: bool) -> float:
    regressor, shared, features = handle.value
    regress(regressor, shared, features)
    return apply_update(regressor, shared) if move else regressor.network.result[0]


class _Runner:
    def __init__(
        self, regressor: Regressor, scheme: Scheme, state: State, warper: Warper, *, move: bool
    ) -> None:
        self.sampler = make_sampler(regressor.features, scheme, state, warper)
        self._regressor = pack_regressor(regressor)
        self._run = bind(_run, Handle(_Bound(self._regressor, state.shared, self.sampler.features)), move)


class Step(_Runner):
    def __init__(self, stage: CascadeStage, scheme: Scheme, state: State, warper: Warper) -> None:
        super().__init__(stage.regressor, scheme, state, warper, move=True)

    def __call__(self) -> float:
        """Move the state's points. Returns how far, in radii."""
        self.sampler.read()
        return self._run()


class Predictor(_Runner):
    def __init__(self, head: Head, scheme: Scheme, state: State, warper: Warper) -> None:
        super().__init__(head.regressor, scheme, state, warper, move=False)
        parts = np.split(self._regressor.network.result, np.cumsum([output.size for output in head.outputs]))
        self.values = self._regressor.network.result[: head.regressor.network.outputs]
        """The last call's outputs, before their activations."""
        self._outputs = list(zip(head.outputs, parts, strict=False))

    def __call__(self) -> float:
        """Run the head at the state's points. Returns its first output, which for a verifier is the score."""
        self.sampler.read()
        return self._run()

    def outputs(self) -> dict[str, Array]:
        """New arrays of the last call's outputs, by name."""
        return {
            output.name: 0.5 + 0.5 * np.tanh(0.5 * values)
            if output.activation == "sigmoid"
            else values.copy()
            for output, values in self._outputs
        }
