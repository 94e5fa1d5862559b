"""A `Network` in floating point, with its forward and backward passes on a batch."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tracker.arrays import Array


class Weights(NamedTuple):
    local: Array
    local_biases: Array
    hidden: Array
    hidden_biases: Array
    output: Array
    output_biases: Array

    def views(self, flat: Array) -> "Weights":
        """Parts of one flat array, with these weights' shapes."""
        parts = np.split(flat, np.cumsum([part.size for part in self])[:-1])
        return Weights(*(part.reshape(like.shape) for part, like in zip(parts, self, strict=True)))


def _by_window(values: Array, windows: int) -> Array:
    return values.reshape(len(values), windows, -1).transpose(1, 0, 2)


def forward(
    w: Weights, taps: Array, extras: Array, kept: Array | float, linear: int
) -> tuple[Array, Array, Array, Array]:
    """The outputs for (B, G * F) window `taps`, then the hidden layer, its inputs and the filters' gates.

    `kept` is the dropout mask of the filters' responses.
    """
    groups = len(w.local)
    responses = np.empty((len(taps), w.local_biases.size), taps.dtype)
    np.matmul(_by_window(taps, groups), w.local, out=_by_window(responses, groups))
    responses += w.local_biases.ravel()
    gates = (responses > 0) * kept
    inputs = np.hstack([responses * gates, extras])
    hidden = inputs @ w.hidden + w.hidden_biases
    np.maximum(hidden[:, linear:], 0, out=hidden[:, linear:])
    return hidden @ w.output + w.output_biases, hidden, inputs, gates


def backpropagate(
    w: Weights,
    taps: Array,
    extras: Array,
    kept: Array,
    linear: int,
    gradient: Callable[[Array], Array],
    out: Weights,
) -> None:
    """Fill `out` with the loss's gradient for each weight, given a function for that of the outputs."""
    outputs, hidden, inputs, gates = forward(w, taps, extras, kept, linear)
    delta = gradient(outputs).astype(taps.dtype, copy=False)
    np.matmul(hidden.T, delta, out=out.output)
    delta.sum(0, out=out.output_biases)
    delta = delta @ w.output.T
    delta[:, linear:] *= hidden[:, linear:] > 0
    np.matmul(inputs.T, delta, out=out.hidden)
    delta.sum(0, out=out.hidden_biases)
    delta = delta @ w.hidden[: w.local_biases.size].T
    delta *= gates
    np.matmul(_by_window(taps, len(w.local)).mT, _by_window(delta, len(w.local)), out=out.local)
    delta.sum(0, out=out.local_biases.reshape(-1))
