"""The filter and the resting face, on made-up outputs of the heads; and the heads, on a real photo."""

import pickle

import cv2
import numpy as np
import pytest

from tracker import Tracker, load_model
from tracker.face.blendshapes import INDEX, NAMES, TWINS, UPPER_FACE
from tracker.face.camera import Camera
from tracker.face.face import Gaze, gaze_angles
from tracker.face.rotation import product, sight_rotation
from tracker.face.subject import Measurer, Subject
from tracker.fit.result import Fit
from tracker.model.face_heads import SIZES

MODEL = load_model()
MEASURE, FIT = Measurer(MODEL), Fit(MODEL.shape.mean * 60 + 200, 9, 200 + 200j, 60, np.zeros(69, np.float32))


def outputs(seen=(1, 1, 1, 1, 1), gap=0.0, gaze=(0, 0, -1), **shapes):
    values = np.zeros(52)
    values[[INDEX[name] for name in shapes]] = list(shapes.values())
    parts = {
        "pupils": np.zeros(4),
        "gaze": gaze,
        "lip_gap": [gap],
        "upper_seen": seen[:4],
        "lower_seen": seen[4:],
    }
    parts |= {"upper_shapes": values[UPPER_FACE], "lower_shapes": values[~UPPER_FACE]}
    return np.concatenate([parts[name] for name in SIZES], dtype=np.float32)


class Clip:
    def __init__(self, rate=30, smoothing=1):
        self.subject, self.rate, self.smoothing, self.frame = Subject(0, Camera()), rate, smoothing, 0

    def show(self, values, seconds=0):
        for _ in range(max(round(seconds * self.rate), 1)):
            self.frame += 1
            face = MEASURE(
                self.subject, FIT.points, FIT, values, self.frame / self.rate, (640, 480), self.smoothing
            )
        return face


def test_every_shape_comes_out_under_its_own_name_in_a_read_only_mapping():
    values = np.linspace(0.01, 1, 52)
    shapes = Clip().show(outputs(**dict(zip(NAMES, values, strict=True)))).blendshapes
    assert list(shapes) == list(NAMES) and shapes["eyeBlinkLeft"] == pytest.approx(0.01)
    np.asarray(shapes)[:] = 0
    np.testing.assert_allclose(pickle.loads(pickle.dumps(shapes)), values, atol=1e-6)
    with pytest.raises(TypeError):
        shapes["jawOpen"] = 1


def test_action_units_and_the_expression_follow_the_shapes():
    reading = Clip().show(
        outputs(mouthSmileLeft=1, mouthSmileRight=0.6, eyeBlinkLeft=1, browOuterUpRight=1, gap=0.4)
    )
    units = {name: value for name, value in reading.action_units.items() if value}
    assert units == pytest.approx({"AU02": 2.5, "AU12": 4, "AU25": 2, "AU45": 2.5})
    assert reading.expression == pytest.approx((0, 1, 0.4, 0.8, 0, 0.65, False))


def test_noise_is_held_and_a_blink_passes_in_one_frame():
    clip, rng = Clip(), np.random.default_rng(0)
    noisy = [
        clip.show(outputs(jawOpen=0.5 + rng.normal(0, 0.015))).blendshapes["jawOpen"] for _ in range(150)
    ]
    assert np.abs(np.diff(noisy[90:])).mean() < 0.002
    assert clip.show(outputs(eyeBlinkLeft=1, eyeBlinkRight=1)).blendshapes["eyeBlinkLeft"] > 0.99


def test_with_no_smoothing_every_change_passes():
    clip = Clip(smoothing=0)
    clip.show(outputs(eyeLookUpLeft=0.3))
    assert clip.show(outputs(eyeLookUpLeft=0.31)).blendshapes["eyeLookUpLeft"] == pytest.approx(0.31)


def test_a_wavering_blink_is_one_event_and_in_profile_the_near_eye_decides():
    clip = Clip()
    blinks = [
        clip.show(outputs(eyeBlinkLeft=x, eyeBlinkRight=x)).expression.blink
        for x in (0, 0.43, 0.9, 0.43, 0.8, 0)
    ]
    assert blinks == [False, False, True, True, True, False]
    assert Clip().show(outputs(seen=(0, 1, 0, 1, 1), eyeBlinkLeft=1)).expression.blink


@pytest.mark.parametrize("rate", [10, 60])
def test_a_small_bias_is_learnt_as_rest_and_full_still_reaches_1(rate):
    clip = Clip(rate)
    assert clip.show(outputs(browDownLeft=0.12), 1.5).blendshapes["browDownLeft"] < 0.01
    assert clip.show(outputs(browDownLeft=1)).blendshapes["browDownLeft"] > 0.97
    assert clip.show(outputs(browDownLeft=1), 2).blendshapes["browDownLeft"] > 0.99


@pytest.mark.parametrize("seed", range(5))
def test_a_frame_reads_alike_wherever_the_video_starts(seed):
    levels = np.random.default_rng(seed).choice([0, 0.1, 0.3, 0.7, 1], 12).repeat(20)

    def smiles(first):
        clip = Clip()
        return [
            clip.show(outputs(mouthSmileLeft=x, mouthSmileRight=x)).expression.smile for x in levels[first:]
        ]

    assert all(np.abs(np.subtract(smiles(0)[first:], smiles(first))).max() < 0.15 for first in (30, 100, 170))


def test_recalibrating_takes_the_present_face_as_rest():
    clip, values = Clip(), outputs(mouthSmileLeft=0.6, eyeBlinkLeft=0.5, gap=0.4)
    assert clip.show(values, 2).blendshapes["mouthSmileLeft"] > 0.5
    clip.subject.expression.recalibrate()
    for seconds in 0, 3:
        assert np.asarray(clip.show(values, seconds).blendshapes).max() < 0.01


def test_a_hidden_part_eases_to_rest_and_the_others_stay():
    clip, shown = Clip(), {"mouthSmileLeft": 1, "browInnerUp": 1}
    clip.show(outputs(**shown), 0.2)
    hidden = [clip.show(outputs(seen=(1, 1, 1, 1, 0), **shown)).blendshapes for _ in range(30)]
    assert hidden[0]["mouthSmileLeft"] > 0.7 and hidden[-1]["mouthSmileLeft"] < 0.02
    assert hidden[-1]["browInnerUp"] > 0.99


@pytest.mark.parametrize("seed", range(10))
def test_gaze_angles_vectors_and_axes_agree(seed):
    rng = np.random.default_rng(seed)
    gaze, position = Gaze(*rng.uniform(-80, 80, 2)), rng.uniform((-300, -300, 200), 500)
    assert gaze_angles(*3 * gaze.direction) == pytest.approx(gaze)
    assert np.sign(gaze.angles).tolist() == [-np.sign(gaze.yaw), np.sign(gaze.pitch)]
    rotation = np.array(sight_rotation(position))
    np.testing.assert_allclose(product([list(position)], rotation.tolist()), [position @ rotation])
    np.testing.assert_allclose(rotation @ rotation.T, np.eye(3), atol=1e-9)
    np.testing.assert_allclose(rotation[:, 2] * np.linalg.norm(position), position)


def test_a_real_grin_reads_as_one_with_open_eyes_on_the_lens(astronaut):
    (face,) = Tracker().find(astronaut)
    assert min(face.blendshapes["mouthSmileLeft"], face.expression.eye_left, face.expression.eye_right) > 0.6
    assert max(face.blendshapes[name] for name in ("tongueOut", "cheekPuff", "mouthPucker", "jawLeft")) < 0.1
    assert np.abs(face.gaze).max() < 12
    np.testing.assert_allclose(
        face.pupils, [(204, 101), (247, 104)], atol=1.5
    )  # read off the photo by a model


def test_the_mirror_swaps_the_sides_and_a_roll_turns_the_pupils(astronaut):
    face, mirrored, rolled = (
        Tracker().find(image)[0]
        for image in (astronaut, astronaut[:, ::-1], cv2.rotate(astronaut, cv2.ROTATE_180))
    )
    np.testing.assert_allclose(np.asarray(mirrored.blendshapes)[TWINS], face.blendshapes, atol=0.25)
    assert mirrored.gaze.yaw == pytest.approx(-face.gaze.yaw, abs=6)
    np.testing.assert_allclose(511 - rolled.pupils, face.pupils, atol=1)


def test_a_known_lens_puts_the_gaze_in_the_cameras_axes(astronaut):
    frame = np.pad(astronaut, ((0, 0), (0, 800), (0, 0)))
    (plain,), (lens,) = Tracker().find(frame), Tracker(fov=60).find(frame)
    # Far to image-left, looking at the lens is a turn to the subject's left.
    assert lens.gaze.yaw - plain.gaze.yaw == pytest.approx(-np.degrees(np.arctan(432 / 1136)), abs=2)


@pytest.mark.slow
def test_a_wink_behind_glasses_has_the_right_side_and_is_no_blink(data):
    tracker, video = Tracker(), cv2.VideoCapture(str(data / "video/grimaces.mp4"))
    read = [tracker.step(video.read()[1])[0].expression for _ in range(26)][19:]
    assert all(one.eye_left > 0.5 > one.eye_right and not one.blink for one in read)


def test_a_blink_ends_when_one_eye_opens_into_a_wink():
    clip = Clip(smoothing=0)
    assert clip.show(outputs(eyeBlinkLeft=1, eyeBlinkRight=1)).expression.blink
    assert not clip.show(outputs(eyeBlinkLeft=0.33, eyeBlinkRight=1)).expression.blink


def test_gaze_is_azimuth_and_elevation():
    assert Gaze(70, 30).direction[1] == pytest.approx(0.5)
    assert np.degrees(Gaze(70, 30).angles[0]) == pytest.approx(-70)
