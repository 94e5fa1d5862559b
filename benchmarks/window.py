"""Time the live view: its launch, and the drawing of one frame. It needs a display.

python benchmarks/window.py
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tracker import Tracker
from tracker.gl.context import GL, renderer_name
from tracker.io.images import write_image
from tracker.render.synthetic import SyntheticClip
from tracker.ui.live import KEYS
from tracker.ui.scene import Scene
from tracker.ui.window import Window


def launch_seconds(still: Path, warper: str) -> float:
    """The median time from starting `tracker live` until it writes its first tracked frame."""
    command = [sys.executable, "-m", "tracker", "live", str(still), "--warper", warper, "--record", "-"]
    times = []
    for _ in range(5):
        began = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            if not (process.stdout and process.stdout.readline()):
                raise SystemExit(f"{' '.join(command)} failed")
            times.append(time.perf_counter() - began)
    return statistics.median(times)


def draw_seconds(window: Window, tracker: Tracker, size: tuple[int, int]) -> float:
    scene = Scene(tracker.model, tracker.warper, "", list(KEYS.items()), mirrored=False)
    times = []
    tracker.reset()
    for seconds, image, _ in SyntheticClip(tracker.model.appearance, size).frames(60):
        faces = tracker.step(image, seconds)
        window.events()
        began = time.perf_counter()
        scene.draw(window.begin(), image, faces)
        window.present()
        GL.glFinish()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def main() -> None:
    tracker = Tracker()
    with Window("benchmark") as window:
        print("renderer:", renderer_name())
        window.show(960, 720)
        for size in ((640, 480), (1920, 1080)):
            print("draw a {}x{} frame:".format(*size), f"{1000 * draw_seconds(window, tracker, size):.1f} ms")
    with tempfile.TemporaryDirectory() as folder:
        write_image(still := Path(folder, "face.png"), SyntheticClip(tracker.model.appearance).frame(0)[0])
        for warper in ("software", "opengl"):
            print(f"launch to first tracked frame, {warper}: {launch_seconds(still, warper):.2f} s")


if __name__ == "__main__":
    main()
