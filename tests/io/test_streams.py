import socket
import struct

import numpy as np
import pytest
from pythonosc.osc_bundle import OscBundle
from scipy.spatial.transform import Rotation
from standins import face_of, model_of

from tracker.errors import TrackerError
from tracker.io.settings import PORTS, Destination
from tracker.jobs.sinks import Sinks

TURNS = [(25, 0, 0), (0, 25, 0), (0, 0, 25), (-50, 30, -20)]


@pytest.fixture
def receiver():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        receiver.settimeout(5)
        yield receiver


def send(receiver, protocol, *frames):
    """Send each list of faces as a frame, and return the first packet to arrive."""
    with Sinks(model_of(), destinations=[Destination(protocol, *receiver.getsockname())]) as sinks:
        for number, faces in enumerate(frames):
            sinks.write(number, 1.5, faces, None)
    return receiver.recv(65536)


def messages(packet):
    return [(message.address, message.params) for message in OscBundle(packet)]


def test_opentrack_is_in_centimetres_with_y_up_and_pitch_nose_up(receiver):
    for angles, expected in zip(TURNS, [(25, 0, 0), (0, -25, 0), (0, 0, 25)], strict=False):
        packet = send(receiver, "opentrack", [face_of(angles=angles, position=(30, -40, 600))])
        assert struct.unpack("<6d", packet) == pytest.approx((3, 4, 60, *expected))


def test_opentrack_composes_yaw_first(receiver):
    face = face_of(angles=TURNS[3])
    yaw, pitch, roll = struct.unpack("<6d", send(receiver, "opentrack", [face]))[3:]
    assert Rotation.from_euler("YXZ", [yaw, -pitch, roll], degrees=True).as_matrix() == pytest.approx(
        face.pose.rotation
    )


def test_opentrack_gets_nothing_for_a_lost_face_and_the_oldest_of_several(receiver):
    faces = [face_of(id=5, position=(0, 0, 500)), face_of(id=2, position=(0, 0, 700))]
    assert struct.unpack("<6d", send(receiver, "opentrack", [], faces))[2] == 70


def test_faceosc_layout_and_units(receiver):
    face = face_of(angles=TURNS[3])
    sent = messages(send(receiver, "faceosc", [face]))
    assert sent[0] == ("/found", [1])
    values, unit = dict(sent), np.linalg.norm(face.points3d[0] - face.points3d[16]) / 40
    points = np.delete(face.points, [60, 64], axis=0)
    assert values.pop("/raw") == pytest.approx(points.ravel())
    assert values.pop("/pose/position") == pytest.approx(points.mean(0))
    assert values.pop("/pose/scale") == pytest.approx([unit / 2], rel=1e-4)  # the stand-in has 2 mm a pixel
    assert values.pop("/pose/orientation") == pytest.approx(np.radians([30, -50, -20]))
    pairs = {"mouth/width": (48, 54), "mouth/height": (62, 66), "jaw": (33, 8), "nostrils": (31, 35)}
    pairs |= {
        "eyebrow/left": (38, 20),
        "eyebrow/right": (43, 23),
        "eye/left": (38, 41),
        "eye/right": (43, 46),
    }
    for name, (a, b) in pairs.items():
        size = np.linalg.norm(face.points3d[a] - face.points3d[b]) / unit
        assert values.pop(f"/gesture/{name}") == pytest.approx([size], rel=1e-4)
    assert list(values) == ["/found"]


def test_faceosc_says_only_that_a_face_is_lost(receiver):
    assert messages(send(receiver, "faceosc", [])) == [("/found", [0])]


def test_vmc_sends_shapes_and_then_applies_them(receiver):
    face = face_of()
    sent = messages(send(receiver, "vmc", [face]))
    assert sent[:2] == [("/VMC/Ext/OK", [1]), ("/VMC/Ext/T", [1.5])]
    assert sent[-1] == ("/VMC/Ext/Blend/Apply", [])
    shown = face.expression
    assert dict(values for address, values in sent if address == "/VMC/Ext/Blend/Val") == pytest.approx(
        {
            "A": shown.mouth_open,
            "Blink_L": 1 - shown.eye_left,
            "Blink_R": 1 - shown.eye_right,
            "Joy": shown.smile,
        }
    )
    assert len(messages(send(receiver, "vmc", []))) == 2


def test_vmc_turns_the_avatars_head_as_the_subject_does(receiver):
    right, up, forward = np.eye(3)
    turns = []
    for angles in TURNS:
        name, *numbers = dict(messages(send(receiver, "vmc", [face_of(angles=angles)])))["/VMC/Ext/Bone/Pos"]
        assert (name, numbers[:3]) == ("Head", [0, 0, 0])
        turns.append(Rotation.from_quat(numbers[3:]))
    sine = pytest.approx(np.sin(np.radians(25)))
    assert turns[0].apply(forward) @ right == sine
    assert turns[1].apply(forward) @ -up == sine
    assert turns[2].apply(up) @ -right == sine  # clockwise in the image is towards their left shoulder
    assert turns[3].as_matrix() == pytest.approx(face_of(angles=TURNS[3]).pose.rotation, abs=1e-6)


@pytest.mark.parametrize("protocol", PORTS)
def test_an_absent_receiver_stops_nothing_and_gets_frames_once_it_starts(receiver, protocol):
    address = receiver.getsockname()
    receiver.close()
    with Sinks(model_of(), destinations=[Destination(protocol, *address)]) as sinks:
        face = face_of()
        for number in range(200):
            sinks.write(number, 0, [face], None)
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as late:
            late.bind(address)
            late.settimeout(5)
            sinks.write(200, 0, [face], None)
            assert len(late.recv(65536)) >= 48


def test_a_model_that_cannot_feed_a_protocol_is_refused(receiver):
    for model, protocol, cause in [
        (model_of(shape3d=False), "vmc", "head pose"),
        (model_of(21), "faceosc", "68"),
    ]:
        with pytest.raises(TrackerError, match=cause):
            Sinks(model, destinations=[Destination(protocol, *receiver.getsockname())])
