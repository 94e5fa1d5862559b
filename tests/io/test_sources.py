import http.server
import math
import os
import struct
import threading
import time
from contextlib import contextmanager
from itertools import islice
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from standins import Camera, wait_until, write_video

from tracker.errors import TrackerError
from tracker.io.settings import CameraSettings
from tracker.io.sources import camera, open_source
from tracker.io.sources.container import is_cut_short
from tracker.io.sources.files import container_time

# Noise makes every frame large, and the brightness says which frame it is.
NOISE = np.random.default_rng(0).integers(0, 30, (60, 96, 128, 3), np.uint8)
FRAMES = [noise + 3 * number for number, noise in enumerate(NOISE)]


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(camera, "RETRY_SECONDS", 0.02)


def read_all(name, settings=None, **options):
    """The frames, and the error that ended them if one did."""
    frames = []
    with open_source(name, settings, **options) as source:
        try:
            for frame in source:
                frames.append(frame)
        except TrackerError as error:
            return frames, str(error)
    return frames, None


@pytest.mark.parametrize("name", ["10:30 é.mp4", "latin \udce9.avi", "clip.mkv", "clip.MOV"])
def test_a_file_gives_every_frame_in_order_to_a_slow_reader(tmp_path, name, monkeypatch):
    write_video(tmp_path / name, FRAMES, fps=20)
    monkeypatch.chdir(tmp_path)
    with open_source(name) as source:
        time.sleep(0.1)
        numbers, seconds, images = zip(*source, strict=True)
    assert (source.count, source.fps, source.live, source.camera) == (60, 20, False, False)
    assert numbers == tuple(range(60))
    assert seconds == pytest.approx(np.arange(60) / 20)
    assert (np.diff([image.mean() for image in images]) > 0).all()


def test_times_are_the_containers_at_a_variable_rate(tmp_path):
    from PIL import Image

    first, *rest = (Image.fromarray(frame) for frame in FRAMES[:4])
    first.save(tmp_path / "clip.gif", save_all=True, append_images=rest, duration=[40, 300, 100, 40])
    frames, error = read_all(tmp_path / "clip.gif")
    assert [frame.seconds for frame in frames] == pytest.approx([0, 0.04, 0.34, 0.44])
    assert error is None


def test_times_keep_rising_where_the_container_reports_zero():
    seconds = [-math.inf]
    for stated in (0, 40, 120, 0, 0):
        seconds.append(container_time(SimpleNamespace(get=lambda _, ms=stated: ms), seconds[-1], 25))
    assert seconds[1:] == pytest.approx([0, 0.04, 0.12, 0.16, 0.2])


def test_a_rotation_tag_is_applied(tmp_path):
    path = write_video(tmp_path / "phone.mp4", FRAMES[:2])
    upright = read_all(path)[0][0].image
    content = bytearray(path.read_bytes())
    struct.pack_into(">5i", content, content.index(b"tkhd") + 44, 0, 2**16, 0, -(2**16), 0)
    path.write_bytes(content)
    assert np.array_equal(read_all(path)[0][0].image, np.rot90(upright, -1))


@pytest.mark.parametrize("suffix", [".avi", ".mkv"])
def test_a_video_that_breaks_off_gives_its_frames_and_then_says_so(tmp_path, suffix):
    path = write_video(tmp_path / f"clip{suffix}", FRAMES)
    os.truncate(path, path.stat().st_size * 9 // 10)
    frames, error = read_all(path)
    assert 30 < len(frames) < 60
    assert f"breaks off after {len(frames)} frames" in error


def test_data_appended_by_a_phone_is_not_truncation(tmp_path):
    path = write_video(tmp_path / "clip.mp4", FRAMES)
    path.write_bytes(path.read_bytes() + b"MotionPhoto_Data and more")
    assert not is_cut_short(path)


def test_reading_goes_on_past_a_damaged_stretch(tmp_path, caplog):
    path = write_video(tmp_path / "clip.avi", FRAMES)
    content = bytearray(path.read_bytes())
    start = content.index(b"\xff\xd8", len(content) // 2)
    content[start : start + 1000] = bytes(1000)
    path.write_bytes(content)
    frames, error = read_all(path)
    assert (len(frames), error) == (59, None)
    assert frames[-1].seconds == pytest.approx(59 / 25)
    assert "is damaged after" in caplog.text


def test_each_bad_file_is_named_for_what_it_is(tmp_path):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "folder").mkdir()
    for name in ("notes.mp4", "notes.txt"):
        (tmp_path / name).write_text("some words\n" * 500)
    os.truncate(write_video(tmp_path / "cut.mp4", FRAMES), 5000)
    write_video(tmp_path / "videos" / "clip.mp4", FRAMES[:2])
    for name, cause in {
        "missing.mp4": "does not exist",
        "empty.mp4": "is empty",
        "notes.mp4": "is not a video",
        "notes.txt": "is not a video",
        "cut.mp4": "is cut short",
        "folder": "holds no images",
        "videos": "holds videos, not frames",
    }.items():
        with pytest.raises(TrackerError, match=f"{name} {cause}"):
            open_source(tmp_path / name)


def test_a_folder_of_frames_plays_in_natural_order_at_the_given_rate(tmp_path):
    for number in range(12):
        cv2.imwrite(str(tmp_path / f"{number}.png"), FRAMES[number])
    frames, _ = read_all(tmp_path, CameraSettings(fps=10))
    assert np.array_equal([frame.image for frame in frames], FRAMES[:12])
    assert frames[-1].seconds == pytest.approx(1.1)


def test_closing_early_ends_the_reader(tmp_path):
    before = threading.active_count()
    with open_source(write_video(tmp_path / "clip.mp4", FRAMES)) as source:
        source.read()
    assert threading.active_count() == before


def test_a_camera_gives_its_newest_frame(monkeypatch):
    device = Camera().install(monkeypatch)
    with open_source(0) as source:
        wait_until(lambda: device.captured > 40)
        newest = device.captured - 2  # the very last may still be on its way
        assert source.read().image[0, 0, 0] >= newest
    assert (source.camera, source.live, device.releases) == (True, True, 1)


def test_a_camera_is_asked_for_mjpg_first_and_reports_what_it_granted(monkeypatch, caplog):
    caplog.set_level("INFO", "tracker")
    monkeypatch.delenv("OPENCV_VIDEOIO_MSMF_ENABLE_HW_TRANSFORMS", raising=False)
    monkeypatch.setattr(cv2.videoio_registry, "getCameraBackends", lambda: [cv2.CAP_DSHOW])
    device = Camera().install(monkeypatch)
    open_source("0", CameraSettings((1280, 720), 60, "dshow")).close()
    assert device.openings == [(threading.main_thread(), cv2.CAP_DSHOW)]
    assert device.requests == [
        (cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG")),
        (cv2.CAP_PROP_FRAME_WIDTH, 1280),
        (cv2.CAP_PROP_FRAME_HEIGHT, 720),
        (cv2.CAP_PROP_FPS, 60),
    ]
    assert "64x48 (asked for 1280x720), 200 fps (asked for 60), YUYV, through STAND-IN" in caplog.text
    assert os.environ["OPENCV_VIDEOIO_MSMF_ENABLE_HW_TRANSFORMS"] == "0"
    with pytest.raises(TrackerError, match="no msmf backend"):
        open_source(0, CameraSettings(backend="msmf"))


def test_a_refused_camera_names_the_privacy_setting(monkeypatch):
    Camera(unplug_after=0).install(monkeypatch)
    monkeypatch.setattr(camera, "sys", SimpleNamespace(platform="darwin"))
    with pytest.raises(TrackerError, match=r"cannot open camera 0.*Privacy & Security > Camera"):
        open_source(0)


def test_an_unplugged_camera_is_reopened_and_the_gap_shows_in_the_times(monkeypatch, caplog):
    Camera(unplug_after=5, refusals=10).install(monkeypatch)
    with open_source(0) as source:
        frames = list(islice(source, 15))
    assert [frame.number for frame in frames] == list(range(15))
    steps = np.diff([0] + [frame.seconds for frame in frames])
    assert steps[1:].min() > 0 and steps.max() > 0.2
    assert "dropped out" in caplog.text


def test_a_camera_that_stays_unplugged_ends_the_source(monkeypatch):
    Camera(unplug_after=5).install(monkeypatch)
    frames, error = read_all(0, CameraSettings(reconnect=0.1))
    assert frames[-1].image[0, 0, 0] == 4
    assert "did not come back" in error


def test_a_source_can_be_polled_and_closed_while_its_camera_is_away(monkeypatch):
    device = Camera(unplug_after=1).install(monkeypatch)
    with open_source(0) as source:
        assert source.read()
        wait_until(lambda: len(device.openings) > 1)
        assert source.read(0.01) is None and not source.ended
    assert source.read(5) is None and source.ended


@contextmanager
def serving(kind, bodies):
    """A web server on loopback that answers each request with the next body, and then with errors."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if bodies else 404)
            self.send_header("Content-Type", kind)
            self.end_headers()
            self.wfile.write(bodies.pop(0) if bodies else b"")

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://user:secret@127.0.0.1:{server.server_port}/video?token=secret"
        server.shutdown()


def test_a_stream_that_drops_out_is_reopened_and_its_password_is_never_shown(caplog, monkeypatch):
    monkeypatch.delenv("http_proxy", raising=False)
    pictures = [cv2.imencode(".jpg", frame)[1].tobytes() for frame in FRAMES[:10]]
    part = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n"
    body = b"".join(part % (len(picture), picture) for picture in pictures)
    with serving("multipart/x-mixed-replace; boundary=frame", [body, body]) as url:
        frames, error = read_all(url, CameraSettings(reconnect=0.2), newest=False)
    assert len(frames) == 20
    assert (np.diff([frame.seconds for frame in frames]) > 0).all()
    assert "did not come back" in error
    assert "secret" not in error + caplog.text


def test_a_file_on_a_server_plays_once(tmp_path, monkeypatch):
    monkeypatch.delenv("http_proxy", raising=False)
    body = write_video(tmp_path / "clip.mkv", FRAMES).read_bytes()
    with serving("video/x-matroska", [body, body]) as url:
        frames, error = read_all(url)
    assert (len(frames), error) == (60, None)


def test_no_real_clip_is_taken_for_a_broken_one(data):
    clips = [path for path in (data / "video").iterdir() if path.suffix not in (".json", ".npz")]
    assert len(clips) > 10 and not any(map(is_cut_short, clips))
