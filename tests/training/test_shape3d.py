import numpy as np
import pytest
from heads import IBUG, crowd, head, view

from tracker.errors import TrackerError
from tracker.face.camera import Camera
from tracker.face.pose import learnt_estimator
from tracker.model.scheme import Scheme
from tracker.model.shape3d import Shape3D
from tracker.training.learners.shape3d import learn_shape3d


def angles(shape3d, points):
    return learnt_estimator(shape3d, Scheme(len(points)))(points, Camera(), (640, 480))[0][:3]


@pytest.mark.parametrize("depth", [0.7, 1.4])
@pytest.mark.parametrize("scheme", [IBUG, Scheme(68)], ids=["symmetric", "no pairs"])
def test_the_true_depth_is_recovered(depth, scheme):
    rng = np.random.default_rng(0)
    truth = head() * (1, 1, depth)
    shapes = [view(truth, *rng.normal(0, (25, 12, 10))) + rng.normal(0, 0.5, (68, 2)) for _ in range(300)]
    truth -= truth.mean(0)
    found = learn_shape3d(shapes, scheme).mean * np.sqrt(truth[:, :2].var(0).sum())
    assert np.linalg.norm(found - truth, axis=1).mean() < 2  # mm


def test_a_few_near_frontal_examples_give_a_sane_pose():
    shape3d = learn_shape3d(crowd(30, turn=4), IBUG)
    np.testing.assert_allclose(angles(shape3d, view(head())), 0, atol=4)
    np.testing.assert_allclose(angles(shape3d, view(head(), 20, -10, 5)), (20, -10, 5), atol=6)


def test_a_flat_object_rolls_and_does_not_turn():
    rng = np.random.default_rng(0)
    card = np.column_stack([rng.uniform(-80, 80, (9, 2)), np.zeros(9)])
    shapes = [view(card, *rng.normal(0, 10, 3)) + rng.normal(0, 0.2, (9, 2)) for _ in range(40)]
    np.testing.assert_allclose(
        angles(learn_shape3d(shapes, Scheme(9)), view(card, roll=30)), (0, 0, 30), atol=3
    )


@pytest.mark.parametrize("count", [1, 2, 12])
@pytest.mark.parametrize("points", [[36, 45, 57], [36, 45, 30, 48, 54], range(68)])
def test_the_smallest_sets_give_a_finite_pose(count, points):
    shapes = crowd(count)[:, points]
    assert np.abs(angles(learn_shape3d(shapes, Scheme(len(points))), shapes[0])).max() < 60


def test_points_on_a_line_have_no_solid():
    assert learn_shape3d(np.tile(np.arange(5.0)[:, None], (4, 1, 2)), Scheme(5)) is None


def test_a_damaged_solid_is_refused():
    mean, modes, noise = np.zeros((4, 3)), np.zeros((2, 4, 3)), np.ones(4)
    for parts in (mean[:3], modes, noise), (mean, modes[:, :3], noise), (mean, modes, 0 * noise):
        with pytest.raises(TrackerError, match="3D shape"):
            Shape3D(*parts)
