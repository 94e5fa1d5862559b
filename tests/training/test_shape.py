import numpy as np
import pytest

from tracker.errors import TrackerError
from tracker.geometry import as_complex, as_points, radius
from tracker.training.learners.shape import learn_shape_model


def learn(shapes, keep=1.0):
    return learn_shape_model(shapes, keep, np.random.default_rng(0))


@pytest.fixture
def shapes():
    rng = np.random.default_rng(1)
    return rng.normal(size=(12, 2)) + rng.normal(0, 0.05, (40, 12, 2))


def test_pose_does_not_change_the_variances(shapes):
    rng = np.random.default_rng(2)
    turns = np.exp(rng.normal(3, 1, (40, 1)) + 1j * rng.uniform(-1, 1, (40, 1)))
    posed = as_points(as_complex(shapes) * turns) + rng.normal(0, 100, (40, 1, 2))
    np.testing.assert_allclose(learn(posed).variances, learn(shapes).variances, rtol=1e-4)


def test_modes_lie_in_the_tangent_space(shapes):
    model = learn(shapes)
    mean = as_complex(model.mean)
    poses = as_points(np.stack([mean, 1j * mean, np.ones(12), 1j * np.ones(12)])).reshape(4, -1)
    assert len(model.modes) == 2 * 12 - 4
    assert radius(model.mean) == pytest.approx(1)
    np.testing.assert_allclose(model.modes @ poses.T, 0, atol=1e-3)


def test_parameters_have_the_stated_deviations(shapes):
    model = learn(shapes, 5)
    np.testing.assert_allclose(model.project(shapes).std(0, ddof=1), model.deviations, rtol=1e-3)


def test_the_mean_stands_as_the_examples_do_even_if_the_first_is_tilted(shapes):
    upright = learn(shapes).mean
    shapes[0] = as_points(as_complex(shapes[0]) * np.exp(0.5j))
    np.testing.assert_allclose(learn(shapes).mean, upright, atol=0.04)


def test_a_collapsed_example_is_refused(shapes):
    shapes[3] = 7
    with pytest.raises(TrackerError, match="one place"):
        learn(shapes)
