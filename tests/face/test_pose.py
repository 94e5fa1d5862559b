from types import SimpleNamespace

import numpy as np
import pytest
from heads import IBUG, crowd, head, turned, view
from people import MATRIX, SIZE, Person, photographed, shapes_of
from scipy.spatial.transform import Rotation

from tracker.errors import TrackerError
from tracker.face.camera import Camera
from tracker.face.face import Face
from tracker.face.pose import USUAL_DISTANCE, head_pose
from tracker.model.scheme import Scheme
from tracker.training.learners.shape3d import learn_shape3d

AVERAGE = Person()


def pose_of(points, visibility=None, blendshapes=None, **camera):
    estimate = head_pose(SimpleNamespace(scheme=IBUG, shape3d=None))
    return estimate(points, Camera(**camera), SIZE, visibility, blendshapes)


def apart(pose, angles):
    """Degrees between a pose and yaw, pitch and roll."""
    return np.degrees(Rotation.from_matrix(pose.rotation @ turned(np.eye(3), *angles)).magnitude())


def portrait(*angles, person=AVERAGE):
    return photographed(person.points(angles, (0, 0, USUAL_DISTANCE)))


@pytest.mark.parametrize(
    "angles", [(0, 0, 0), (30, 0, 0), (0, 25, 0), (0, 0, 170), (-70, -20, 15), (85, 0, 0), (10, -50, -90)]
)
def test_known_rotations_come_back(angles):
    pose, _ = pose_of(portrait(*angles))
    assert apart(pose, angles) < 1
    expected = Rotation.from_euler("XYZ", (pose.pitch, pose.yaw, pose.roll), degrees=True).as_matrix()
    np.testing.assert_allclose(pose.rotation, expected, atol=1e-9)


def test_they_come_back_for_anyone_with_any_expression():
    rng, errors = np.random.default_rng(0), []
    for seed in range(100):
        person, angles = Person(seed, expressive=True), rng.uniform(-1, 1, 3) * (60, 30, 180)
        points = portrait(*angles, person=person) + rng.normal(0, 0.5, (68, 2))
        errors.append(apart(pose_of(points, blendshapes=person.blendshapes)[0], angles))
    assert np.median(errors) < 2.5
    assert max(errors) < 8


def test_the_signs_are_as_documented_on_a_head_that_is_not_icts():
    frontal = view(head())
    right, down, clockwise = turns = [view(head(), *angles) for angles in 20 * np.eye(3)]
    assert right[30, 0] < frontal[30, 0] - 5  # the subject's right is image-left
    assert down[30, 1] > frontal[30, 1] + 5
    assert clockwise[45, 1] > clockwise[36, 1]
    moves = np.array([pose_of(points)[0][:3] for points in turns]) - pose_of(frontal)[0][:3]
    assert (moves.diagonal() > 12).all()


@pytest.mark.parametrize("zoom", [0.3, 1, 2])
def test_with_no_camera_the_angles_are_the_same_anywhere_in_the_frame(zoom):
    middle = (np.array(SIZE) - 1) / 2
    pose, _ = pose_of((portrait(20, 10, 5) - MATRIX[:2, 2]) * zoom + middle + (200, -120))
    np.testing.assert_allclose(pose[:3], (20, 10, 5), atol=0.7)
    mm = USUAL_DISTANCE / 600 / zoom
    np.testing.assert_allclose(pose.position, mm * np.array([200, -120, 554]), rtol=0.03)


@pytest.mark.parametrize("place", [(0, 0, 600), (160, -90, 450), (-400, 300, 2000)])
def test_a_known_camera_gives_the_pose_and_points_in_its_axes(place):
    truth = AVERAGE.points((25, -15, 10), place)
    pose, points3d = pose_of(photographed(truth), matrix=MATRIX)
    np.testing.assert_allclose(pose[:3], (25, -15, 10), atol=0.2)
    np.testing.assert_allclose(pose.position, place, atol=0.002 * place[2])
    np.testing.assert_allclose(points3d, truth, atol=0.003 * place[2])
    np.testing.assert_allclose(photographed(points3d), photographed(truth), atol=0.01)


@pytest.mark.parametrize("camera", [{}, {"fov": 80}])
def test_the_3d_points_project_onto_the_landmarks(camera):
    points = view(head(smile=1), 35, 10) + np.float32([150, 40])
    face = Face(points, 0, 1.0, 0.0, SIZE, Camera(**camera), *pose_of(points, **camera))
    np.testing.assert_allclose(face.project(face.points3d), points, atol=0.01)


def test_a_narrower_field_of_view_puts_the_face_further_away():
    near, far = (pose_of(portrait(0, 0, 0), fov=fov)[0].position[2] for fov in (60, 30))
    assert far / near == pytest.approx(np.tan(np.pi / 6) / np.tan(np.pi / 12), rel=0.05)


@pytest.mark.parametrize("name", ["eyeBlink", "jawOpen", "mouthSmile", "browInnerUp", "jawLeft"])
def test_expressions_leave_the_pose_alone(name):
    person = Person()
    person.blendshapes = shapes_of(name)
    before, _ = pose_of(portrait(20, 10, 0))
    after, _ = pose_of(portrait(20, 10, 0, person=person), blendshapes=person.blendshapes)
    np.testing.assert_allclose(after[:3], before[:3], atol=0.2)


@pytest.mark.parametrize("name", ["eyeBlink", "jawOpen"])
def test_a_blink_or_an_open_mouth_that_was_not_measured_barely_moves_it(name):
    person = Person()
    person.blendshapes = 0.7 * shapes_of(name)
    assert apart(pose_of(portrait(20, 10, 0, person=person))[0], (20, 10, 0)) < 1.5


def test_hidden_points_count_for_less():
    points, visibility = portrait(0, 0, 0), np.ones(68, np.float32)
    points[48:, 0] += 8
    visibility[48:] = 0
    trusting, wary = (apart(pose_of(points, seen)[0], (0, 0, 0)) for seen in (None, visibility))
    assert wary < 0.7 * trusting


def test_points_that_are_no_face_do_not_crash_it():
    for points in np.zeros((68, 2)), np.full((68, 2), np.nan), np.random.default_rng(0).random((68, 2)) * 1e4:
        assert pose_of(points)[1].shape == (68, 3)
    with pytest.raises(ValueError, match="68 points"):
        pose_of(np.zeros((5, 2)))


def test_other_schemes_use_their_own_shape_or_have_no_pose():
    order = np.random.default_rng(0).permutation(68)
    shape3d = learn_shape3d(crowd(200)[:, order], Scheme(68))
    estimate = head_pose(SimpleNamespace(shape3d=shape3d, scheme=Scheme(68)))
    pose, _ = estimate(view(head(), 25, -10, 5)[order], Camera(), SIZE, None, shapes_of("jawOpen"))
    np.testing.assert_allclose(pose[:3], (25, -10, 5), atol=4)
    assert head_pose(SimpleNamespace(shape3d=None, scheme=Scheme(68))) is None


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
