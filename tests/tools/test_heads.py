import numpy as np
import pytest

from tools import ict
from tools.geometry import Y_UP_TO_CAMERA, euler_angles, rotation
from tools.heads import makehuman
from tools.heads.backgrounds import read_backgrounds
from tools.heads.camera import IMAGE_SIZE, Camera
from tools.heads.expression import deform, random_expression
from tools.heads.identity import IdentityFitter
from tools.heads.template import Template
from tracker.face.blendshapes import INDEX, NAMES, TWINS


@pytest.fixture(scope="module")
def template(data):
    return Template(data / "ict" / "ict_facekit.npz")


def test_shapes_are_in_unreals_order():
    assert len(NAMES) == 52
    assert [NAMES[i] for i in (0, 7, 15, 21, 43, 51)] == [
        *("eyeBlinkLeft", "eyeBlinkRight", "jawLeft", "mouthLeft", "browInnerUp", "tongueOut")
    ]
    assert NAMES[TWINS[INDEX["jawLeft"]]] == "jawRight"


def test_opengl_draws_where_the_labels_say():
    camera = Camera(rotation(40, -20, 5), 45, 9, (120, 140))
    vertices = np.random.default_rng(0).normal(0, 5, (20, 3))
    clip = np.c_[vertices, np.ones(20)] @ camera.clip_matrix().T
    pixels = (clip[:, :2] / clip[:, 3:] + 1) / 2 * IMAGE_SIZE - 0.5
    np.testing.assert_allclose(pixels, camera.project(vertices)[:, :2], atol=1e-3)


def test_a_left_blink_just_shuts_the_left_eye_of_any_face(template):
    neutral = template.neutral + np.tensordot(np.random.default_rng(0).normal(size=50), template.identity, 1)
    shapes = np.zeros(52, np.float32)
    shapes[[INDEX["eyeBlinkLeft"], INDEX["eyeSquintLeft"], INDEX["eyeLookDownLeft"]]] = 1, 0.7, 0.6
    y = template.points(deform(template, neutral, shapes), [37, 41, 43, 47, 44, 46])[:, 1]
    right, *left = y[::2] - y[1::2]
    assert right > 0.5
    assert np.abs(left).max() < 0.1


def test_look_shapes_follow_the_eyes():
    rng = np.random.default_rng(0)
    for _ in range(50):
        shapes, (yaw, pitch) = random_expression(np.zeros((1, 52)), rng)
        rightwards = shapes[INDEX["eyeLookOutRight"]] - shapes[INDEX["eyeLookOutLeft"]]
        downwards = shapes[INDEX["eyeLookDownLeft"]] - shapes[INDEX["eyeLookUpLeft"]]
        np.testing.assert_allclose((rightwards, downwards), np.clip((yaw / 33, pitch / 33), -1, 1), atol=1e-6)


def test_the_fit_recovers_a_known_head(template):
    rng = np.random.default_rng(0)
    vertices = (template.neutral + np.tensordot(rng.normal(size=50), template.identity, 1))[ict.FACE]
    points = template.markup.locate(12 * (vertices * Y_UP_TO_CAMERA) @ rotation(12, 5, -8)[:2].T + 110)
    fit = IdentityFitter(template).fit(points, np.ones(68, bool), rng)
    fitted = fit.project((template.neutral + np.tensordot(fit.identity, template.identity, 1))[ict.FACE])
    assert np.linalg.norm(template.markup.locate(fitted) - points, axis=1).mean() < 1.2
    pose = fit.projection * Y_UP_TO_CAMERA / np.linalg.norm(fit.projection[0])
    np.testing.assert_allclose(euler_angles(pose), (12, 5, -8), atol=3)


def test_share_alike_backgrounds_are_left_out(tmp_path):
    (tmp_path / "cid22_1.jpg").touch()
    assert read_backgrounds(tmp_path) == []


def test_a_rig_carried_over_from_a_copy_of_the_head_is_its_own(template, tmp_path):
    places = np.full(makehuman._BODY, -1)
    places[list(makehuman._TWINS.values())] = list(makehuman._TWINS)
    others = np.setdiff1d(range(ict.MOUTH_SOCKET.stop), places)
    places[places < 0] = np.resize(others, (places < 0).sum())
    np.savetxt(tmp_path / "base.obj", template.neutral[places] / 10 + (0, 7, 1), "v %f %f %f")
    for name in "jawOpen", *makehuman.SHARED:
        offsets = template.shapes[INDEX[name], places] / (10 if name == "jawOpen" else 5)
        moved = np.flatnonzero(offsets.any(1))
        np.savetxt(tmp_path / f"{name}.target", np.c_[moved, offsets[moved]], "%d %f %f %f")
    shapes = makehuman.carry_over(tmp_path, template)
    for name, gain in ("mouthLowerDownLeft", 2), ("browInnerUp", 2), ("eyeBlinkLeft", 1):
        ours, theirs = (template.markup.inner(each[INDEX[name]]) for each in (template.shapes, shapes))
        assert np.abs(theirs - gain * ours).max() < 0.25 * gain * np.abs(ours).max()
