"""Custom models, each trained by `tracker train` from the shortest config that says what it needs.

python benchmarks/custom.py DATA [imm | subset | tune | scale]...
"""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from tracker import Tracker
from tracker.arrays import Array
from tracker.data.example import Example
from tracker.data.examples import load_examples

SUBSET = [17, 19, 21, 22, 24, 26, 36, 38, 39, 42, 43, 45, 0, 31, 30, 35, 16, 48, 62, 54, 8]


def train(folder: Path, config: str = "data: .") -> Tracker:
    (folder / "config.yaml").write_text(config)
    start, model = time.perf_counter(), folder / "custom.model"
    process = subprocess.Popen(
        [sys.executable, "-m", "tracker", "train", folder / "config.yaml", "-o", model]
    )
    usage = os.wait4(process.pid, 0)[2]
    print(f"Trained in {time.perf_counter() - start:.0f} s and {usage.ru_maxrss / 1e6:.1f} GB", flush=True)
    return Tracker(model=model)


def write(path: Path, image: Array, points: Array) -> None:
    cv2.imwrite(str(path), image)
    np.savetxt(path.with_suffix(".pts"), points + 1, "%.2f")


def errors(
    tracker: Tracker,
    examples: Sequence[Example],
    change: Callable[[Array], Array] = np.asarray,
    used: slice | list[int] = slice(None),
) -> Array:
    """The mean pixels between each example's points and the nearest face found; infinite with none."""
    faces = (tracker.find(change(example.read())) for example in examples)
    return np.array(
        [
            min(
                (np.linalg.norm(face.points - example.points[used], axis=1).mean() for face in found),
                default=np.inf,
            )
            for example, found in zip(examples, faces, strict=True)
        ]
    )


def describe(pixels: Array, examples: Sequence[Example]) -> str:
    shares = 100 * pixels / [np.linalg.norm(example.points[36] - example.points[45]) for example in examples]
    return f"error {np.minimum(shares, 10).mean():.2f}, found {(shares < 20).mean():.1%}"


def imm(data: Path, folder: Path) -> None:
    examples = load_examples([data / "imm37"])[0]
    for example in examples[:30]:
        for suffix in ".bmp", ".asf":
            shutil.copy(example.image.with_suffix(suffix), folder)
    print("Pixel error on each of the other 7:", errors(train(folder), examples[30:]).round(2))


def subset(data: Path, folder: Path) -> None:
    for example in load_examples([data / "faces/train/lfpw"])[0][:300]:
        write(folder / example.image.name, example.read(), example.points[SUBSET])
    easy = load_examples([data / "faces/easy"])[0]
    print(
        "21 points from 300 faces, on faces/easy:", describe(errors(train(folder), easy, used=SUBSET), easy)
    )


def solarised(image: Array) -> Array:
    """Tones above the middle fold back down, as on a sensor that is overdriven."""
    grey = cv2.equalizeHist(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY))
    return (2 * np.minimum(grey, 255 - grey)).astype(np.uint8)


def night_vision(image: Array) -> Array:
    """A coarse, grainy picture with heavy scan lines."""
    grey = cv2.GaussianBlur(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), (0, 0), 1.2)
    lines = 0.65 + 0.35 * np.sin(np.arange(len(grey)) * 2 * np.pi / 9)[:, None]
    return np.clip(grey * lines + np.random.default_rng(0).normal(0, 10, grey.shape), 0, 255).astype(np.uint8)


def tune(data: Path, folder: Path) -> None:
    """Twenty changed training faces adapt the model, and the test faces, changed alike, measure it."""
    easy, base = load_examples([data / "faces/easy"])[0], Tracker()
    print("The base on faces/easy:", describe(errors(base, easy), easy))
    for change in solarised, night_vision:
        (place := folder / change.__name__).mkdir()
        for example in load_examples([data / "faces/train/lfpw"])[0][:20]:
            write(place / f"{example.image.stem}.png", change(example.read()), example.points)
        tuned = train(place, "data: .\nbase: default")
        for name, tracker, look in (
            ("base", base, change),
            ("tuned", tuned, change),
            ("tuned", tuned, np.asarray),
        ):
            print(
                f"{change.__name__}: {name} on {'changed' if look is change else 'plain'} faces:",
                describe(errors(tracker, easy, look), easy),
            )


def scale(data: Path, folder: Path) -> None:
    """The training faces ten times over, with one photo in a hundred at 12 megapixels."""
    for number, example in enumerate(load_examples([data / "faces/train"])[0] * 10):
        image = example.read()
        zoom = np.sqrt(12e6 / image[:, :, 0].size) if number % 100 == 0 else 1
        write(
            folder / f"{number}.jpg",
            cv2.resize(image, None, fx=zoom, fy=zoom),
            (example.points + 0.5) * zoom - 0.5,
        )
    train(folder)


if __name__ == "__main__":
    studies = {study.__name__: study for study in (imm, subset, tune, scale)}
    for name in sys.argv[2:] or studies:
        with TemporaryDirectory() as scratch:
            studies[name](Path(sys.argv[1]), Path(scratch))
