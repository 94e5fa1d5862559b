"""A photo's size and EXIF orientation, read without decoding it."""

import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import ExifTags, Image

from tracker.arrays import Array
from tracker.errors import TrackerError
from tracker.io.images import open_with_pillow
from tracker.limits import MAX_PIXELS

# For each EXIF orientation: whether x and y swap, and then whether each runs backwards.
_MOVES = {
    2: (False, (True, False)),
    3: (False, (True, True)),
    4: (False, (False, True)),
    5: (True, (False, False)),
    6: (True, (True, False)),
    7: (True, (True, True)),
    8: (True, (False, True)),
}


class Header(NamedTuple):
    """`size` is the upright picture's (width, height), and `orientation` is EXIF's, from 1 to 8."""

    size: tuple[int, int]
    orientation: int = 1

    @property
    def stored_size(self) -> tuple[int, int]:
        return self.size[::-1] if self.orientation >= 5 else self.size

    def to_upright(self, points: Array) -> Array:
        if self.orientation == 1:
            return points
        swap, backwards = _MOVES[self.orientation]
        points = points[:, ::-1] if swap else points
        return np.where(backwards, np.subtract(self.size, 1) - points, points)

    def to_stored(self, points: Array) -> Array:
        inverse = {6: 8, 8: 6}.get(self.orientation, self.orientation)
        return Header(self.stored_size, inverse).to_upright(points)


def read_header(path: Path) -> Header:
    try:
        # Pillow warns of odd metadata, which is not ours to judge.
        with warnings.catch_warnings(action="ignore"), open_with_pillow(path) as image:
            # A PNG's own getexif() would decode the pixels.
            orientation = Image.Image.getexif(image).get(ExifTags.Base.Orientation)
            tagged = image.format == "TIFF" or "exif" in image.info  # OpenCV ignores XMP's orientation
            orientation = orientation if tagged and orientation in _MOVES else 1
            width, height = image.size
            swap = orientation >= 5 and image.format != "TIFF"  # a TIFF's size comes upright
    except (OSError, SyntaxError, ValueError) as error:
        cause = getattr(error, "strerror", None) or "it is damaged or is not an image"
        raise TrackerError(f"cannot read {path.name}: {cause}") from error
    if width * height > MAX_PIXELS:
        raise TrackerError(
            f"{path.name} is over the limit of {MAX_PIXELS // 10**6} megapixels: shrink it and its labels"
        )
    return Header((height, width) if swap else (width, height), orientation)
