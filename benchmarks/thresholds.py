"""Ghosts against misses, for each value of the threshold `accept`. It is how the bundled model's were chosen.

    python benchmarks/thresholds.py MODEL EMPTY_PHOTO... --labels TABLE

The photos have no face and were not trained on. The table's last rows stand for faces.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from tracker import Tracker, load_model
from tracker.arrays import Array
from tracker.data.examples import load_examples
from tracker.io.images import read_image

SIZE, FRAMES, FACES = (640, 480), 40, 400


def pan(photo: Array, rng: np.random.Generator) -> Iterator[Array]:
    size = np.array(photo.shape[1::-1])
    start, end = (
        np.r_[rng.uniform(0.2, 0.8, 2) * size, rng.uniform(1, 3) * max(SIZE / size), rng.normal(0, 8)]
        for _ in range(2)
    )
    for x, y, zoom, roll in np.linspace(start, end, FRAMES):
        matrix = cv2.getRotationMatrix2D((x, y), roll, zoom)
        matrix[:, 2] += np.divide(SIZE, 2) - (x, y)
        yield cv2.warpAffine(photo, matrix, SIZE, borderMode=cv2.BORDER_REFLECT)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("photos", type=Path, nargs="+")
    parser.add_argument("--labels", type=Path, required=True)
    parser.add_argument("--accept", type=float, nargs="+", default=[0, 1, 2, 3])
    arguments = parser.parse_args()
    model, rng = load_model(arguments.model), np.random.default_rng(0)
    trackers = [
        Tracker(model=replace(model, thresholds=replace(model.thresholds, accept=each)))
        for each in arguments.accept
    ]
    ghosts, false, found = np.zeros((3, len(trackers)), int)
    for path in arguments.photos:
        photo = cv2.cvtColor(read_image(path), cv2.COLOR_BGR2GRAY)
        for view in photo, photo[::-1], photo.T:
            frames = list(pan(view := np.ascontiguousarray(view), rng))
            for number, tracker in enumerate(trackers):
                tracker.reset()
                ghosts[number] += sum(bool(tracker.step(frame)) for frame in frames)
                false[number] += bool(tracker.find(view))
    for example in load_examples([arguments.labels])[0][-FACES:]:
        found += [bool(tracker.find(example.read())) for tracker in trackers]
    views = 3 * len(arguments.photos)
    print(
        f"| accept | Ghosts in {views * FRAMES} frames | False faces in {views} stills | Found of {FACES} |"
    )
    for row in zip(arguments.accept, ghosts, false, found, strict=True):
        print("|", " | ".join(map(str, row)), "|")


if __name__ == "__main__":
    main()
