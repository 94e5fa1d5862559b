"""From features to a regressor's prediction, and from a stage's prediction to new points."""

from typing import NamedTuple

import numpy as np

from tracker.arrays import Array
from tracker.compiled.jit import subkernel
from tracker.fit.network import PackedNetwork, pack_network, predict
from tracker.fit.state import Shared, pose
from tracker.model.stage import Regressor


class PackedRegressor(NamedTuple):
    """A `Regressor` as the kernels read it, with room to work."""

    basis: Array
    gains: Array
    network: PackedNetwork
    parameters: Array
    offsets: Array
    """(2N,): the unposed shape less the mean."""


def pack_regressor(regressor: Regressor) -> PackedRegressor:
    basis = np.array(regressor.basis, np.float32, order="C")
    gains = np.array(regressor.gains, np.float32)
    return PackedRegressor(basis, gains, pack_network(regressor.network), gains * 0, basis[0] * 0)


@subkernel
def regress(regressor: PackedRegressor, shared: Shared, features: Array) -> None:
    """Fill `regressor.parameters` from the points, and `regressor.network.result` from the network."""
    points, mean, network = shared.points, shared.mean, regressor.network
    basis, offsets = regressor.basis, regressor.offsets
    scale_rotation, centre = pose(points, mean)
    inverse = scale_rotation.conjugate() * (np.float32(1) / (scale_rotation.real**2 + scale_rotation.imag**2))
    for i in range(len(points)):
        offset = (points[i] - centre) * inverse - mean[i]
        offsets[2 * i], offsets[2 * i + 1] = offset.real, offset.imag
    for p in range(len(basis)):
        parameter = np.float32(0)
        for j in range(len(offsets)):
            parameter += basis[p, j] * offsets[j]
        regressor.parameters[p] = parameter
        network.responses[network.first_extra + p] = parameter * regressor.gains[p]
    predict(network, features)


@subkernel
def apply_update(regressor: PackedRegressor, shared: Shared) -> float:
    """Move the points as `regress` predicted. Returns how far, as a root mean square in radii."""
    points, mean = shared.points, shared.mean
    basis, offsets = regressor.basis, regressor.offsets
    scale_rotation, centre = pose(points, mean)
    for j in range(len(offsets)):
        offsets[j] = 0
    for p in range(len(basis)):
        parameter = regressor.parameters[p] + regressor.network.result[p]
        for j in range(len(offsets)):
            offsets[j] += basis[p, j] * parameter
    moved = np.float32(0)
    for i in range(len(points)):
        point = scale_rotation * (mean[i] + complex(offsets[2 * i], offsets[2 * i + 1])) + centre
        moved += (point - points[i]).real ** 2 + (point - points[i]).imag ** 2
        points[i] = point
    return np.sqrt(moved / (len(points) * (scale_rotation.real**2 + scale_rotation.imag**2)))
