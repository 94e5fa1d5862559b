"""How close `tracker record` comes to the slower of decoding alone and tracking alone.

    python benchmarks/record_rate.py VIDEO... [--format csv] [--batch]

Each figure is the best of several rounds, taken in turn so that a busy spell does not favour one.
"""

import argparse
import logging
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import cv2

import tracker
from tracker.arrays import Array
from tracker.cli.main import main as run_command


def decode(video: Path) -> Iterator[tuple[Array, float]]:
    capture = cv2.VideoCapture(str(video))
    while (read := capture.read())[0]:
        yield read[1], capture.get(cv2.CAP_PROP_POS_MSEC) / 1000


def time_decoding(video: Path) -> float:
    began = time.perf_counter()
    for _ in decode(video):
        pass
    return time.perf_counter() - began


def time_steps(video: Path) -> float:
    faces, total = tracker.Tracker(), 0.0
    for image, seconds in decode(video):
        began = time.perf_counter()
        faces.step(image, seconds)
        total += time.perf_counter() - began
    return total


def time_command(words: list[str], *, launch: bool) -> float:
    """With `launch`, the time includes starting Python and loading the compiled kernels."""
    began = time.perf_counter()
    if launch:
        subprocess.run([sys.executable, "-m", "tracker", *words], check=True, capture_output=True)
    elif run_command(words):
        raise SystemExit(f"tracker {' '.join(words)} failed")
    return time.perf_counter() - began


def report_rate(video: Path, output: Path, rounds: int) -> None:
    words = ["record", str(video), "-o", str(output), "--force"]
    times = [
        (
            time_decoding(video),
            time_steps(video),
            time_command(words, launch=False),
            time_command(words, launch=True),
        )
        for _ in range(rounds)
    ]
    count = sum(1 for _ in decode(video))
    decoding, step, command, launched = (count / min(column) for column in zip(*times, strict=True))
    bound = min(decoding, step)
    print(
        f"{video.name}: {count} frames; a second, decoding {decoding:.0f}, step {step:.0f}, "
        f"record {command:.0f} ({command / bound:.0%}), with launch {launched:.0f} ({launched / bound:.0%})"
    )


def report_batch(video: Path, scratch: Path, rounds: int) -> None:
    """Four copies: one job on one core against two on two. Linux only, for `taskset`."""
    (scratch / "in").mkdir(exist_ok=True)
    for number in range(4):
        shutil.copyfile(video, scratch / "in" / f"{number}.mp4")

    def seconds(jobs: int) -> float:
        pinned = ["taskset", "-c", f"0-{jobs - 1}", sys.executable, "-m", "tracker"]
        words = ["record", "in", "-o", "out", "--force", "--jobs", str(jobs)]
        began = time.perf_counter()
        subprocess.run(pinned + words, cwd=scratch, check=True, capture_output=True)
        return time.perf_counter() - began

    one, two = map(min, zip(*((seconds(1), seconds(2)) for _ in range(rounds)), strict=True))
    print(f"{video.name} x 4: one job {one:.1f} s, two jobs {two:.1f} s, {one / two:.2f} times as fast")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", nargs="+", type=Path)
    parser.add_argument("--format", default="csv")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--batch", action="store_true", help="time two jobs against one instead")
    args = parser.parse_args()
    logging.disable(logging.INFO)
    with tempfile.TemporaryDirectory() as scratch:
        for video in args.videos:
            if args.batch:
                report_batch(video, Path(scratch), args.rounds)
            else:
                report_rate(video, Path(scratch, f"out.{args.format}"), args.rounds)


if __name__ == "__main__":
    main()
