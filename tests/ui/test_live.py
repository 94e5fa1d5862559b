import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import cv2
import needs_opengl  # noqa: F401
import numpy as np
import pytest
from standins import Camera, wait_until, write_video

from tracker import Tracker, read_recording
from tracker.cli.main import main
from tracker.io.sources import Frame, Source, open_source
from tracker.jobs.sinks import Sinks
from tracker.render import palette
from tracker.render.performance import script
from tracker.ui import live, playback
from tracker.ui.live import LiveView
from tracker.ui.replay import Replay

pytestmark = pytest.mark.slow


def turn(view, model):
    """Run the loop until it has shown one more frame."""
    before = view.frame
    with Sinks(model) as streams:
        wait_until(lambda: view.tick(streams) or view.frame is not before)


def without_display(*words):
    environment = {key: value for key, value in os.environ.items() if not key.endswith("DISPLAY")}
    command = [sys.executable, "-m", "tracker", *map(str, words)]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def test_live_tracks_records_and_sends_every_frame_with_either_warper(display, clip):
    tracks = []
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        receiver.settimeout(5)
        for warper in ("software", "opengl"):
            options = ["--warper", warper, "--send", f"opentrack={receiver.getsockname()[1]}"]
            assert main(["live", str(clip.path), "--record", f"{warper}.csv", *options]) == 0
            assert len(receiver.recv(99)) == 48
            tracks.append(read_recording(f"{warper}.csv")["points"][5:])
    assert np.linalg.norm(tracks[0] - clip.points[5:], axis=2).mean() < 4
    assert np.linalg.norm(tracks[0] - tracks[1], axis=2).mean() < 0.25


@pytest.mark.parametrize(
    ("renderer", "warper"),
    [("llvmpipe (LLVM 15.0.6, 256 bits)", "software"), ("GDI Generic", "software"), ("Apple M2", "opengl")],
)
def test_auto_means_opengl_only_on_hardware(monkeypatch, renderer, warper):
    monkeypatch.setattr(live, "renderer_name", lambda: renderer)
    assert live.choose_warper("auto") == warper
    assert live.choose_warper("opengl") == "opengl"


@pytest.mark.parametrize("camera", [False, True])
def test_only_a_camera_is_mirrored_and_only_on_screen(window, model, clip, camera):
    image = np.roll(clip.images[0], -130, axis=1)
    with Source("still", lambda _: (Frame(n, n / 99, image) for n in range(99)), camera=camera) as source:
        view = LiveView(window, source, Tracker(model=model))
        view.scene.show_panels = view.scene.show_pose = False
        while not view.faces:
            turn(view, model)
        view.scene.draw(window.begin(), image, view.faces)
    picture = window.canvas.read().astype(int)
    mesh = np.abs(picture - 255 * np.array(palette.ACCENT[2::-1])).max(2) < 25
    skin = picture[:, :, 2] > picture[:, :, 0] + 30
    for part in (mesh, skin):
        assert (np.nonzero(part)[1].mean() > picture.shape[1] / 2) == camera
    assert view.faces[0].points[:, 0].mean() < 320


def test_after_a_pause_a_camera_shows_its_newest_frame(window, model, monkeypatch):
    device = Camera(lambda number: np.full((48, 64, 3), min(number, 255), np.uint8), 50).install(monkeypatch)
    with open_source(0) as source, Sinks(model) as streams:
        turn(view := LiveView(window, source, Tracker(model=model)), model)
        view.press("space")
        held, later = view.frame, device.captured + 10
        wait_until(lambda: view.tick(streams) or device.captured > later)
        assert view.frame is held
        view.press("space")
        turn(view, model)
    assert view.frame.image[0, 0, 0] >= min(later - 1, 255)


def test_a_camera_unplugged_for_a_while_keeps_recording(window, model, clip, monkeypatch):
    device = Camera(lambda _: clip.images[0], 30, unplug_after=3, refusals=6).install(monkeypatch)
    waits = []
    tracker = Tracker(model=model)
    tracker.step(clip.images[0], -1.0)  # compiled before the camera starts
    with open_source(0) as source:
        view = LiveView(window, source, tracker)
        view.scene.draw = lambda *shown: (waits.extend(shown[3]), device.captured > 12 and window.close())
        view.run([Path("camera.csv")])
    assert ("Waiting for camera 0", palette.AMBER) in waits
    assert np.diff(read_recording("camera.csv")["timestamp"]).max() > 1


def test_a_camera_unplugged_for_good_keeps_its_rows_and_says_so(display, clip, monkeypatch, capsys):
    Camera(lambda _: clip.images[0], 30, unplug_after=20).install(monkeypatch)
    assert main(["live", "--record", "camera.csv", "--reconnect", "0.3"]) == 1
    *_, saved, cause = capsys.readouterr().err.splitlines()
    assert "camera.csv" in saved and "did not come back" in cause
    assert len(read_recording("camera.csv")["frame"]) > 0


def test_a_file_plays_by_its_times_and_loses_no_frame_to_a_stall(monkeypatch):
    now = [0.0]
    clock = {"perf_counter": lambda: now[0], "sleep": lambda seconds: now.__setitem__(0, now[0] + seconds)}
    monkeypatch.setattr(playback, "time", type("Clock", (), clock))
    times, shown = [0, 0.1, 0.15, 0.2, 0.3, 60, 60.1], []
    with Source("file", lambda _: (Frame(*each, np.zeros((2, 2, 3))) for each in enumerate(times))) as source:
        player = playback.Playback(source)
        while not player.ended:
            if frame := player.take():
                shown.append(now[0])
                now[0] += 5 * (frame.number == 2)
    assert shown == pytest.approx([0, 0.1, 0.15, 5.15, 5.25, 5.25, 5.35])


def test_replay_shows_each_frame_its_own_recorded_faces(window, model, clip, caplog):
    tracker, tracked = Tracker(model=model), []
    with Sinks(model, ["clip.csv"]) as sinks:
        for number, image in enumerate(clip.images[:12]):
            tracked.append(tracker.step(image, number / 30) if number != 8 else [])
            sinks.write(number, number / 30, tracked[-1], image)
    with open_source(clip.path) as source:
        view = LiveView(window, source, tracker, Replay(Path("clip.csv")))
        tracker.step = None
        for faces in [*tracked, []]:
            view.press("right")
            turn(view, model)
            assert view.paused and len(view.faces) == len(faces)
            for ours, theirs in zip(view.faces, faces, strict=True):
                assert np.allclose(ours.points, theirs.points, atol=0.06)
                assert np.allclose(ours.pose.rotation, theirs.pose.rotation, atol=2e-3)
                assert np.allclose(ours.expression, theirs.expression, atol=2e-3)
    assert "made from another" not in caplog.text
    Replay(Path("clip.csv")).faces(view.frame._replace(number=3, seconds=9.0))
    assert "other times" in caplog.text
    other = Replay(Path("clip.csv"))
    for number in 0, 5:
        frame = Frame(number, number / 30, np.roll(clip.images[number], 60, axis=1))
        other.check(frame, other.faces(frame), tracker.fitter)
    assert "has faces where this video has none" in caplog.text


def test_two_faces_are_recorded_with_max_faces(display, clip):
    video = write_video(Path("two.avi"), [np.hstack([image, image]) for image in clip.images], 120)
    assert main(["live", str(video), "--max-faces", "2", "--record", "two.npz"]) == 0
    rows = read_recording("two.npz")
    assert len(set(rows["face_id"][rows["frame"] == 30])) == 2


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["missing.mp4"], "does not exist"),
        (["CLIP", "--record", "kept.csv"], "already exists"),
        (["CLIP", "--record", "new.csv", "--model", "kept.csv"], "kept.csv"),
        (["CLIP", "--replay", "kept.csv"], "kept.csv"),
        (["--replay", "kept.csv"], "needs the video"),
        (["CLIP", "--replay", "kept.csv", "--record", "new.csv"], "leave out"),
    ],
)
def test_a_mistake_gives_one_line_and_touches_no_file(display, clip, capsys, words, cause):
    Path("kept.csv").write_text("precious")
    assert main(["live", *(str(clip.path) if word == "CLIP" else word for word in words)]) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert cause in line
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("kept.csv", "precious")]


def test_live_without_a_display_gives_one_line(clip):
    result = without_display("live", clip.path, "--record", "new.csv")
    [line] = result.stderr.splitlines()
    assert result.returncode == 1 and "no display" in line and "tracker record" in line
    assert not Path("new.csv").exists()


def test_the_demo_without_a_display_writes_beside_what_is_there():
    Path("tracker-demo.csv").write_text("precious")
    result = without_display("demo", "--seconds", 1)
    video, table = map(Path, result.stdout.splitlines())
    assert (result.returncode, video.name, table.name) == (0, "tracker-demo-2.mp4", "tracker-demo-2.csv")
    assert Path("tracker-demo.csv").read_text() == "precious"
    assert cv2.VideoCapture(str(video)).get(cv2.CAP_PROP_FRAME_COUNT) == 30
    rows = read_recording(table)
    assert np.abs(rows["yaw"] - [script(seconds)[0][0] for seconds in rows["timestamp"]]).max() < 4
    assert rows["blink"].any() and not rows["blink"][0]


@pytest.mark.parametrize("has_camera", [False, True])
def test_bare_tracker_takes_the_camera_or_else_the_demo(display, monkeypatch, capsys, has_camera):
    Camera(unplug_after=None if has_camera else 0).install(monkeypatch)
    shown = []
    monkeypatch.setattr(LiveView, "run", lambda view, *_, **__: shown.append(view._source.name))
    assert main([]) == 0
    assert shown == ["camera 0" if has_camera else "the demo"]
    assert ("No camera" in capsys.readouterr().err) != has_camera


def test_the_keys_in_a_real_window(desk):
    def screenshot():
        before = set(Path().glob("tracker*.png"))
        desk.key("s")
        desk.until(lambda: set(Path().glob("tracker*.png")) - before)
        return cv2.imread(str((set(Path().glob("tracker*.png")) - before).pop()))

    desk.launch("demo", "--seconds", 600)
    desk.key("r")
    desk.until(lambda: any(path.read_text().count("\n") > 8 for path in Path().glob("*.csv")))
    desk.key("space", "r")
    pictures = [screenshot()]
    assert (screenshot() == pictures[0]).all()
    for key in ("m", "m", "m", "t", "p", "d", "h", "Right"):
        desk.key(key)
        desk.until(lambda: not any((screenshot() == picture).all() for picture in pictures[-1:]))
        pictures.append(screenshot())
    desk.do("windowsize", desk.window, 500, 700)
    desk.until(lambda: screenshot().shape == (700, 500, 3))
    desk.key("n", "x")
    messages = desk.quit()
    assert "Neutral face reset" in messages and "Tracker reset" in messages
    [recording] = Path().glob("*.csv")
    assert read_recording(recording)["success"][-1]


def test_ctrl_c_closes_the_recording(desk, clip):
    video = write_video(Path("slow.avi"), clip.images, 2)
    desk.launch("live", video, "--record", "rows.npz")
    desk.process.send_signal(signal.SIGINT)
    assert desk.process.wait(60) == 130
    assert 1 <= len(read_recording("rows.npz")["frame"]) < 30
