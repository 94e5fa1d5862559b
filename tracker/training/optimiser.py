"""Learning a `Network` by gradient descent."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tracker.arrays import Array
from tracker.compiled.jit import kernel
from tracker.model.network import Layer, Network
from tracker.training.parallel import in_parallel

FILTERS = 16
"""The filters that read each window of features."""
CODE = 100.0
"""Features are held as bytes: this many steps to one."""
_SHARD, _SHARDS = 192, 2
"""A batch is this many samples on each of this many threads, whatever the machine, so results repeat."""

Gradient = Callable[[Array, Array], Array]
"""The loss's gradient for each of a batch's outputs, given those outputs and the batch's sample numbers."""


@kernel
def encode(features: Array, codes: Array) -> None:
    for i in range(len(codes)):
        codes[i] = np.int32(min(features[i] * np.float32(CODE) + np.float32(0.5), np.float32(255)))


class Samples(NamedTuple):
    codes: Array
    """(S, D) uint8 features."""
    extras: Array
    """(S, P) float32."""


class OptimiserSettings(NamedTuple):
    """`decay` pulls the weights toward zero or, if `anchored`, toward where they began."""

    epochs: float
    rate: float = 6e-3
    decay: float = 0.15
    dropout: float = 0.05
    anchored: bool = False


class _Weights(NamedTuple):
    local: Array
    local_biases: Array
    hidden: Array
    hidden_biases: Array
    output: Array
    output_biases: Array


def blank_network(
    windows: Array, extras: int, linear: int, hidden: int, outputs: int, rng: np.random.Generator
) -> Network:
    """A random start for `refine`."""

    def layer(gain: float, *shape: int) -> Layer:
        return Layer.quantised(
            rng.normal(0, gain / np.sqrt(shape[-2]), shape), np.zeros(shape[:-2] + shape[-1:])
        )

    inputs, middle = len(windows) * FILTERS + extras, linear + hidden
    return Network(
        windows,
        layer(2, *windows.shape, FILTERS),
        layer(1, inputs, middle),
        linear,
        layer(0, middle, outputs),
    )


@kernel
def _gather(codes: Array, rows: Array, taps: Array, centre: Array, out: Array) -> None:
    for i in range(len(rows)):
        row = codes[rows[i]]
        for j in range(len(taps)):
            out[i, j] = row[taps[j]] * np.float32(1 / CODE) - centre[j]


@kernel
def _adam(values: Array, gradients: Array, moments: Array, home: Array, rate: float, pull: float) -> None:
    mean, square = moments[0], moments[1]
    for i in range(len(values)):
        gradient = gradients[0, i] + gradients[1, i]
        mean[i] += np.float32(0.1) * (gradient - mean[i])
        square[i] += np.float32(0.01) * (gradient * gradient + np.float32(1e-12) - square[i])
        values[i] -= np.float32(pull) * (values[i] - home[i]) + np.float32(rate) * mean[i] / np.sqrt(
            square[i]
        )


def _split(flat: Array, like: list[Array]) -> _Weights:
    parts = np.split(flat, np.cumsum([part.size for part in like])[:-1])
    return _Weights(*(part.reshape(model.shape) for part, model in zip(parts, like, strict=True)))


def _by_window(values: Array, windows: int) -> Array:
    return values.reshape(len(values), windows, -1).transpose(1, 0, 2)


def _backpropagate(
    w: _Weights,
    seen: Array,
    extras: Array,
    kept: Array,
    linear: int,
    loss: Callable[[Array], Array],
    out: _Weights,
) -> None:
    groups, filters = len(w.local), w.local_biases.size
    responses = np.empty((len(seen), filters), np.float32)
    np.matmul(_by_window(seen, groups), w.local, out=_by_window(responses, groups))
    responses += w.local_biases.ravel()
    passed = (responses > 0) * kept
    inputs = np.hstack([responses * passed, extras])
    middle = inputs @ w.hidden + w.hidden_biases
    np.maximum(middle[:, linear:], 0, out=middle[:, linear:])

    slope = loss(middle @ w.output + w.output_biases).astype(np.float32)
    np.matmul(middle.T, slope, out=out.output)
    slope.sum(0, out=out.output_biases)
    slope = slope @ w.output.T
    slope[:, linear:] *= middle[:, linear:] > 0
    np.matmul(inputs.T, slope, out=out.hidden)
    slope.sum(0, out=out.hidden_biases)
    slope = slope @ w.hidden[:filters].T
    slope *= passed
    np.matmul(_by_window(seen, groups).transpose(0, 2, 1), _by_window(slope, groups), out=out.local)
    slope.sum(0, out=out.local_biases.reshape(-1))


def refine(
    network: Network,
    samples: Samples,
    gradient: Gradient,
    units: Array,
    optimiser: OptimiserSettings,
    rng: np.random.Generator,
) -> Network:
    """Improve `network` with Adam. `units` is the typical size of each output."""
    taps, count = network.windows.ravel().astype(np.uint32), len(samples.codes)
    centre = (samples.codes[:: count // 2000 + 1].mean(0) / CODE).astype(np.float32)[network.windows]
    # Centred inputs and outputs of unit size descend well. Both changes fold back into the weights.
    local, hidden, output = network.local, network.hidden, network.output
    recentred = local.biases + network.trained * np.einsum("gf,gfu->gu", centre, local.matrix)
    parts = [
        local.matrix,
        recentred,
        hidden.matrix,
        hidden.biases,
        output.matrix / units,
        output.biases / units,
    ]
    values = np.concatenate([part.ravel() for part in parts], dtype=np.float32)
    gradients, moments = np.zeros((2, _SHARDS, len(values)), np.float32)
    home = values * optimiser.anchored
    w, jacobian = _split(values, parts), [_split(shard, parts) for shard in gradients]
    seen = np.empty((_SHARDS, _SHARD, len(taps)), np.float32)
    masks = (rng.random((16 * _SHARD, local.biases.size)) >= optimiser.dropout) / np.float32(
        1 - optimiser.dropout
    )

    def learn(job: tuple[int, Array, int]) -> None:
        shard, rows, first = job
        _gather(samples.codes, rows, taps, centre.ravel(), seen[shard])
        extras, kept = samples.extras[rows], masks[first : first + _SHARD]
        _backpropagate(
            w,
            seen[shard],
            extras,
            kept,
            network.linear,
            lambda y: gradient(y * units, rows) * units,
            jacobian[shard],
        )

    steps = max(int(optimiser.epochs * count) // (_SHARD * _SHARDS), 1)
    order = np.concatenate([rng.permutation(count) for _ in range(steps * _SHARD * _SHARDS // count + 1)])
    for step, batch in enumerate(order[: steps * _SHARD * _SHARDS].reshape(steps, _SHARDS, _SHARD)):
        in_parallel(
            learn, [(shard, rows, int(rng.integers(15 * _SHARD))) for shard, rows in enumerate(batch)]
        )
        rate = (
            optimiser.rate
            * min((step + 1) / min(60, steps / 5), 1, 1.4 * (1 - step / steps))
            * np.sqrt(1 - 0.99 ** (step + 1))
        )
        _adam(values, gradients, moments, home, rate, rate * optimiser.decay)

    return Network(
        network.windows,
        Layer.quantised(w.local, w.local_biases - np.einsum("gf,gfu->gu", centre, w.local)),
        Layer.quantised(w.hidden, w.hidden_biases),
        network.linear,
        Layer.quantised(w.output * units, w.output_biases * units),
    )
