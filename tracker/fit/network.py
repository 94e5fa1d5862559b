"""Running a `Network`."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from tracker.arrays import Array
from tracker.compiled.jit import subkernel
from tracker.compiled.simd import LANES, fill, load, maximum, padded, round_up, store
from tracker.model.network import Layer, Network

_BLOCK = 4 * LANES
"""Outputs summed at once: four independent sums keep the multipliers busy."""


class Dense(NamedTuple):
    inputs: int
    outputs: int
    weights: Array
    """Flat (blocks, inputs, _BLOCK)."""
    scales: Array
    biases: Array
    floors: Array
    """0 for a rectified output, and minus infinity for a linear one."""


class PackedNetwork(NamedTuple):
    """A network as the kernels read it, with room to work."""

    windows: Array
    filters: Array
    scales: Array
    biases: Array
    hidden: Dense
    output: Dense
    responses: Array
    """The filters' responses, and then the extra values, which the caller writes from `first_extra`."""
    first_extra: int
    active: Array
    middle: Array
    result: Array


def _flat(values: Array, dtype: DTypeLike = np.float32) -> Array:
    flat = padded(values.size, dtype)
    flat[: values.size] = values.ravel()
    return flat


def _dense(layer: Layer, linear: int) -> Dense:
    inputs, outputs = layer.weights.shape
    blocks = np.pad(layer.weights, [(0, 0), (0, -outputs % _BLOCK)]).reshape(inputs, -1, _BLOCK)
    floors = np.where(np.arange(outputs) < linear, -np.inf, 0)
    weights = _flat(blocks.transpose(1, 0, 2), layer.weights.dtype)
    return Dense(inputs, outputs, weights, _flat(layer.scales), _flat(layer.biases), _flat(floors))


def _in_groups(values: Array) -> Array:
    """(G, ..., filters) values as (G', ..., LANES): each window's filters in whole vectors, padded with 0."""
    widths = [(0, 0)] * (values.ndim - 1) + [(0, -values.shape[-1] % LANES)]
    vectors = np.pad(values, widths).reshape(*values.shape[:-1], -1, LANES)
    return np.moveaxis(vectors, -2, 1).reshape(-1, *values.shape[1:-1], LANES)


def pack_network(network: Network) -> PackedNetwork:
    local, (groups, filters) = network.local, network.local.biases.shape
    spare = [(0, 0), (0, -network.windows.shape[1] % 4)]
    windows = np.pad(network.windows, spare).repeat(round_up(filters) // LANES, axis=0)
    # The hidden layer has no weight on the padding among the responses.
    gaps = np.arange(1, groups + 1).repeat(-filters % LANES) * filters
    hidden = _dense(
        replace(network.hidden, weights=np.insert(network.hidden.weights, gaps, 0, 0)), network.linear
    )
    output = _dense(network.output, network.outputs)
    return PackedNetwork(
        windows.astype(np.uint32, order="C"),
        _flat(_in_groups(np.pad(local.weights, [*spare, (0, 0)])), local.weights.dtype),
        _flat(_in_groups(local.scales)),
        _flat(_in_groups(local.biases)),
        hidden,
        output,
        padded(hidden.inputs),
        len(windows) * LANES,
        padded(max(hidden.inputs, output.inputs), np.uint32),
        padded(hidden.outputs),
        padded(output.outputs),
    )


@subkernel
def _filter(network: PackedNetwork, features: Array) -> None:
    windows, filters = network.windows, network.filters
    for g in range(len(windows)):
        a = b = c = d = fill(0)
        for f in range(0, windows.shape[1], 4):
            at = (g * windows.shape[1] + f) * LANES
            a += load(filters, at) * features[windows[g, np.uint64(f)]]
            b += load(filters, at + LANES) * features[windows[g, np.uint64(f + 1)]]
            c += load(filters, at + 2 * LANES) * features[windows[g, np.uint64(f + 2)]]
            d += load(filters, at + 3 * LANES) * features[windows[g, np.uint64(f + 3)]]
        response = (a + b + c + d) * load(network.scales, g * LANES) + load(network.biases, g * LANES)
        store(network.responses, g * LANES, maximum(response, 0))


@subkernel
def _multiply(layer: Dense, inputs: Array, active: Array, out: Array) -> None:
    # Over half of the rectified inputs are zero, and their weights need not be read.
    count = np.uint64(0)
    for i in range(layer.inputs):
        active[count] = i
        count += np.uint64(inputs[i] != 0)
    for first in range(0, layer.outputs, _BLOCK):
        a = b = c = d = fill(0)
        for n in range(count):
            value, at = inputs[active[n]], first * layer.inputs + active[n] * _BLOCK
            a += load(layer.weights, at) * value
            b += load(layer.weights, at + LANES) * value
            c += load(layer.weights, at + 2 * LANES) * value
            d += load(layer.weights, at + 3 * LANES) * value
        for block, total in enumerate((a, b, c, d)):
            at = first + block * LANES
            store(
                out,
                at,
                maximum(total * load(layer.scales, at) + load(layer.biases, at), load(layer.floors, at)),
            )


@subkernel
def predict(network: PackedNetwork, features: Array) -> None:
    """Fill `network.result`."""
    _filter(network, features)
    _multiply(network.hidden, network.responses, network.active, network.middle)
    _multiply(network.output, network.middle, network.active, network.result)
