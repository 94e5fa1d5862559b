"""The examples' crops in one file, so that memory does not grow with their number."""

import hashlib
import threading
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from tqdm import tqdm

from tracker.data.crops import RADIUS, REACH, Photo, cropped
from tracker.data.example import Example, by_photo
from tracker.files import atomic
from tracker.limits import usable_cores

_BATCH = 256


def _fingerprint(examples: Iterable[Example]) -> str:
    """A digest that changes with any example's photo or labels."""
    digest = hashlib.sha256()
    for example in examples:
        status = example.image.stat()
        digest.update(repr((str(example.image), status.st_size, status.st_mtime_ns, example.person)).encode())
        for array in example.points, example.known, *example.targets.values():
            digest.update(b"" if array is None else array.tobytes())
    return digest.hexdigest()[:16]


def _crop_all(examples: Sequence[Example]) -> list[Photo]:
    image = examples[0].read()
    return [cropped(Photo(image, example.points)) for example in examples]


class CropCache:
    """`cache[i]` is the crop of `examples[i]`. A file that an earlier run left in `folder` is used again."""

    def __init__(self, examples: Sequence[Example], folder: Path) -> None:
        self.examples = examples
        self.fingerprint = _fingerprint(examples)
        self._path = folder / f"crops-{RADIUS:g}-{REACH:g}-{self.fingerprint}.bin"
        index = self._path.with_suffix(".npz")
        if not (index.exists() and self._path.exists()):
            self._build(index)
        with np.load(index) as stored:
            self._sizes, self.points = stored["sizes"], stored["points"]
        self._offsets = np.cumsum([0, *self._sizes.prod(1)])
        self._lock = threading.Lock()
        self._file = self._path.open("rb", buffering=0)

    def _build(self, index: Path) -> None:
        photos = by_photo(self.examples)
        sizes, points = [], []
        with (
            atomic(self._path, force=True) as partial,
            partial.open("wb") as file,
            ThreadPoolExecutor(min(usable_cores(), 4)) as pool,
            tqdm(total=len(self.examples), desc="Cropping", unit="", leave=False, disable=None) as bar,
        ):
            for first in range(0, len(photos), _BATCH):
                for crops in pool.map(_crop_all, photos[first : first + _BATCH]):
                    file.writelines(crop.image.data for crop in crops)
                    sizes += [crop.image.shape for crop in crops]
                    points += [crop.points for crop in crops]
                    bar.update(len(crops))
        with atomic(index, force=True) as partial:
            np.savez(partial, sizes=sizes, points=points)

    def __len__(self) -> int:
        return len(self.examples)

    def __getitem__(self, number: int) -> Photo:
        image = np.empty(self._sizes[number], np.uint8)
        with self._lock:
            self._file.seek(self._offsets[number])
            self._file.readinto(image.data)
        return Photo(image, self.points[number], self.examples[number])

    def close(self) -> None:
        self._file.close()
