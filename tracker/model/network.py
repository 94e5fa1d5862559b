"""The learnt maps from what a step samples to what it predicts."""

from dataclasses import dataclass

import numpy as np

from tracker.arrays import Array
from tracker.errors import TrackerError


@dataclass(frozen=True, eq=False)
class Layer:
    """outputs = inputs @ weights * scales + biases, for `weights` of shape (..., inputs, outputs).

    They are int8, which halves what a cold cache must fetch, or else int16.
    """

    weights: Array
    scales: Array
    biases: Array

    def __post_init__(self) -> None:
        outputs = self.weights.shape[:-2] + self.weights.shape[-1:]
        if self.weights.dtype not in (np.int8, np.int16) or self.weights.ndim < 2:
            raise TrackerError("a layer's weights must be an int8 or int16 matrix")
        if not self.scales.shape == self.biases.shape == outputs:
            raise TrackerError("a layer needs one scale and one bias for each output")

    @classmethod
    def quantised(cls, weights: Array, biases: Array, dtype: type[np.int8 | np.int16] = np.int8) -> "Layer":
        scales = np.maximum(np.abs(weights).max(-2, initial=0), 1e-20) / np.iinfo(dtype).max
        integers = np.rint(weights / scales[..., None, :]).astype(dtype)
        return cls(integers, scales.astype(np.float32), biases.astype(np.float32))

    @property
    def matrix(self) -> Array:
        return self.weights * self.scales[..., None, :]


@dataclass(frozen=True, eq=False)
class Network:
    """A linear map with one hidden layer beside it, fed by small rectified filters over windows of features.

    Row g of `windows` (G, F) lists the features that `local` (G, F, filters) reads. `hidden` takes those
    filters' responses and then any extra values; its first `linear` outputs are not rectified.
    """

    windows: Array
    local: Layer
    hidden: Layer
    linear: int
    output: Layer

    def __post_init__(self) -> None:
        if self.windows.dtype != np.int32 or self.windows.ndim != 2:
            raise TrackerError("a network's windows must be rows of int32")
        if self.local.weights.shape[:-1] != self.windows.shape or self.windows.min(initial=0) < 0:
            raise TrackerError("a network's filters do not match its windows")
        if self.hidden.weights.ndim != 2 or self.extras < 0:
            raise TrackerError("a network's hidden layer does not match its filters")
        if self.output.weights.shape[:-1] != self.hidden.biases.shape or self.linear < 0:
            raise TrackerError("a network's output layer does not match its hidden layer")

    @property
    def extras(self) -> int:
        return len(self.hidden.weights) - self.local.biases.size

    @property
    def outputs(self) -> int:
        return len(self.output.biases)

    @property
    def trained(self) -> bool:
        """A blank network, from which training starts, predicts nothing."""
        return bool(self.output.weights.any())

    def check_reads(self, features: int) -> None:
        if self.windows.max(initial=0) >= features:
            raise TrackerError("a network reads features that its stage does not have")
