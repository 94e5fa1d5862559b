from fractions import Fraction

import cv2

# isort: split
import av
import numpy as np
import pytest
from media import beep_time, encode
from standins import face_of, model_of

from tracker.io.crops import SIDE, aligned_crop
from tracker.io.settings import WHOLE, Span
from tracker.io.sources import open_source
from tracker.jobs.sinks import Sinks
from tracker.render import captions
from tracker.render.captions import clock
from tracker.render.painter import ImagePainter

BLACK = np.zeros((96, 128, 3), np.uint8)


def overlay_of(video, path, span=WHOLE, faces=lambda number: []):
    with open_source(video, span=span) as source, Sinks(model_of(), [path], source=source) as sinks:
        for number, seconds, image, _ in source:
            sinks.write(number, seconds, faces(number), image)
    with open_source(path) as source:
        return list(source)


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv", ".avi"])
def test_each_frame_has_its_own_faces_and_the_sound_is_in_step(tmp_path, suffix):
    video, path = encode(tmp_path / "in.mp4", [BLACK] * 25, beep=0.5), tmp_path / f"é{suffix}"
    frames = overlay_of(video, path, faces=lambda number: [face_of()] * (number % 2))
    assert [frame.image[:70].mean() > 5 for frame in frames] == [number % 2 for number in range(25)]
    assert [frame.seconds for frame in frames] == pytest.approx(np.arange(25) / 25, abs=2e-3)
    assert beep_time(path) == pytest.approx(0.5, abs=0.025)
    with av.open(str(path)) as container:
        assert container.streams.video[0].codec_context.name == ("mjpeg" if suffix == ".avi" else "h264")
        assert container.duration / av.time_base == pytest.approx(1, abs=0.05)


def test_a_part_of_a_video_gets_its_own_part_of_the_sound(tmp_path):
    video = encode(tmp_path / "in.mkv", [BLACK[:32, :32]] * 100, beep=3.5)
    assert len(overlay_of(video, tmp_path / "a.mp4", Span(3.2, 3.8))) == 15
    assert beep_time(tmp_path / "a.mp4") == pytest.approx(beep_time(video) - 3.2, abs=0.025)


def test_an_uneven_rate_is_kept(tmp_path):
    times = [0, 0.04, 0.08, 0.5, 0.9, 1.3, 1.34]
    frames = overlay_of(encode(tmp_path / "in.mkv", [BLACK] * 7, times=times), tmp_path / "a.mp4")
    assert [frame.seconds for frame in frames] == pytest.approx(times, abs=1e-3)


def test_oblong_pixels_are_made_square_and_another_size_is_letterboxed(tmp_path):
    wide = encode(tmp_path / "a.ts", [BLACK + 200] * 5, sample_aspect_ratio=Fraction(3, 2))
    tall = encode(tmp_path / "b.ts", [np.full((128, 64, 3), 200, np.uint8)] * 5)
    (tmp_path / "both.ts").write_bytes(wide.read_bytes() + tall.read_bytes())
    frames = overlay_of(tmp_path / "both.ts", tmp_path / "a.mp4")
    assert {frame.image.shape for frame in frames} == {(96, 192, 3)}
    assert [(frames[number].image[10, :, 0] > 100).sum() for number in (0, -1)] == [192, 48]


def test_an_odd_size_is_padded_and_the_frame_is_left_alone(tmp_path):
    image = BLACK[:95, :127].copy()
    with Sinks(model_of(), [tmp_path / "a.mp4"]) as sinks:
        sinks.write(0, 0, [face_of()], image)
    assert cv2.VideoCapture(str(tmp_path / "a.mp4")).read()[1].shape == BLACK.shape and not image.any()


def test_a_time_reads_as_a_clock():
    assert [clock(5), clock(59.999), clock(3725.26, 1)] == ["0:05.00", "1:00.00", "1:02:05.3"]


@pytest.mark.parametrize(("zoom", "roll", "aspect"), [(20, 0, 1), (60, 1, 1), (40, -2, 1.5), (150, 0.3, 1)])
def test_a_crop_is_the_same_wherever_the_face_lay(zoom, roll, aspect):
    mean = np.array([(-1, -1), (1, -1), (0, 1)], float)
    placed = (mean @ (1, 1j)) * zoom * np.exp(1j * roll) + 300 + 300j
    points = np.c_[placed.real / aspect, placed.imag]
    image = np.zeros((600, 600, 3), np.uint8)
    for point, colour in zip(points, np.eye(3) * 255, strict=True):
        cv2.circle(image, np.rint(point * 16).astype(int), zoom * 3, colour.tolist(), -1, cv2.LINE_AA, 4)
    crop = aligned_crop(image, points, mean, aspect)
    centres = [np.argwhere(crop[..., channel] > 127).mean(0)[::-1] for channel in range(3)]
    assert np.array(centres) == pytest.approx((SIDE - 1) / 2 + mean * SIDE / 3, abs=1)


def test_captions_make_room_for_each_other(monkeypatch):
    boxes = []
    monkeypatch.setattr(captions, "_panel", lambda painter, rows, box: boxes.append((len(rows), box)))
    faces = [face_of(id=id) for id in range(3)]
    for face, x in zip(faces, (130, 230, 330), strict=True):
        face.points += (x, 40)
    captions.draw_captions(ImagePainter(np.zeros((360, 560, 3), np.uint8)), 0, 0, faces, np.asarray)
    assert [lines > 5 for lines, _ in boxes] == [True, True, True, False]
    for place, (_, box) in enumerate(boxes[:3]):
        others = [other for _, other in boxes[:place]]
        assert not any((box[0] + 20 < other[1]).all() and (other[0] + 20 < box[1]).all() for other in others)
        assert not any(
            (box[0] < (middle := face.points.mean(0))).all() and (middle < box[1]).all() for face in faces
        )
