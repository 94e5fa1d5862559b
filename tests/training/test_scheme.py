import numpy as np
import pytest
from heads import IBUG, MIRROR, crowd, head, view

from tracker.data.examples import load_examples
from tracker.model.scheme import Contour, Scheme
from tracker.training.learners.scheme import infer_scheme

SUBSET = [0, 8, 16, 17, 19, 21, 22, 24, 26, 27, 30, 31, 35, 36, 39, 42, 45, 48, 51, 54, 57]


def real(folder):
    examples, contours = load_examples([folder])
    return np.array([example.points for example in examples]), contours


def test_the_ibug_pairs_and_contours_are_found(data):
    assert infer_scheme(real(data / "faces/train/lfpw")[0]) == Scheme(68, IBUG.contours, IBUG.mirror)


def test_the_imm_pairs_and_paths_are_found(data):
    shapes, paths = real(data / "imm37")
    scheme = infer_scheme(shapes[:30])
    assert [(c.points, c.closed) for c in scheme.contours] == [(c.points, c.closed) for c in paths]
    assert [scheme.mirror[point] for point in (0, 6, 13, 29, 39, 41, 47)] == [12, 6, 21, 34, 43, 41, 57]


@pytest.mark.parametrize("seed", range(3))
def test_pairs_are_found_in_a_subset_in_any_order(seed):
    chosen = np.random.default_rng(seed).permutation(SUBSET).tolist()
    scheme = infer_scheme(crowd(30, seed)[:, chosen])
    assert [chosen[other] for other in scheme.mirror] == [MIRROR[point] for point in chosen]


def test_pairs_are_found_in_footage_that_favours_one_side():
    shapes = [view(head(mouth_open=0.3), yaw, roll=12) for yaw in np.linspace(0, 30, 30)]
    assert infer_scheme(np.array(shapes)).mirror == MIRROR


def test_a_point_without_its_partner_leaves_no_symmetry():
    assert infer_scheme(crowd(40)[:, [*SUBSET, 4]]).mirror == ()


@pytest.mark.parametrize("count", [5, 8, 30])
def test_an_asymmetric_object_has_no_pairs(count):
    rng = np.random.default_rng(count)
    for _ in range(5):
        assert infer_scheme(rng.normal(size=(count, 2)) + rng.normal(0, 0.02, (30, count, 2))).mirror == ()


def test_an_outline_closes_and_a_far_stroke_stands_apart():
    angles = np.arange(12) * np.pi / 6
    outline = np.column_stack([np.cos(angles), np.sin(angles)]) * (1 + 0.2 * np.sin(2 * angles + 1))[:, None]
    shapes = np.vstack([outline, [-2.5, 0.7], [-2.5, 0.9]])[None] + np.random.default_rng(0).normal(
        0, 0.01, (9, 14, 2)
    )
    assert infer_scheme(shapes).contours == (Contour(tuple(range(12)), closed=True), Contour((12, 13)))


def test_given_contours_are_kept():
    assert infer_scheme(crowd(10), [Contour((3, 1))]).contours == (Contour((3, 1)),)
