"""The learnt parts of a fit: stages, which move the points, and heads, which predict anything else."""

from dataclasses import dataclass
from typing import Literal

from tracker.arrays import Array
from tracker.errors import TrackerError
from tracker.model.features import Features
from tracker.model.network import Network


@dataclass(frozen=True, eq=False)
class Regressor:
    """A network on `features`, numbered one set after another, and on the current shape.

    The unposed shape is `mean + b @ basis`, where `basis` is (P, 2N) and orthonormal. The network's extra
    inputs are `b * gains`.
    """

    features: tuple[Features, ...]
    basis: Array
    gains: Array
    network: Network

    def __post_init__(self) -> None:
        if self.basis.ndim != 2 or not self.gains.shape == self.basis.shape[:1] == (self.network.extras,):
            raise TrackerError("a regressor's basis does not match its network")
        if not self.features or not len(self.basis):
            raise TrackerError("a regressor needs features and a basis")

    def check_points(self, count: int) -> None:
        if self.basis.shape[1] != 2 * count:
            raise TrackerError("a regressor is for another number of points")
        self.network.check_reads(sum(features.size(count) for features in self.features))


@dataclass(frozen=True, eq=False)
class CascadeStage:
    """One step of supervised descent: the regressor predicts the change in its own parameters b."""

    regressor: Regressor

    def __post_init__(self) -> None:
        if self.regressor.network.outputs != len(self.regressor.basis):
            raise TrackerError("a stage must predict each of its parameters")


@dataclass(frozen=True)
class Output:
    """`size` consecutive outputs of a head's network."""

    name: str
    size: int = 1
    activation: Literal["linear", "sigmoid"] = "linear"


@dataclass(frozen=True, eq=False)
class Head:
    """A prediction head: named values, read from the image under a finished fit."""

    regressor: Regressor
    outputs: tuple[Output, ...]

    def __post_init__(self) -> None:
        sizes = [output.size for output in self.outputs]
        if min(sizes, default=0) < 1 or sum(sizes) != self.regressor.network.outputs:
            raise TrackerError("a head must name each of its network's outputs")
