import numpy as np
import pytest

from tracker.training.pca import modes_for_variance, pca


def low_rank(rows, columns, rank, noise):
    rng = np.random.default_rng(0)
    return (
        5
        + rng.normal(size=(rows, rank)) @ rng.normal(size=(rank, columns))
        + rng.normal(0, noise, (rows, columns))
    )


@pytest.mark.parametrize("shape", [(20, 300), (300, 20)])
def test_matches_the_singular_value_decomposition(shape):
    data = low_rank(*shape, rank=8, noise=0.3)
    _, singular, directions = np.linalg.svd(data - data.mean(0), full_matrices=False)
    mean, modes, variances = pca(data, 5, np.random.default_rng(0))
    np.testing.assert_allclose(mean, data.mean(0))
    np.testing.assert_allclose(variances[:19], singular[:19] ** 2 / (len(data) - 1))
    np.testing.assert_allclose(np.abs(modes @ directions[:5].T), np.eye(5), atol=1e-8)


@pytest.mark.parametrize(("share", "count"), [(0.1, 1), (0.5, 1), (0.51, 2), (0.875, 3), (1.0, 4)])
def test_a_share_of_variance_keeps_the_fewest_modes_that_reach_it(share, count):
    assert modes_for_variance(np.array([4.0, 2, 1, 1]), share) == count


def test_parallel_analysis_finds_the_rank_under_noise():
    assert len(pca(low_rank(60, 200, rank=4, noise=0.5), "parallel", np.random.default_rng(0)).modes) == 4


@pytest.mark.parametrize("keep", [50, 1.0])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_keeps_no_more_modes_than_the_data_has(keep, dtype):
    data = low_rank(30, 100, rank=3, noise=0).astype(dtype)
    assert pca(data, keep, np.random.default_rng(0)).modes.shape == (3, 100)


@pytest.mark.parametrize("keep", [5, 0.95, "parallel"])
def test_identical_observations_have_no_modes(keep):
    assert pca(np.full((7, 10), 0.1), keep, np.random.default_rng(0)).modes.shape == (0, 10)
