"""Running a `Network`. Its filters read features as 7-bit codes, four to a word."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tracker.arrays import Array
from tracker.compiled.dot import MAX_CODE, dot, load_words, no_sums, store_words, to_lanes, to_words
from tracker.compiled.jit import subkernel
from tracker.compiled.memory import LANES, packed, padded, round_up
from tracker.compiled.simd import Lanes, fill, load, maximum, minimum, prefetch, store
from tracker.model.network import Layer, Network

CODE = 50.0
"""The codes' steps to one. Few features are over 2."""
_BLOCK = 4 * LANES
"""Outputs summed at once: four independent sums keep the multipliers busy."""
_AHEAD = 48
"""The rows by which weights are fetched ahead. The processor cannot guess which are skipped."""

Band = tuple[int, int]
"""The number of a feature, and a length: four rows of that length start there, and become a row of words."""


class Dense(NamedTuple):
    inputs: int
    outputs: int
    weights: Array
    """(inputs, outputs), padded to whole blocks."""
    scales: Array
    biases: Array
    floors: Array
    """0 for a rectified output, and minus infinity for a linear one."""


class PackedNetwork(NamedTuple):
    """A network as the kernels read it, with room to work."""

    windows: Array
    """(G, W): the words that each vector of filters reads."""
    filters: Array
    scales: Array
    biases: Array
    hidden: Dense
    output: Dense
    responses: Array
    """The filters' responses, and then the extra values, which the caller writes from `first_extra`."""
    first_extra: int
    rows: Array
    middle: Array
    result: Array


def byte_places(bands: Sequence[Band]) -> Array:
    """Where each feature's code lies among the bytes of the bands' words."""
    places, words = np.zeros(max(first + 4 * length for first, length in bands), int), 0
    for first, length in bands:
        places[first : first + 4 * length] = np.arange(4 * length).reshape(length, 4).T.ravel() + 4 * words
        words += length
    return places


def _dense(layer: Layer, linear: int) -> Dense:
    inputs, outputs = layer.weights.shape
    floors = np.where(np.arange(outputs) < linear, -np.inf, 0)
    weights = packed(np.pad(layer.weights, [(0, 0), (0, -outputs % _BLOCK)]), layer.weights.dtype)
    return Dense(inputs, outputs, weights, packed(layer.scales), packed(layer.biases), packed(floors))


def _in_groups(values: Array) -> Array:
    """(G, ..., filters) values as (G', ..., LANES): each window's filters in whole vectors, padded with 0."""
    widths = [(0, 0)] * (values.ndim - 1) + [(0, -values.shape[-1] % LANES)]
    vectors = np.pad(values, widths).reshape(*values.shape[:-1], -1, LANES)
    return np.moveaxis(vectors, -2, 1).reshape(-1, *values.shape[1:-1], LANES)


def _by_word(places: Array, local: Layer) -> tuple[Array, Layer]:
    """The (G, W) words that hold each window's (G, F) byte `places`, and the filters on all their bytes."""
    found = [np.unique(row // 4, return_inverse=True) for row in places]
    words = np.zeros((len(places), -(-max(len(unique) for unique, _ in found) // 4) * 4), int)
    weights = np.zeros((len(places), 4 * words.shape[1], local.biases.shape[1]), np.int32)
    for group, (unique, inverse) in enumerate(found):
        words[group, : len(unique)] = unique
        np.add.at(weights[group], 4 * inverse + places[group] % 4, local.weights[group].astype(np.int32))
    shrink = np.maximum(np.abs(weights).max(1) / 127, 1)  # for 16 bits, or a feature that is read twice
    weights = np.rint(weights / shrink[:, None]).astype(np.int8)
    return words, Layer(weights, local.scales * shrink, local.biases)


def pack_network(network: Network, places: Array, result: Array | None = None) -> PackedNetwork:
    """`places` is where each feature's code will lie, in bytes. A padded `result` may be given."""
    (words, local), (groups, filters) = (
        _by_word(places[network.windows], network.local),
        network.local.biases.shape,
    )
    windows = packed(words.repeat(round_up(filters) // LANES, axis=0), np.uint32)
    weights = packed(_in_groups(local.weights).reshape(-1, 4, LANES).mT.ravel(), np.int8).view(np.int32)
    scales, biases = packed(_in_groups(local.scales).ravel() / CODE), packed(_in_groups(local.biases).ravel())
    # The hidden layer has no weight on the padding among the responses.
    gaps = np.arange(1, groups + 1).repeat(-filters % LANES) * filters
    hidden = _dense(
        replace(network.hidden, weights=np.insert(network.hidden.weights, gaps, 0, 0)), network.linear
    )
    output = _dense(network.output, network.outputs)
    return PackedNetwork(
        windows,
        weights,
        scales,
        biases,
        hidden,
        output,
        padded(hidden.inputs),
        len(windows) * LANES,
        padded(max(hidden.inputs, output.inputs) + _AHEAD, np.uint32),
        padded(hidden.outputs),
        padded(output.outputs) if result is None else result,
    )


@subkernel
def _codes(features: Array, at: int) -> Lanes:
    return minimum(load(features, at) * CODE + 0.5, MAX_CODE)


@subkernel
def encode_band(features: Array, first: int, length: int, words: Array, at: int) -> None:
    """Write a band of features, none below 0, as words from `at` on. Up to a vector more is overwritten."""
    for x in range(first, first + length, LANES):
        a, b = _codes(features, x), _codes(features, x + length)
        c, d = _codes(features, x + 2 * length), _codes(features, x + 3 * length)
        store_words(words, at + x - first, to_words(a, b, c, d))


@subkernel
def _filter(network: PackedNetwork, words: Array) -> None:
    windows, filters = network.windows, network.filters
    for g in range(len(windows)):
        a = b = c = d = no_sums()
        for w in range(0, windows.shape[1], 4):
            at = (g * windows.shape[1] + w) * LANES
            a = dot(a, words[windows[g, np.uint64(w)]], load_words(filters, at))
            b = dot(b, words[windows[g, np.uint64(w + 1)]], load_words(filters, at + LANES))
            c = dot(c, words[windows[g, np.uint64(w + 2)]], load_words(filters, at + 2 * LANES))
            d = dot(d, words[windows[g, np.uint64(w + 3)]], load_words(filters, at + 3 * LANES))
        total = to_lanes(a) + to_lanes(b) + (to_lanes(c) + to_lanes(d))
        response = total * load(network.scales, g * LANES) + load(network.biases, g * LANES)
        store(network.responses, g * LANES, maximum(response, 0))


@subkernel
def _compact(layer: Dense, inputs: Array, rows: Array) -> int:
    """Close up the inputs that are not zero, under half of them, and list where their weights start."""
    count, width = np.uint64(0), layer.weights.shape[1]
    for i in range(layer.inputs):
        value = inputs[i]
        inputs[count], rows[count] = value, i * width
        count += np.uint64(value != 0)
    for n in range(np.uint64(_AHEAD)):
        prefetch(layer.weights, rows[n])
        rows[count + n] = rows[n] + _BLOCK  # so that one block's last rows fetch the next one's first
    return int(count)


@subkernel
def _multiply(layer: Dense, inputs: Array, rows: Array, out: Array) -> None:
    count = _compact(layer, inputs, rows)
    for first in range(0, layer.outputs, _BLOCK):
        a = b = c = d = fill(0)
        for n in range(count):
            prefetch(layer.weights, first + rows[n + np.uint64(_AHEAD)])
            value, at = inputs[n], first + rows[n]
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
def predict(network: PackedNetwork, words: Array) -> None:
    """Fill `network.result`. The extra values are used up."""
    _filter(network, words)
    _multiply(network.hidden, network.responses, network.rows, network.middle)
    _multiply(network.output, network.middle, network.rows, network.result)
