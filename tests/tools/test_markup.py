import numpy as np
import pytest

from tools import ict
from tools.geometry import Y_UP_TO_CAMERA, depth_map, euler_angles, radius, rotation
from tools.ict_markup import ict_markup
from tools.markup import MIRROR, self_visibility
from tools.teacher import Teacher
from tools.teacher_bias import fit_bias, remove_bias

SIZE = 400


@pytest.fixture(scope="module")
def head(data):
    model = ict.Ict(data / "ict" / "ict_facekit.npz")
    return model.neutral[ict.SKIN], model.part(ict.SKIN), ict_markup(model.neutral, model.uv)


@pytest.fixture(scope="module")
def teacher(data):
    return Teacher(data / "teacher" / "face_landmarker.task")


def posed(vertices, yaw, pitch=0):
    return 10 * (vertices * Y_UP_TO_CAMERA) @ rotation(yaw, pitch).T + (SIZE / 2, SIZE / 2, 0)


def test_signs_of_the_pose():
    nose, crown = (0, 0, -1), (0, -1, 0)
    assert (rotation(20, 0) @ nose)[0] < 0  # The subject's right is image-left.
    assert (rotation(0, 20) @ nose)[1] > 0
    assert (rotation(0, 0, 20) @ crown)[0] > 0


@pytest.mark.parametrize("angles", [(30, -20, 10), (95, 10, -5), (-94, 0, 0)])
def test_euler_angles_come_back_even_past_profile(angles):
    np.testing.assert_allclose(euler_angles(rotation(*angles)), angles, atol=1e-6)


def test_depth_map_keeps_the_nearer_of_two_triangles():
    slope = np.array([(0, 0, 0), (8, 0, 8), (0, 8, 0)], float)
    flat = slope * (1, 1, 0) + (0, 0, 3)
    depths = depth_map(np.vstack([slope, flat]), np.array([(0, 1, 2), (5, 4, 3)]), 8)
    np.testing.assert_allclose(depths[1, :6], (0, 1, 2, 3, 3, 3))
    assert depths[7, 7] > 1e6


@pytest.mark.parametrize("yaw", [0, 35, 80])
def test_points_are_symmetric_on_both_meshes(head, teacher, yaw):
    for vertices, markup in (head[0], head[2]), (teacher.canonical * Y_UP_TO_CAMERA, teacher.markup):
        one, other = (markup.locate(posed(vertices, turn, 15))[:, :2] - SIZE / 2 for turn in (yaw, -yaw))
        np.testing.assert_allclose(one, other[MIRROR] * (-1, 1), atol=0.1)


def test_the_far_jaw_follows_the_silhouette(head):
    vertices, triangles, markup = head
    mesh = posed(vertices, 35)
    covered = depth_map(mesh, triangles, SIZE) < 1e6
    for x, y, _ in markup.locate(mesh)[1:6]:
        assert abs(covered[round(y)].argmax() - x) < 2.5


def test_the_jaw_slides_without_jumping(head):
    vertices, _, markup = head
    points = np.array([markup.locate(posed(vertices, yaw, 10))[:, :2] for yaw in range(96)])
    assert np.linalg.norm(np.diff(points, axis=0), axis=-1).max() < 4


def test_a_profile_hides_the_far_eye(head):
    vertices, triangles, markup = head
    front, side = (posed(vertices, yaw) for yaw in (0, 85))
    assert self_visibility(markup.locate(front), front, triangles, SIZE).min() > 0.9
    visibility = self_visibility(markup.locate(side), side, triangles, SIZE)
    assert visibility[36:42].max() < 0.1
    assert visibility[[12, 24, 30, 45, 54]].min() > 0.9


def test_the_two_meshes_share_one_convention(head, teacher):
    shapes = head[2].locate(posed(head[0], 0))[:, :2], teacher.markup.locate(teacher.canonical)[:, :2]
    ours, theirs = ((points - points.mean(axis=0)) / radius(points) for points in shapes)
    assert np.linalg.norm(ours - theirs, axis=1).max() < 0.2


def test_a_known_bias_is_removed(head):
    poses = np.random.default_rng(0).uniform(-1, 1, (60, 3)) * (45, 25, 0)
    truth = np.array([head[2].locate(posed(head[0], *pose[:2]))[:, :2] for pose in poses])
    biased = truth.copy()
    biased[:, 8, 0] += 0.06 * poses[:, 0]
    corrected = remove_bias(biased, poses, fit_bias(biased, poses, truth))
    assert np.abs(corrected - truth).max() < 0.2 * np.abs(biased - truth).max()
