import cv2
import numpy as np
import pytest

from tracker.data.crops import Photo, cropped, mirrored
from tracker.data.example import Example
from tracker.model.model import verifier_outputs
from tracker.model.scheme import Contour, Scheme
from tracker.training.augment.deform import Deformer
from tracker.training.augment.occlude import occlude
from tracker.training.augment.pipeline import augmented
from tracker.training.backprop import Weights, backpropagate, forward
from tracker.training.config.schema import Deformation
from tracker.training.learners.cascade import point_objective
from tracker.training.learners.detector import ranker_objective
from tracker.training.learners.verifier import verifier_objective
from tracker.training.optimiser import CODE, OptimiserSettings, Samples, blank_network, optimise, run_network

POINTS = np.float32([(300, 260), (420, 270), (400, 400), (310, 380)])
SCHEME = Scheme(4, (Contour((0, 1, 2, 3), closed=True),), (1, 0, 3, 2))


def dotted():
    image = np.full((700, 700), 40, np.uint8)
    for point in POINTS:
        cv2.circle(image, point.astype(int).tolist(), 6, 250, -1)
    return Photo(image, POINTS)


def off_centre(photo):
    """How far the furthest label lies from the middle of its dot."""
    patches = np.array(
        [cv2.getRectSubPix(photo.image, (15, 15), point.tolist()) for point in photo.points], float
    )
    weights = np.maximum(patches - patches.mean((1, 2), keepdims=True), 0)
    return np.abs(np.einsum("pyx,ayx->pa", weights, np.indices((15, 15)) - 7).T / weights.sum((1, 2))).max()


@pytest.mark.parametrize("seed", range(10))
def test_labels_stay_on_their_pixels_through_cropping_mirroring_and_augmenting(seed):
    photo = mirrored(cropped(dotted()), SCHEME)
    assert photo.points[0, 0] < photo.points[1, 0]
    assert off_centre(photo) < 0.1
    assert (
        off_centre(
            augmented(photo, [np.full((64, 64), 40, np.uint8)], SCHEME, 0, np.random.default_rng(seed))
        )
        < 0.3
    )


def test_a_deformation_moves_the_picture_with_its_labels():
    photo = cropped(dotted())
    bend = Deformation(moves=[{"points": [0], "towards": [3]}], amount=(0.1, 0.1), chance=1)
    mean = (photo.points - photo.points.mean(0)) / 56
    bent = Deformer([bend], [photo], photo.points[None], mean)(photo, np.random.default_rng(0))
    np.testing.assert_allclose(bent.points[0], 0.9 * photo.points[0] + 0.1 * photo.points[3], atol=1e-3)
    np.testing.assert_array_equal(bent.points[1:], photo.points[1:])
    assert off_centre(bent) < 1  # of a move of 9 pixels


def test_a_network_learns_what_least_squares_cannot():
    rng = np.random.default_rng(0)
    codes, extras = rng.integers(0, 100, (4000, 8), np.uint8), rng.normal(size=(4000, 1)).astype(np.float32)
    x = codes / CODE
    targets = np.c_[np.abs(x[:, 0] - x[:, 1]), x[:, 5] + 0.2 * extras[:, 0]]
    blank = blank_network(np.arange(8, dtype=np.int32).reshape(2, 4), 1, 2, rng, hidden=16, linear=8)

    net = optimise(
        blank,
        Samples(codes, extras),
        lambda y, rows: (0.0, y - targets[rows]),
        targets.std(0),
        OptimiserSettings(60, dropout=0),
        rng,
    )

    local = np.einsum("sgf,gfu->sgu", x[:, net.windows], net.local.matrix) + net.local.biases
    middle = np.c_[np.maximum(local, 0).reshape(4000, -1), extras] @ net.hidden.matrix + net.hidden.biases
    middle[:, 8:] = np.maximum(middle[:, 8:], 0)
    inputs = np.c_[x, extras, np.ones(4000)]
    linear = inputs @ np.linalg.lstsq(inputs, targets)[0]
    assert (
        np.abs(middle @ net.output.matrix + net.output.biases - targets).mean()
        < np.abs(linear - targets).mean() / 8
    )
    expected = middle @ net.output.matrix + net.output.biases
    np.testing.assert_allclose(run_network(net, Samples(codes, extras)), expected, atol=1e-4)


def numerical_gradient(function, values):
    steps = 1e-5 * np.eye(values.size).reshape(-1, *values.shape)
    return np.reshape(
        [(function(values + step) - function(values - step)) / 2e-5 for step in steps], values.shape
    )


def test_backpropagation_matches_finite_differences():
    rng = np.random.default_rng(0)
    like = Weights(*map(np.empty, [(2, 4, 3), (2, 3), (8, 5), (5,), (5, 2), (2,)]))
    values, gradient = rng.normal(size=(2, sum(part.size for part in like)))
    batch = rng.normal(size=(6, 8)), rng.normal(size=(6, 2)), 2.0 * (rng.random((6, 6)) < 0.5), 2
    backpropagate(like.views(values), *batch, np.cos, like.views(gradient))
    expected = numerical_gradient(lambda flat: np.sin(forward(like.views(flat), *batch)[0]).sum(), values)
    np.testing.assert_allclose(gradient, expected, atol=1e-5)


def objectives():
    rng = np.random.default_rng(0)
    mean, basis, wanted = rng.normal(0, 0.1, (4, 2)), rng.normal(size=(6, 8)), rng.normal(size=(5, 8))
    visibility = rng.choice([0, 0.3, 1, np.nan], (5, 4))
    yield point_objective(basis, wanted, rng.random((5, 4)) < 0.8, mean), 6
    yield verifier_objective(verifier_outputs(4), np.array([0.02, 0.1, 0.25, 0.5, np.inf]), visibility), 6
    yield ranker_objective(rng.normal(0, 0.1, (3, 4))), 5


@pytest.mark.parametrize(("objective", "outputs"), list(objectives()), ids=["points", "verifier", "ranker"])
def test_each_objective_gives_the_gradient_of_its_loss(objective, outputs):
    values, rows = np.random.default_rng(1).normal(0, 0.3, (5, outputs)), np.arange(5)
    expected = numerical_gradient(lambda values: objective(values, rows)[0], values)
    np.testing.assert_allclose(objective(values, rows)[1], expected, atol=1e-4)


def test_a_point_that_is_not_known_teaches_nothing():
    rng = np.random.default_rng(0)
    mean, basis, wanted = rng.normal(0, 0.05, (4, 2)), rng.normal(size=(6, 8)), rng.normal(size=(1, 8))

    def gradient(known, error):
        objective = point_objective(basis, wanted + error * (np.arange(8) < 2), np.array([known]), mean)
        return objective(np.zeros((1, 6)), np.arange(1))[1]

    np.testing.assert_allclose(gradient([False, True, True, True], 0), gradient([False, True, True, True], 9))
    assert not np.allclose(gradient([True] * 4, 0), gradient([True] * 4, 9))


def test_masks_follow_their_points_through_the_mirror():
    known, visibility = np.array([False, True, True, True]), np.array([0, 1, 0.5, 1])
    photo = dotted()._replace(
        example=Example(None, POINTS, "", (700, 700), known, None, {"visibility": visibility})
    )
    pictures = [augmented(photo, [photo.image], SCHEME, 0, np.random.default_rng(seed)) for seed in range(6)]
    found = {(each.flipped, each.known.argmin(), each.visibility.tolist().index(0.5)) for each in pictures}
    assert found == {(False, 0, 2), (True, 1, 3)}


def test_an_occluder_reports_the_points_that_it_covers():
    rng, image = np.random.default_rng(0), np.full((200, 200), 100, np.uint8)
    points, agreed = rng.integers(50, 150, (40, 2)), []
    for _ in range(40):
        covered, hidden = occlude(image, points.astype(np.float32), 40, 255 - image, rng)
        agreed.append((covered[points[:, 1], points[:, 0]] != 100)[hidden].all())
        assert (abs(covered[points[:, 1], points[:, 0]] - 100.0) > 30)[~hidden].mean() < 0.2 or hidden.all()
    assert np.mean(agreed) > 0.7
