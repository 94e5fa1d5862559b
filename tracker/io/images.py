"""Still images, and finding files in folders."""

import os
import re
from collections.abc import Collection
from pathlib import Path

import cv2
import numpy as np

from tracker.arrays import Array
from tracker.errors import TrackerError
from tracker.limits import MAX_PIXELS

IMAGE_SUFFIXES = frozenset(
    {".avif", ".bmp", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg", ".pgm", ".png", ".pnm", ".ppm"}
    | {".tif", ".tiff", ".webp"}
)
MAX_BYTES = 2**30


def read_image(path: Path | str, *, rotate: bool = True) -> Array:
    """(H, W, 3) uint8 BGR, turned upright by its EXIF tag unless `rotate` is false. Alpha is dropped."""
    path = Path(path)
    too_large = f"{path} is over the limit of {MAX_PIXELS // 10**6} megapixels and 1 GiB: shrink it"
    try:
        if path.stat().st_size > MAX_BYTES:
            raise TrackerError(too_large)
        # From bytes, because imread fails on non-ASCII paths in Windows.
        encoded = path.read_bytes()
    except OSError as error:
        raise TrackerError(f"cannot read {path}: {error.strerror}") from error
    flags = cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH | (0 if rotate else cv2.IMREAD_IGNORE_ORIENTATION)
    # libpng would print a line of its own for a file that is cut short.
    whole = encoded.rfind(b"IEND") > 0 if encoded.startswith(b"\x89PNG") else bool(encoded)
    try:
        image = cv2.imdecode(np.frombuffer(encoded, np.uint8), flags) if whole else None
    except cv2.error as error:
        if "CV_IO_MAX_IMAGE" in str(error):
            raise TrackerError(too_large) from error
        image = None
    if image is None:
        raise TrackerError(f"{path} is damaged or is not an image: save it as JPEG or PNG")
    if image.shape[0] * image.shape[1] > MAX_PIXELS:
        raise TrackerError(too_large)
    image = image if image.dtype == np.uint8 else _eight_bit(image)
    return image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)


def write_image(path: Path, image: Array) -> None:
    """Through bytes, because imwrite fails on non-ASCII paths in Windows."""
    path.write_bytes(cv2.imencode(path.suffix, image)[1].tobytes())


def _eight_bit(image: Array) -> Array:
    """Scientific cameras put 10 or 12 bits in a 16-bit file, which dividing by 257 would turn black."""
    peak = np.nanmax(image)
    white = next((white for white in (1, 255, 1023, 4095, 65535) if peak <= white), float(peak))
    return cv2.convertScaleAbs(image, alpha=255 / white)


def natural_key(path: Path) -> list[list[str | int]]:
    """Sorts `frame2` before `Frame10`."""
    return [
        [int(run) if place % 2 else run for place, run in enumerate(re.split(r"(\d+)", part.casefold()))]
        for part in path.parts
    ]


def list_files(folder: Path | str, suffixes: Collection[str]) -> list[Path]:
    """The files under `folder` with these suffixes in any letter case, in natural order. None is hidden."""
    found: list[Path] = []
    seen: set[Path] = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        if (real := Path(parent).resolve()) in seen:  # links can form a loop
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        paths = (Path(parent, name) for name in sorted(names) if not name.startswith("."))
        found += (path for path in paths if path.suffix.lower() in suffixes)
    return sorted(found, key=natural_key)


def list_images(folder: Path | str) -> list[Path]:
    return list_files(folder, IMAGE_SUFFIXES)
