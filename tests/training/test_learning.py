import cv2
import numpy as np
import pytest

from tracker.data.crops import Photo, cropped, mirrored
from tracker.model.scheme import Contour, Scheme
from tracker.training.augment.deform import Deformer
from tracker.training.augment.pipeline import augmented
from tracker.training.config.schema import Deformation
from tracker.training.optimiser import CODE, OptimiserSettings, Samples, blank_network, refine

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
    bent = Deformer([bend], [photo], mean)(photo, np.random.default_rng(0))
    np.testing.assert_allclose(bent.points[0], 0.9 * photo.points[0] + 0.1 * photo.points[3], atol=1e-3)
    np.testing.assert_array_equal(bent.points[1:], photo.points[1:])
    assert off_centre(bent) < 1  # of a move of 9 pixels


def test_a_network_learns_what_least_squares_cannot():
    rng = np.random.default_rng(0)
    codes, extras = rng.integers(0, 100, (4000, 8), np.uint8), rng.normal(size=(4000, 1)).astype(np.float32)
    x = codes / CODE
    targets = np.c_[np.abs(x[:, 0] - x[:, 1]), x[:, 5] + 0.2 * extras[:, 0]]
    blank = blank_network(np.arange(8, dtype=np.int32).reshape(2, 4), 1, 8, 16, 2, rng)

    net = refine(
        blank,
        Samples(codes, extras),
        lambda y, rows: y - targets[rows],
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
