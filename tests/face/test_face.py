from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from heads import IBUG, crowd, head, turned, view
from scipy.spatial.transform import Rotation

from tracker.errors import TrackerError
from tracker.face.camera import Camera
from tracker.face.subject import Subject
from tracker.model.scheme import Scheme
from tracker.training.learners.shape3d import learn_shape3d

MATRIX = np.array([[610.0, 0, 300], [0, 590, 250], [0, 0, 1]])
REST = {"eye_left": 1, "eye_right": 1, "mouth_open": 0, "smile": 0, "brow_left": 0, "brow_right": 0}


@pytest.fixture(scope="module")
def model():
    return SimpleNamespace(shape3d=learn_shape3d(crowd(400), IBUG), scheme=IBUG)


def still(model, points, **camera):
    return Subject(model, Camera(**camera), 0).face(points, 1.0, {}, 0.0, (640, 480))


class Clip:
    """Shows one subject a face for a while."""

    def __init__(self, model, rate=30):
        self.subject, self.rate, self.frame = Subject(model, Camera(), 0), rate, 0

    def show(self, points, seconds):
        for _ in range(max(round(seconds * self.rate), 1)):
            self.frame += 1
            expression = self.subject.face(points, 1.0, {}, self.frame / self.rate, (640, 480)).expression
        return expression


def photographed(points):
    return cv2.projectPoints(points, np.zeros(3), np.zeros(3), MATRIX, None)[0][:, 0]


@pytest.mark.parametrize("angles", [(0, 0, 0), (30, 0, 0), (0, 25, 0), (0, 0, 170), (-70, -20, 15)])
def test_known_rotations_come_back(model, angles):
    pose = still(model, view(head(), *angles)).pose
    np.testing.assert_allclose(pose[:3], angles, atol=2.5)
    expected = Rotation.from_euler("XYZ", (pose.pitch, pose.yaw, pose.roll), degrees=True).as_matrix()
    np.testing.assert_allclose(pose.rotation, expected, atol=1e-9)


def test_the_signs_are_as_documented(model):
    frontal = view(head())
    right, down, clockwise = (view(head(), *angles) for angles in 20 * np.eye(3))
    assert right[30, 0] < frontal[30, 0] - 5  # the subject's right is image-left
    assert down[30, 1] > frontal[30, 1] + 5
    assert clockwise[45, 1] > clockwise[36, 1]
    assert min(still(model, points).pose[axis] for axis, points in enumerate((right, down, clockwise))) > 17


def test_with_no_camera_a_frontal_face_reads_zero_anywhere_in_the_frame(model):
    pose = still(model, view(head()) + np.float32([200, -120])).pose
    np.testing.assert_allclose(pose[:3], 0, atol=2)
    np.testing.assert_allclose(pose.position, (200, -120, 554), atol=10)


@pytest.mark.parametrize("place", [(0, 0, 600), (160, -90, 450), (-400, 300, 2000)])
def test_a_known_camera_gives_the_pose_and_points_in_its_axes(model, place):
    truth = turned(head(), 25, -15, 10) + place
    face = still(model, photographed(truth), matrix=MATRIX)
    np.testing.assert_allclose(face.pose[:3], (25, -15, 10), atol=2.5)
    np.testing.assert_allclose(face.pose.position, truth.mean(0), atol=0.02 * place[2])
    np.testing.assert_allclose(face.points3d - face.points3d.mean(0), truth - truth.mean(0), atol=5)
    np.testing.assert_allclose(photographed(face.points3d.astype(float)), face.points, atol=0.01)


@pytest.mark.parametrize("camera", [{}, {"fov": 80}])
def test_the_3d_points_project_onto_the_landmarks(model, camera):
    face = still(model, view(head(smile=1), 35, 10) + np.float32([150, 40]), **camera)
    np.testing.assert_allclose(face.project(face.points3d), face.points, atol=0.01)


def test_a_narrower_field_of_view_puts_the_face_further_away(model):
    near, far = (still(model, view(head()), fov=fov).pose.position[2] for fov in (60, 30))
    assert far / near == pytest.approx(np.tan(np.pi / 6) / np.tan(np.pi / 12), rel=0.05)


@pytest.mark.parametrize("change", [{"eye_left": 0, "eye_right": 0}, {"mouth_open": 1.5}, {"brow_left": 1}])
def test_expressions_leave_the_pose_alone(model, change):
    before, after = (still(model, view(points, 20, 10)).pose for points in (head(), head(**change)))
    np.testing.assert_allclose(after[:3], before[:3], atol=0.1)


@pytest.mark.parametrize("angles", [(0, 0, 0), (40, 0, 20), (-15, 25, 0), (0, -25, 90)])
@pytest.mark.parametrize("name", REST)
def test_each_value_answers_to_its_own_movement_in_any_pose(model, name, angles):
    clip = Clip(model)
    clip.show(view(head()), 2)
    expected = REST | {name: 1 - REST[name]}
    expression = clip.show(view(head(**expected), *angles), 0)
    np.testing.assert_allclose(expression[:6], list(expected.values()), atol=0.2)
    assert not expression.blink  # not even in a wink


def test_the_left_eye_is_on_the_right_of_the_image(model):
    points = view(head(eye_left=0))
    assert points[np.any(points != view(head()), axis=1), 0].min() > 320
    assert still(model, points).expression[:2] == pytest.approx((0, 1), abs=0.05)


@pytest.mark.parametrize("rate", [10, 60])
def test_it_calibrates_to_a_person_with_narrow_eyes_and_high_brows(model, rate):
    person = {"eye_left": 0.6, "eye_right": 0.6, "smile": 0.3, "brow_left": 0.6, "brow_right": 0.6}
    assert still(model, view(head(**person))).expression.brow_left > 0.4
    expression = Clip(model, rate).show(view(head(**person)), 1)
    np.testing.assert_allclose(expression[:6], list(REST.values()), atol=0.05)


def test_a_held_expression_does_not_become_neutral(model):
    clip = Clip(model)
    clip.show(view(head()), 2)
    expression = clip.show(view(head(0, 0, 1, 1, 1, 1)), 20)
    assert max(expression[:2]) == 0
    assert min(expression[2:6]) > 0.8


def test_a_person_who_starts_with_an_expression_is_learnt_once_they_relax(model):
    clip = Clip(model)
    assert clip.show(view(head(0, 0, 1, 1, 0.8, 0.8)), 2).smile > 0.4
    clip.show(view(head()), 5)
    expression = clip.show(view(head(0.35, 0.35, 0, 1, 1, 1)), 0)
    assert expression.blink
    assert min(expression[3:6]) > 0.8


def test_recalibrating_takes_the_present_face_as_neutral(model):
    clip, points = Clip(model), view(head(0.5, 0.5, 0.4, 1, 1, 1))
    clip.show(view(head()), 2)
    assert clip.show(points, 0).smile > 0.8
    clip.subject.recalibrate()
    for seconds in 0, 3:
        np.testing.assert_allclose(clip.show(points, seconds)[:6], list(REST.values()), atol=0.01)


def test_a_wavering_blink_is_one_event(model):
    clip = Clip(model)
    clip.show(view(head()), 2)
    blinks = [clip.show(view(head(gap, gap)), 0).blink for gap in (1, 0.56, 0.2, 0.56, 0.3, 1, 1)]
    assert blinks == [False, False, True, True, True, False, False]


def test_other_schemes_have_a_pose_but_no_expression():
    shapes = crowd(60)[:, np.random.default_rng(0).permutation(68)]
    face = still(SimpleNamespace(shape3d=learn_shape3d(shapes, Scheme(68)), scheme=Scheme(68)), shapes[0])
    assert face.expression is None
    assert face.points3d.shape == (68, 3)


def test_a_model_with_no_solid_has_none_of_them():
    face = still(SimpleNamespace(shape3d=None, scheme=IBUG), view(head()))
    assert (face.pose, face.points3d, face.expression) == (None, None, None)


@pytest.mark.parametrize(
    "camera",
    [
        {"fov": 0},
        {"fov": 1.05},
        {"fov": np.nan},
        {"fov": "60"},
        {"fov": 60, "matrix": MATRIX},
        {"matrix": MATRIX.T},
        {"matrix": -MATRIX},
        {"matrix": np.eye(4)},
        {"matrix": [1, 2, 3]},
        {"matrix": "camera.yaml"},
    ],
)
def test_a_wrong_camera_is_refused(camera):
    with pytest.raises(TrackerError, match=r"field of view|camera matrix"):
        Camera(**camera)
