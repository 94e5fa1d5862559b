"""The part of an image around one object: grey, shrunk, and at three resolutions.

Only this region of a frame is ever read, so a fit costs about the same at any frame size.
"""

from typing import NamedTuple

import numpy as np

from tracker.arrays import Array, ComplexShape
from tracker.compiled.jit import subkernel
from tracker.compiled.simd import (
    LANES,
    Lanes,
    deinterleave,
    fill,
    gather_pairs,
    load,
    padded,
    prefetch,
    ramp,
    store,
)
from tracker.errors import TrackerError
from tracker.limits import MAX_SIDE
from tracker.model.features import LEVELS, Roi

MIN_SIDE = 16
"""The kernels need an image at least this wide and high."""
FIXED_POINT = 256
"""One grey level. Levels hold 8.8 fixed point, which keeps what averaging gains in a dark frame."""
_SIDE = 416


class Image(NamedTuple):
    pixels: Array
    width: int
    height: int
    channels: int


def check_size(width: int, height: int) -> None:
    if not (MIN_SIDE <= width <= MAX_SIDE and MIN_SIDE <= height <= MAX_SIDE):
        raise TrackerError(f"an image's sides must be {MIN_SIDE} to {MAX_SIDE} pixels, not {width}x{height}")


def as_image(frame: Array) -> Image:
    """A uint8 grey or BGR array as the kernels read it."""
    height, width = frame.shape[:2]
    check_size(width, height)
    if frame.ndim == 3 and frame.strides[2] != 1:
        frame = np.dstack(list(frame.transpose(2, 0, 1)))  # a plane at a time is five times as fast
    pixels = frame.ravel()
    pixels.flags.writeable = False  # writable and read-only frames then share one compilation
    return Image(pixels, width, height, frame.shape[2] if frame.ndim == 3 else 1)


LEFT, TOP, STEP = range(3)
WIDTH, HEIGHT = range(2)


class Pyramid(NamedTuple):
    levels: tuple[Array, ...]
    """Flat uint16 images, each half the size of the one before."""
    sizes: Array
    """(LEVELS, 2): their WIDTH and HEIGHT."""
    placement: Array
    """The image's column LEFT and row TOP at the ROI's corner, and the factor STEP by which it is shrunk."""
    row: Array
    radius: float
    margin: float
    coarsen: float


def make_pyramid(roi: Roi) -> Pyramid:
    levels = tuple(padded((_SIDE >> level) ** 2, np.uint16) for level in range(LEVELS))
    buffers = np.full((LEVELS, 2), 2), np.array([0, 0, 1]), padded(MAX_SIDE, np.uint16)
    return Pyramid(levels, *buffers, roi.radius, roi.margin, roi.coarsen)


@subkernel
def _grey(image: Image, at: int) -> Lanes:
    if image.channels == 1:
        return load(image.pixels, at)
    blue, green, red = deinterleave(image.pixels, 3 * at, 3)
    return blue * 0.114 + green * 0.587 + red * 0.299


@subkernel
def shrink(
    image: Image, left: int, top: int, step: int, width: int, height: int, row: Array, out: Array
) -> None:
    """Write `width` x `height` grey pixels, each standing for a `step` x `step` block of the image.

    Two rows of a block are read, and up to four columns: beyond that, memory traffic buys nothing.
    The region must lie inside the image and be at least MIN_SIDE wide.
    """
    inset, length = step // 4, width * step
    ahead = 4 * step * image.width
    for y in range(height):
        upper = (top + y * step + inset) * image.width + left
        lower = upper + (step - 1 - 2 * inset) * image.width
        for start in range(0, length, LANES):
            x = min(start, length - LANES)
            # A new frame is not in the cache, and the processor cannot guess the jump to the next rows.
            prefetch(image.pixels, (upper + ahead + x) * image.channels)
            if step == 1:
                store(out, y * width + x, _grey(image, upper + x) * FIXED_POINT + 0.5)
            else:
                prefetch(image.pixels, (lower + ahead + x) * image.channels)
                store(row, x, (_grey(image, upper + x) + _grey(image, lower + x)) * (FIXED_POINT // 2) + 0.5)
        if step == 2:
            for x in range(0, width, LANES):
                a, b = deinterleave(row, 2 * x, 2)
                store(out, y * width + x, (a + b) * 0.5)
        elif step > 2:
            skip = (step - 2) // 4
            for start in range(0, width, LANES):
                x = max(min(start, width - LANES), 0)
                columns = (ramp() + x) * step
                a, b = gather_pairs(row, skip, columns, fill(0), 0)
                c, d = gather_pairs(row, step - 2 - skip, columns, fill(0), 0)
                store(out, y * width + x, (a + b + c + d) * 0.25)


@subkernel
def halve(pixels: Array, width: int, height: int, out: Array) -> None:
    for y in range(height // 2):
        for x in range(0, width // 2, LANES):
            a, b = deinterleave(pixels, 2 * (y * width + x), 2)
            c, d = deinterleave(pixels, 2 * (y * width + x) + width, 2)
            store(out, y * (width // 2) + x, (a + b + c + d) * 0.25)


@subkernel
def _extent(low: float, high: float, step: int, side: int) -> tuple[int, int]:
    """The first image pixel and the count of ROI pixels that cover `low` to `high`, inside the image."""
    # Corners stay on a fixed grid, so that a still face gives the same pixels from frame to frame.
    grid = step << (LEVELS - 1)
    first = int(low) // grid * grid if 0 < low < side else (side if low >= side else 0)
    last = int(high) if 0 < high < side else (side if high >= side else 0)
    count = min(max((last - first) // step, MIN_SIDE), _SIDE)
    return min(first, side - count * step), count


@subkernel
def place_roi(
    pyramid: Pyramid, image_width: int, image_height: int, points: ComplexShape, radius: float
) -> None:
    """Set the pyramid's placement and sizes, to hold the surroundings of `points`."""
    left = right = points[0].real
    top = bottom = points[0].imag
    for i in range(len(points)):
        left, right = min(left, points[i].real), max(right, points[i].real)
        top, bottom = min(top, points[i].imag), max(bottom, points[i].imag)
    widest = min(image_width, image_height) // MIN_SIDE
    ratio = radius / pyramid.radius
    step = int(ratio) if 1 <= ratio < widest else (1 if ratio < 1 else widest)
    margin = pyramid.margin * radius
    x, width = _extent(left - margin, right + margin, step, image_width)
    y, height = _extent(top - margin, bottom + margin, step, image_height)
    pyramid.placement[LEFT], pyramid.placement[TOP], pyramid.placement[STEP] = x, y, step
    for level in range(LEVELS):
        pyramid.sizes[level, WIDTH], pyramid.sizes[level, HEIGHT] = width >> level, height >> level


@subkernel
def fill_pyramid(pyramid: Pyramid, image: Image, left: int, top: int) -> None:
    """Read the placed ROI, whose corner is at `left`, `top` in `image`."""
    sizes, levels = pyramid.sizes, pyramid.levels
    shrink(
        image, left, top, pyramid.placement[STEP], sizes[0, WIDTH], sizes[0, HEIGHT], pyramid.row, levels[0]
    )
    for level in range(LEVELS - 1):
        halve(levels[level], sizes[level, WIDTH], sizes[level, HEIGHT], levels[level + 1])


@subkernel
def choose_level(pyramid: Pyramid, spacing: float) -> tuple[int, complex, float]:
    """The level for samples `spacing` image pixels apart; and `origin` and `zoom`, where an image
    position z = x + iy lies at `(z - origin) * zoom` in that level."""
    level, step = 0, pyramid.placement[STEP]
    while level < LEVELS - 1 and spacing > pyramid.coarsen * step:
        level, step = level + 1, 2 * step
    return (
        level,
        complex(pyramid.placement[LEFT], pyramid.placement[TOP]) + (step - 1) * (0.5 + 0.5j),
        1 / step,
    )
