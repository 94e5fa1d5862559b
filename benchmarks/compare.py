"""Time the tracker beside MediaPipe and dlib on any video, one after another on one core.

    python -m venv peers && peers/bin/pip install mediapipe==0.10.21 dlib-bin
    python benchmarks/compare.py VIDEO --peers peers/bin/python --size 640x480

The peers need an older NumPy, so they run in their own environment. dlib needs its 68-point predictor,
which Debian's libdlib-data installs. Frames are decoded first, and the best of three passes counts.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

Step = Callable[[Any, float], bool]
"""Takes a BGR frame and its time, and says whether it holds a face."""


def ours(_: argparse.Namespace) -> Step:
    from tracker import Tracker

    tracker = Tracker()
    return lambda frame, seconds: bool(tracker.step(frame, seconds))


def mediapipe(_: argparse.Namespace) -> Step:
    """Face Mesh without its attention model, which is the fastest that MediaPipe offers."""
    from mediapipe.python.solutions.face_mesh import FaceMesh

    graph = FaceMesh()

    def step(frame: Any, _: float) -> bool:
        rgb = cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)
        rgb.setflags(write=False)
        return bool(graph.process(rgb).multi_face_landmarks)

    return step


def dlib(args: argparse.Namespace) -> Step:
    """The detector runs once a second. In between, its box moves with the points."""
    import dlib

    detect, predict = dlib.get_frontal_face_detector(), dlib.shape_predictor(args.predictor)
    box, due, centre = None, 0.0, None

    def step(frame: Any, seconds: float) -> bool:
        nonlocal box, due, centre
        grey = cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)
        if box is None or seconds >= due:
            box, due, centre = next(iter(detect(grey)), None), seconds + 1, None
        if box is not None:
            before, centre = centre, np.mean([(p.x, p.y) for p in predict(grey, box).parts()], 0).round()
            if before is not None:
                box = dlib.translate_rect(box, dlib.point(*(centre - before).astype(int).tolist()))
        return box is not None

    return step


TRACKERS = {"tracker": ours, "MediaPipe": mediapipe, "dlib": dlib}


def read_frames(args: argparse.Namespace) -> list[Any]:
    video, frames = cv2.VideoCapture(args.video), list[Any]()
    while len(frames) < args.frames and (frame := video.read()[1]) is not None:
        if args.size:
            width, height = map(int, args.size.lower().split("x"))
            zoom = min(width / frame.shape[1], height / frame.shape[0])
            frame = cv2.warpAffine(frame, zoom * np.eye(2, 3), (width, height))
        frames.append(frame)
    if len(frames) < 2:
        sys.exit(f"cannot read frames from {args.video}")
    return frames


def measure(args: argparse.Namespace) -> dict[str, float]:
    cv2.setNumThreads(1)
    frames, passes = read_frames(args), []
    for _ in range(3):
        step, times, found = TRACKERS[args.only](args), [], 0
        for number, frame in enumerate(frames):
            start = time.perf_counter()
            found += step(frame, number / 30)
            times.append(1000 * (time.perf_counter() - start))
        passes.append(np.array(times[1:]))
    best = min(passes, key=np.mean)
    return {"mean": best.mean(), "p99": np.percentile(best, 99), "found": 100 * found / len(frames)}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("video")
    parser.add_argument("--peers", default=sys.executable, help="the Python that has mediapipe and dlib")
    parser.add_argument("--predictor", default="/usr/share/dlib/shape_predictor_68_face_landmarks.dat")
    parser.add_argument("--size", metavar="WxH", help="scale and pad the frames to this")
    parser.add_argument("--frames", type=int, default=300)
    parser.add_argument("--only", choices=TRACKERS, help="measure one in this process, and print JSON")
    args = parser.parse_args()
    if args.only:
        print(json.dumps(measure(args)))
        return
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    print(
        "| Tracker | Mean ms | 99th percentile | Frames with a face | Time against ours |\n"
        + "| --- " * 5
        + "|"
    )
    base = np.nan
    for name in TRACKERS:
        command = [sys.executable if name == "tracker" else args.peers, *sys.argv, "--only", name]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            print(f"| {name} | not run: {done.stderr.strip().splitlines()[-1]} |")
            continue
        mean, p99, found = json.loads(done.stdout.splitlines()[-1]).values()
        base = mean if name == "tracker" else base
        print(f"| {name} | {mean:.3f} | {p99:.3f} | {found:.0f}% | {mean / base:.1f} |")


if __name__ == "__main__":
    main()
