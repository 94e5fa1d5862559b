"""From features to a regressor's prediction, and from a stage's prediction to new points."""

from typing import NamedTuple

import numpy as np

from tracker.arrays import Array
from tracker.compiled.jit import part
from tracker.fit.network import Machine, make_machine, predict
from tracker.fit.state import Shared, pose
from tracker.model.stage import Regressor


class Updater(NamedTuple):
    """A `Regressor` as the kernels read it, with room to work."""

    basis: Array
    gains: Array
    machine: Machine
    parameters: Array
    offsets: Array
    """(2N,): the unposed shape less the mean."""


def make_updater(regressor: Regressor) -> Updater:
    basis = np.array(regressor.basis, np.float32, order="C")
    gains = np.array(regressor.gains, np.float32)
    return Updater(basis, gains, make_machine(regressor.network), gains * 0, basis[0] * 0)


@part
def regress(updater: Updater, shared: Shared, features: Array) -> None:
    """Fill `updater.parameters` from the points, and `updater.machine.result` from the network."""
    points, mean, machine = shared.points, shared.mean, updater.machine
    basis, offsets = updater.basis, updater.offsets
    turn, centre = pose(points, mean)
    inverse = turn.conjugate() * (np.float32(1) / (turn.real**2 + turn.imag**2))
    for i in range(len(points)):
        offset = (points[i] - centre) * inverse - mean[i]
        offsets[2 * i], offsets[2 * i + 1] = offset.real, offset.imag
    for p in range(len(basis)):
        parameter = np.float32(0)
        for j in range(len(offsets)):
            parameter += basis[p, j] * offsets[j]
        updater.parameters[p] = parameter
        machine.responses[machine.first_extra + p] = parameter * updater.gains[p]
    predict(machine, features)


@part
def apply_update(updater: Updater, shared: Shared) -> float:
    """Move the points as `regress` predicted. Returns how far, as a root mean square in radii."""
    points, mean = shared.points, shared.mean
    basis, offsets = updater.basis, updater.offsets
    turn, centre = pose(points, mean)
    for j in range(len(offsets)):
        offsets[j] = 0
    for p in range(len(basis)):
        parameter = updater.parameters[p] + updater.machine.result[p]
        for j in range(len(offsets)):
            offsets[j] += basis[p, j] * parameter
    moved = np.float32(0)
    for i in range(len(points)):
        point = turn * (mean[i] + complex(offsets[2 * i], offsets[2 * i + 1])) + centre
        moved += (point - points[i]).real ** 2 + (point - points[i]).imag ** 2
        points[i] = point
    return np.sqrt(moved / (len(points) * (turn.real**2 + turn.imag**2)))
