"""Time loading and checking a large set of labels, in each format.

    python benchmarks/labels.py DATA [COUNT]

The shapes of DATA/faces/train are repeated COUNT times over links to one 12-megapixel photo.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

from tracker.data.annotations import FORMATS
from tracker.data.annotations.write import Photo, write_annotations
from tracker.data.examples import load_examples
from tracker.training.learners.scheme import infer_scheme


def main(data: Path, count: int) -> None:
    shapes = np.array([example.points for example in load_examples([data / "faces/train/lfpw"])[0]])
    scheme = infer_scheme(shapes)
    print("| Format | Write, s | Load and check, s |\n| --- | --- | --- |")
    for format in FORMATS:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            Image.new("RGB", (4000, 3000)).save(folder / "0.jpg")
            for index in range(1, count):
                (folder / f"{index}.jpg").hardlink_to(folder / "0.jpg")
            photos = [
                Photo(folder / f"{index}.jpg", [5 * shapes[index % len(shapes)]]) for index in range(count)
            ]
            start = time.process_time()
            write_annotations(folder, photos, scheme, format, force=False)
            written = time.process_time()
            assert len(load_examples([folder])[0]) == count
            print(f"| {format} | {written - start:.1f} | {time.process_time() - written:.1f} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 28_000)
