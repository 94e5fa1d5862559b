"""From features to a regressor's prediction, and from a stage's prediction to new points."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tracker.arrays import Array
from tracker.compiled.handle import Handle
from tracker.compiled.jit import routine, subkernel
from tracker.compiled.memory import LANES, Scratch, packed, round_up, zeros
from tracker.compiled.simd import add_up, fill, load, prefetch, store
from tracker.fit.network import Band, PackedNetwork, byte_places, encode_band, pack_network, predict
from tracker.fit.state import pose
from tracker.model.stage import Regressor

_AHEAD = 8
"""The rows by which the basis is fetched ahead."""


class PackedRegressor(NamedTuple):
    """A `Regressor` as the kernels read it, with room to work."""

    features: Array
    bands: Array
    words: Array
    basis: Array
    """(P, 2N), with each row padded to whole vectors."""
    gains: Array
    network: PackedNetwork
    parameters: Array
    offsets: Array
    """(2N,), and padding: the unposed shape less the mean."""


def pack_regressor(
    regressor: Regressor, features: Array, bands: Sequence[Band], scratch: Scratch, result: Array | None
) -> PackedRegressor:
    count, size = regressor.basis.shape
    return PackedRegressor(
        features,
        packed(bands, np.int64),
        scratch("words", sum(length for _, length in bands), np.int32),
        scratch.table(np.pad(regressor.basis, [(0, 0), (0, round_up(size) - size)])),
        packed(regressor.gains),
        pack_network(regressor.network, byte_places(bands), result),
        zeros(count),
        zeros(round_up(size)),
    )


@subkernel
def _project(basis: Array, offsets: Array, parameters: Array) -> None:
    for p in range(len(basis)):
        total = fill(0)
        for j in range(0, len(offsets), LANES):
            prefetch(basis, (p + _AHEAD) * len(offsets) + j)
            total += load(basis, p * len(offsets) + j) * load(offsets, j)
        parameters[p] = add_up(total)


@subkernel
def _combine(basis: Array, parameters: Array, offsets: Array) -> None:
    for j in range(0, len(offsets), LANES):
        even = odd = fill(0)
        for p in range(0, len(basis) - 1, 2):
            even += load(basis, p * len(offsets) + j) * parameters[np.uint64(p)]
            odd += load(basis, (p + 1) * len(offsets) + j) * parameters[np.uint64(p + 1)]
        if len(basis) % 2:
            even += load(basis, (len(basis) - 1) * len(offsets) + j) * parameters[-1]
        store(offsets, j, even + odd)


@routine
def regress(handle: Handle, state: Handle) -> float:
    """Fill the `parameters` from the points, and the network's `result`. Returns its first output."""
    features, bands, words, basis, gains, network, parameters, offsets = handle.value
    points, mean, count = state.value.points, state.value.mean, 0
    for band in range(len(bands)):
        encode_band(features, bands[band, 0], bands[band, 1], words, count)
        count += bands[band, 1]
    scale_rotation, centre = pose(points, mean)
    inverse = scale_rotation.conjugate() * (np.float32(1) / (scale_rotation.real**2 + scale_rotation.imag**2))
    for i in range(len(points)):
        offset = (points[i] - centre) * inverse - mean[i]
        offsets[2 * i], offsets[2 * i + 1] = offset.real, offset.imag
    for j in range(2 * len(points), len(offsets)):
        offsets[j] = 0  # a fit that went to NaN has left that here
    _project(basis, offsets, parameters)
    for p in range(len(parameters)):
        network.responses[np.uint64(network.first_extra + p)] = parameters[p] * gains[p]
    predict(network, words)
    return np.float64(network.result[0])


@routine
def apply_update(handle: Handle, state: Handle) -> float:
    """Move the points as `regress` predicted. Returns how far, as a root mean square in radii."""
    regressor, points, mean = handle.value, state.value.points, state.value.mean
    parameters, offsets = regressor.parameters, regressor.offsets
    scale_rotation, centre = pose(points, mean)
    for p in range(len(parameters)):
        parameters[p] += regressor.network.result[p]
    _combine(regressor.basis, parameters, offsets)
    moved = np.float32(0)
    for i in range(len(points)):
        point = scale_rotation * (mean[i] + complex(offsets[2 * i], offsets[2 * i + 1])) + centre
        moved += (point - points[i]).real ** 2 + (point - points[i]).imag ** 2
        points[i] = point
    return np.sqrt(np.float64(moved) / (len(points) * (scale_rotation.real**2 + scale_rotation.imag**2)))
