"""Principal component analysis, and the ways to truncate it (Stegmann's section 3.2)."""

from typing import NamedTuple

import numpy as np

from tracker.arrays import Array
from tracker.geometry import principal_axes
from tracker.training.config.appearance import Keep

SCRAMBLES = 10


class Components(NamedTuple):
    """`mean` is (D,) and `modes` (K, D), orthonormal. `variances` has every eigenvalue, kept or not."""

    mean: Array
    modes: Array
    variances: Array


def _dispersion(centred: Array) -> Array:
    """The covariance of (P, D) data or its Gram matrix, whichever is smaller: their eigenvalues agree."""
    wide = centred if len(centred) < centred.shape[1] else centred.T
    return (wide @ wide.T).astype(np.float64) / max(len(centred) - 1, 1)


def parallel_line(data: Array, rng: np.random.Generator) -> Array:
    """The mean eigenvalues of (P, D) data with each variable scrambled between the observations."""
    centred = data - data.mean(0)
    spectra = [np.linalg.eigvalsh(_dispersion(rng.permuted(centred, axis=0))) for _ in range(SCRAMBLES)]
    return np.mean(spectra, axis=0)[::-1]


def modes_for_variance(variances: Array, share: float) -> int:
    """Equation 12: the fewest modes that explain `share` of the variance."""
    return min(int(np.searchsorted(np.cumsum(variances), share * variances.sum())) + 1, len(variances))


def modes_above_chance(variances: Array, line: Array) -> int:
    """Horn's parallel analysis: the leading modes that beat the scrambled data's, and at least one."""
    return min(max(int(np.cumprod(variances > line[: len(variances)]).sum()), 1), len(variances))


def pca(data: Array, keep: Keep, rng: np.random.Generator, *, centre: bool = True) -> Components:
    """Analyse (P, D) data, keeping a count of modes, a share of the variance, or those above chance."""
    mean = centre * data.mean(0, dtype=np.float64).astype(data.dtype)
    centred = data - mean if centre else data
    values, vectors = principal_axes(_dispersion(centred))
    # Rounding leaves eigenvalues past the data's rank near zero rather than at it.
    floor = max(1e-7 * values.max(initial=0), 1e-12 * float(mean @ mean))
    variances = values[values > floor][: len(data) - centre]
    if not len(variances):
        return Components(mean, centred[:0], variances.astype(data.dtype))

    if keep == "parallel":
        count = modes_above_chance(variances, parallel_line(data, rng))
    elif isinstance(keep, float):
        count = modes_for_variance(variances, keep)
    else:
        count = min(keep, len(variances))

    modes = np.ascontiguousarray(vectors[:count], data.dtype)
    if len(data) < data.shape[1]:
        modes = modes @ centred
    # A mode's sign is arbitrary: fix it, so that every LAPACK gives the same model.
    signs = np.sign(modes[np.arange(count), np.abs(modes).argmax(1)])
    modes *= (signs / np.linalg.norm(modes, axis=1))[:, None]
    return Components(mean, modes, variances.astype(data.dtype))
