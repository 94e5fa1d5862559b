import dataclasses

import numpy as np
import pytest
from drawn import SCHEME, draw_examples, learn

from tracker.errors import TrackerError
from tracker.geometry import align, radius
from tracker.model.scheme import Contour, Scheme
from tracker.training.config.appearance import AppearanceConfig
from tracker.training.learners.appearance import lay_out
from tracker.warp.software import SoftwareWarper

WARPER = SoftwareWarper()
EXAMPLES = draw_examples(20)


@pytest.fixture(scope="module")
def model():
    return learn(EXAMPLES, size=48, texture_modes=1.0, combined_modes=1.0)


def test_a_training_texture_is_reconstructed_and_a_misplaced_one_is_not(model):
    image, points = EXAMPLES[0].image, EXAMPLES[0].points
    texture, shifted = (model.sample(WARPER, image, points + shift) for shift in (0, 6))
    assert np.abs(model.texture.reconstruct(texture) - texture).mean() < 0.01
    error = np.sqrt(np.mean((model.texture.reconstruct(shifted) - shifted) ** 2))
    assert model.texture.reconstruction_error(shifted) == pytest.approx(error, rel=0.01)
    assert error > 0.2


def test_sampling_ignores_gain_and_offset(model):
    image, points = EXAMPLES[1].image, EXAMPLES[1].points
    difference = model.sample(WARPER, image // 2 + 60, points) - model.sample(WARPER, image, points)
    assert np.abs(difference).mean() < 0.02


def test_the_weight_gives_shape_and_texture_equal_variance(model):
    assert model.weight**2 * model.shape.variances.sum() == pytest.approx(model.texture.variances.sum())


def test_combined_parameters_give_back_a_training_example(model):
    image, points = EXAMPLES[2].image, EXAMPLES[2].points
    texture = model.sample(WARPER, image, points)
    combined = model.combine(model.shape.project(points), model.texture.project(texture))
    shape, picture = model.instance(*model.split(combined))
    np.testing.assert_allclose(align(shape, points), points, atol=0.1)
    assert np.abs(picture.astype(int) - model.texture.image(texture)).mean() < 1


@pytest.mark.parametrize("colour", [True, False])
def test_a_synthesised_object_is_analysed_back(colour):
    model = learn(EXAMPLES, size=160, colour=colour, margin=0.4, headroom=0.4, texture_modes=4)
    parameters = model.texture.deviations * [3, 0, 0, 0]
    shape, picture = model.instance(np.zeros(len(model.shape.modes)), parameters)
    points, background = shape * 50 + 128, np.zeros((256, 256, *picture.shape[2:]), np.uint8)
    drawn = WARPER.synthesise(picture, model.frame, model.vertices(points), background)
    expected = model.texture.layout.normalise(model.texture.instance(parameters))
    difference = model.sample(WARPER, drawn, points) - expected
    assert np.abs(difference[: model.texture.layout.samples]).mean() < 0.06
    assert drawn[int(points[:, 1].min()) - 30, 128].any(), "the margin is drawn"


def test_a_colour_model_reads_a_grey_image(model):
    texture = model.sample(WARPER, EXAMPLES[0].image[:, :, 1], EXAMPLES[0].points)
    assert texture.shape == model.texture.mean.shape


def test_full_and_half_size_follow_the_examples():
    mean_radius = np.mean([radius(example.points) for example in EXAMPLES])
    for size, share in ("full", 1), ("half", 0.5):
        assert radius(learn(EXAMPLES, size=size).frame.vertices) == pytest.approx(
            share * mean_radius, rel=1e-3
        )


def covered(shape, *contours):
    config = AppearanceConfig(size=201, colour=False)
    return lay_out(np.array(shape, np.float32), 1, Scheme(len(shape), contours), config).samples / 201**2


def test_a_hole_has_no_texture():
    square = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    hole = Contour((4, 5, 6, 7), closed=True, hole=True)
    assert covered([*square, *square / 2], hole) == pytest.approx(0.75, abs=0.01)


def test_a_closed_outer_edge_bounds_the_texture_and_an_open_one_leaves_the_hull():
    notched, path = [[-1, -1], [1, -1], [1, 1], [0, 0], [-1, 1]], (0, 1, 2, 3, 4)
    assert covered(notched, Contour(path, closed=True, outer=True)) == pytest.approx(0.75, abs=0.01)
    assert covered(notched, Contour(path, outer=True)) == pytest.approx(1, abs=0.01)


def test_landmarks_on_a_line_are_refused():
    with pytest.raises(TrackerError, match="one line"):
        covered([[-1, 0], [0, 0], [1, 0]])


def test_parts_that_do_not_match_are_refused(model):
    with pytest.raises(TrackerError, match="combined modes"):
        dataclasses.replace(model, modes=model.modes[:, 1:])
    with pytest.raises(TrackerError, match="texture modes"):
        dataclasses.replace(model.texture, mean=model.texture.mean[1:])
    assert model.texture.layout.landmarks == SCHEME.count


def test_tangent_textures_differ_from_the_mean_at_right_angles():
    model = learn(EXAMPLES, size=48, tangent=True)
    mean = model.texture.mean
    texture = model.sample(WARPER, EXAMPLES[0].image, EXAMPLES[0].points + 3)
    assert texture.std() > 1.02
    assert abs((texture - mean) @ mean) < 1e-4 * (mean @ mean)
    assert np.abs(model.texture.modes @ mean).max() < 0.01 * np.linalg.norm(mean)


def test_examples_that_are_all_alike_give_a_model_with_no_modes():
    model = learn(EXAMPLES[:1] * 3, size=32)
    assert len(model.modes) == 0
    shape, picture = model.instance(*model.split(np.zeros(0)))
    assert radius(shape) == pytest.approx(1)
    assert picture.std() > 20
