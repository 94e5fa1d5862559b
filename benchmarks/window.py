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
from tracker.render.performance import Performance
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


def draw_seconds(window: Window, tracker: Tracker, size: tuple[int, int], *, head: bool) -> float:
    scene = Scene(tracker.model, tracker.warper, "", list(KEYS.items()), mirrored=False)
    scene.show_head, performance, times = head, Performance(size), []
    tracker.reset()
    for number in range(60):
        faces = tracker.step(image := performance.frame(number / 30))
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
            whole, bare = (1000 * draw_seconds(window, tracker, size, head=head) for head in (True, False))
            print("draw a {}x{} frame:".format(*size), f"{whole:.1f} ms, or {bare:.1f} with no 3D head")
    with tempfile.TemporaryDirectory() as folder:
        write_image(still := Path(folder, "face.png"), Performance().frame(0))
        for warper in ("software", "opengl"):
            print(f"launch to first tracked frame, {warper}: {launch_seconds(still, warper):.2f} s")


if __name__ == "__main__":
    main()
