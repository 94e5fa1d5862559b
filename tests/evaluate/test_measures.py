import cv2
import numpy as np
import pytest
from drawn import SCHEME, draw_examples

from tracker.errors import TrackerError
from tracker.evaluate.measures import point_to_curve
from tracker.evaluate.starts import displaced, from_eyes
from tracker.geometry import point_to_point
from tracker.model.scheme import Contour, Scheme

LINE = np.array([[0.0, 0], [10, 0], [20, 0]])
OPEN = Scheme(3, (Contour((0, 1, 2)),))


def test_point_to_point_is_the_mean_distance():
    assert point_to_point(LINE + np.array([[3, 4], [0, 0], [0, 1]]), LINE) == pytest.approx(2)


def test_sliding_along_a_curve_costs_nothing_until_its_end():
    assert point_to_curve(LINE + np.array([3, 0]), LINE, OPEN) == pytest.approx(1)
    assert point_to_curve(LINE + np.array([0, 2]), LINE, OPEN) == pytest.approx(2)


def test_a_missing_point_is_no_part_of_either_error():
    found, known = LINE + np.array([[0, 2], [3, 0], [50, 50]]), np.array([True, True, False])
    assert point_to_point(found, LINE, known) == pytest.approx(2.5)
    assert point_to_curve(found, LINE, OPEN, known) == pytest.approx(2.5)


def test_an_isolated_point_is_measured_to_its_counterpart():
    assert point_to_curve(LINE + np.array([3, 4]), LINE, Scheme(3)) == pytest.approx(5)


def test_point_to_curve_matches_opencv_on_a_triangle():
    rng = np.random.default_rng(0)
    truth = np.array([[0, 0], [50, 5], [20, 40]], np.float32)
    found = truth + rng.normal(0, 3, (20, 3, 2))
    expected = [
        np.mean([abs(cv2.pointPolygonTest(truth, p, True)) for p in shape.tolist()]) for shape in found
    ]
    scheme = Scheme(3, (Contour((0, 1, 2), closed=True),))
    np.testing.assert_allclose(point_to_curve(found, truth, scheme), expected, atol=1e-4)


def test_the_displaced_starts_are_a_tenth_of_the_width_and_height_away():
    mean = np.array([[-2.0, -1], [2, -1], [2, 1], [-2, 1]])
    offsets = displaced(mean, mean * 25 + 300) - (mean * 25 + 300)
    np.testing.assert_allclose(offsets.mean(1), [[10, 0], [-10, 0], [0, 5], [0, -5]], atol=1e-9)


def test_the_start_from_the_eyes_matches_their_centres():
    mean, truth = (example.points for example in draw_examples(2))
    start = from_eyes(mean, truth, SCHEME)
    for eye in slice(0, 6), slice(6, 12):
        np.testing.assert_allclose(start[eye].mean(0), truth[eye].mean(0), atol=1e-3)
    with pytest.raises(TrackerError, match="two closed contours"):
        from_eyes(LINE, LINE, OPEN)
