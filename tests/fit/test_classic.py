import numpy as np
import pytest
from drawn import SCHEME, draw_examples, learn
from scipy.spatial.distance import mahalanobis as reference_distance

from tracker.errors import TrackerError
from tracker.fit.classic.aam import PixelSpace
from tracker.fit.classic.asm import ProfileSampler, mahalanobis, normalised
from tracker.fit.classic.search import Iteration, alternate
from tracker.geometry import align, radius
from tracker.model.scheme import Contour, Scheme
from tracker.training.config.classic import PixelConfig, ProfileConfig
from tracker.training.learners.classic import learn_classic_stages, learn_pixel_stage
from tracker.training.learners.pixels import (
    fixed_jacobian,
    principal_component_regression,
    table_1,
)
from tracker.training.learners.profiles import learn_profiles
from tracker.warp.warper import make_warper

TRAINING, UNSEEN = draw_examples(30), draw_examples(4, seed=1)
WARPER = make_warper("software")


@pytest.fixture(scope="module")
def appearance():
    return learn(TRAINING, size=48, texture_modes=0.95)


METHODS = {
    "jacobian": PixelConfig(subsample=3),
    "regression": PixelConfig(learner="regression", subsample=3, components=0.99),
    "wang": PixelConfig(updates="shape", learner="regression", perturbations=20, components=0.99),
}


def make_search(name, method, appearance, warper=WARPER):
    profiles, rng = ProfileConfig(resolutions=[12, 40], length=8), np.random.default_rng(0)
    stages = learn_classic_stages(name, METHODS[method], profiles, TRAINING, appearance, SCHEME, rng)
    return Iteration(name, stages, appearance, SCHEME, warper)


def fits(search, appearance):
    starts = align(appearance.shape.mean, np.stack([each.points for each in UNSEEN])) + np.array([5, -4])
    return np.stack([search(each.image, start) for each, start in zip(UNSEEN, starts, strict=True)])


SEARCHES = [
    ("aam", "jacobian"),
    ("aam", "regression"),
    ("aam", "wang"),
    ("asm", "wang"),
    ("alternate", "wang"),
]


@pytest.mark.parametrize(("name", "method"), SEARCHES)
def test_each_search_recovers_a_displaced_mean_shape(appearance, name, method):
    found = fits(make_search(name, method, appearance), appearance)
    assert np.linalg.norm(found - [each.points for each in UNSEEN], axis=-1).mean() < 1.3


@pytest.mark.parametrize(("name", "method"), [("aam", "jacobian"), ("alternate", "wang")])
def test_the_warpers_agree(display, appearance, name, method):
    software, opengl = (
        fits(make_search(name, method, appearance, make_warper(each)), appearance)
        for each in ("software", "opengl")
    )
    assert np.linalg.norm(software - opengl, axis=-1).mean() < 0.25


@pytest.mark.parametrize(("name", "method"), [("aam", "jacobian"), ("asm", "wang"), ("alternate", "wang")])
def test_a_blank_image_or_a_start_outside_it_gives_finite_points(appearance, name, method):
    search, points = make_search(name, method, appearance), UNSEEN[0].points
    assert np.isfinite(search(np.zeros((200, 200), np.uint8), points)).all()
    assert np.isfinite(search(UNSEEN[0].image, points - 900)).all()


def test_table_1_moves_one_parameter_at_a_time(appearance):
    space = PixelSpace(appearance, combined=True)
    table = table_1(space)
    assert table.shape == (4 * (4 + len(appearance.modes)), 4 + len(appearance.modes))
    assert ((table != 0).sum(1) == 1).all()
    start = space.estimate(appearance.shape.mean * 100)
    moved, mean = space.points(start.displaced(table)), space.points(start)
    np.testing.assert_allclose((moved[3] - mean)[:, 0], 0.1 * np.ptp(mean[:, 0]), rtol=1e-4)
    np.testing.assert_allclose(radius(moved[8:12]), [85, 95, 105, 115], rtol=1e-4)
    np.testing.assert_allclose(
        table[-4:, -1] / appearance.deviations[-1], [-0.5, -0.25, 0.25, 0.5], rtol=1e-6
    )


def test_both_learners_invert_a_linear_residual(appearance):
    table, rng = table_1(PixelSpace(appearance, combined=True)), np.random.default_rng(0)
    jacobian = np.linalg.qr(rng.normal(size=(300, table.shape[1])))[0] / np.abs(table).max(0)
    residuals = table @ jacobian.T
    identity = np.eye(table.shape[1])
    np.testing.assert_allclose(fixed_jacobian([(table, residuals + 0.1)]) @ jacobian, identity, atol=2e-3)
    np.testing.assert_allclose(
        principal_component_regression([(table, residuals)], 1.0, rng) @ jacobian, identity, atol=2e-3
    )


def test_profiles_are_derivatives_along_the_normal():
    ramp = np.tile(np.arange(0, 200, 2, dtype=np.uint8), (100, 1))
    points = np.array([[50, 30], [50, 50], [50, 70]], np.float32)
    sampler = ProfileSampler(Scheme(3, (Contour((0, 1, 2)),)), 1.25 / radius(points), 6)
    derivatives, along = sampler.read(WARPER, ramp, points)
    np.testing.assert_allclose(np.abs(along), [[1.25, 0]] * 3, atol=1e-5)
    np.testing.assert_allclose(derivatives, np.tile(2 * along[:, :1], 6), atol=1e-3)


def test_the_profile_distance_is_mahalanobis():
    stage = learn_profiles(TRAINING, SCHEME, spacing=0.05, length=4, reach=2)
    sampler = ProfileSampler(SCHEME, 0.05, 4)
    profile = normalised(sampler.read(WARPER, UNSEEN[0].image, UNSEEN[0].points)[0])
    expected = reference_distance(profile[7], stage.means[7], stage.whiteners[7] @ stage.whiteners[7].T) ** 2
    assert mahalanobis(stage, profile[:, None])[7, 0] == pytest.approx(expected, rel=1e-3)


def test_the_alternation_follows_section_3_3():
    calls = []

    def method(name, *results):
        results = iter(results)
        return lambda points: calls.append((name, points)) or next(results)

    assert alternate(method("asm", 9, 8, 20, 5, 20), method("aam", 7, 20, 5), float, 10) == 5
    assert calls == [
        ("asm", 10),
        ("asm", 9),
        ("asm", 8),
        ("aam", 8),
        ("aam", 7),
        ("asm", 7),
        ("asm", 5),
        ("aam", 5),
    ]


def test_a_search_whose_stage_was_not_trained_is_refused(appearance):
    profiles = [learn_profiles(TRAINING, SCHEME, spacing=0.05, length=4, reach=2)]
    with pytest.raises(TrackerError, match="lacks a stage"):
        Iteration("alternate", profiles, appearance, SCHEME, WARPER)


def test_a_regression_too_large_for_memory_is_refused(appearance):
    config = PixelConfig(learner="regression", perturbations=1000)
    with pytest.raises(TrackerError, match="subsample"):
        learn_pixel_stage(TRAINING * 100, appearance, config, np.random.default_rng(0))
