"""The part of an image around one object: grey, shrunk, and at three resolutions.

Only this region of a frame is ever read, so a fit costs about the same at any frame size.
"""

from typing import NamedTuple

import numpy as np

from tracker.arrays import Array, ComplexShape
from tracker.compiled.dot import dot, load_triples, to_lanes
from tracker.compiled.jit import subkernel
from tracker.compiled.memory import LANES, packed, padded, zeros
from tracker.compiled.simd import Lanes, bytes_at, deinterleave, gather_pairs, load, prefetch, store
from tracker.errors import TrackerError
from tracker.limits import MAX_SIDE
from tracker.model.features import LEVELS, Roi

MIN_SIDE = 16
"""The kernels need an image at least this wide and high."""
FIXED_POINT = 256
"""One grey level. Levels hold 8.8 fixed point, which keeps what averaging gains in a dark frame."""
_SIDE = 416
_AHEAD = 8
"""The ROI's rows by which a frame is fetched ahead."""
_LUMA = 29 | 75 << 8 | 77 << 16 | 75 << 24
"""The shares of 256 in grey, as a word: blue, half of green, red, and green's other half."""
_NEEDED, _COARSER = 0.7, 1.4
"""A ROI is not read again if it has this share of the margin, and is less than this much too coarse."""
ANY_IMAGE = np.zeros((MIN_SIDE, MIN_SIDE, 3), np.uint8)[::-1, ::-1]
"""An example for `bind` of what `as_image` gives, which may have any strides."""
ADDRESS, COLUMNS, ROWS, CHANNELS, ROW_STRIDE, PIXEL_STRIDE, CHANNEL_STRIDE = range(7)
LEFT, TOP, STEP = range(3)
WIDTH, HEIGHT = range(2)


def as_image(frame: Array) -> Array:
    """A uint8 grey or BGR array, with an axis for its channels."""
    shape = frame.shape
    if not (MIN_SIDE <= shape[0] <= MAX_SIDE and MIN_SIDE <= shape[1] <= MAX_SIDE):
        raise TrackerError(
            f"an image's sides must be {MIN_SIDE} to {MAX_SIDE} pixels, not {shape[1]}x{shape[0]}"
        )
    return frame if len(shape) == 3 else frame[..., None]


class Reader(NamedTuple):
    """An image that someone else keeps alive, and room to shrink its rows."""

    layout: Array
    """Its ADDRESS, size and strides."""
    copied: Array
    row: Array
    offsets: Array


def make_reader() -> Reader:
    return Reader(
        zeros(7, np.int64),
        padded(6 * MAX_SIDE, np.uint8),
        padded(MAX_SIDE, np.uint16),
        padded(LANES, np.uint32),
    )


class Pyramid(NamedTuple):
    levels: tuple[Array, ...]
    """Flat uint16 images, each half the size of the one before."""
    sizes: Array
    """(LEVELS, 2): their WIDTH and HEIGHT."""
    placement: Array
    """The image's column LEFT and row TOP at the ROI's corner, and the factor STEP by which it is shrunk.
    That is 0 until a new image has been read."""
    coarsen: float


def make_pyramid(roi: Roi) -> Pyramid:
    levels = tuple(padded((_SIDE >> level) ** 2, np.uint16) for level in range(LEVELS))
    return Pyramid(
        levels, packed(np.full((LEVELS, 2), 2), np.int64), packed([0, 0, 1], np.int64), float(roi.coarsen)
    )


@subkernel
def attach(reader: Reader, image: Array) -> None:
    layout = reader.layout
    layout[ADDRESS] = image.ctypes.data
    layout[ROWS], layout[COLUMNS], layout[CHANNELS] = image.shape
    layout[ROW_STRIDE], layout[PIXEL_STRIDE], layout[CHANNEL_STRIDE] = image.strides


@subkernel
def _copy_run(layout: Array, first: int, length: int, copied: Array) -> int:
    channels, stride = layout[CHANNELS], layout[PIXEL_STRIDE]
    for channel in range(channels):
        plane = first + channel * layout[CHANNEL_STRIDE]
        for x in range(length):
            copied[np.uint64(x * channels + channel)] = bytes_at(plane + x * stride)[0]
    return int(np.int64(copied.ctypes.data))


@subkernel
def _run(reader: Reader, left: int, y: int, length: int, slot: int) -> int:
    """The address of `length` pixels side by side. A mirrored or RGB view's are copied to a slot."""
    layout, channels = reader.layout, reader.layout[CHANNELS]
    first = layout[ADDRESS] + y * layout[ROW_STRIDE] + left * layout[PIXEL_STRIDE]
    if layout[PIXEL_STRIDE] == channels and (channels == 1 or layout[CHANNEL_STRIDE] == 1):
        return first
    return _copy_run(layout, first, length, reader.copied[slot * 3 * MAX_SIDE :])


@subkernel
def _grey(pixels: Array, channels: int, x: int, ahead: int) -> Lanes:
    # A new frame is not in the cache, and the processor cannot guess the jump to the next rows.
    prefetch(pixels, ahead + x * channels)
    if channels == 1:
        return load(pixels, x)
    return to_lanes(dot(128 * 256, _LUMA, load_triples(pixels, 3 * x))) * (1 / 256)


@subkernel
def _neighbours(row: Array, x: int, step: int) -> Lanes:
    """The means of 16 blocks of 2, 3 or 4 columns, which need no gathering."""
    if step == 2:
        a, b = deinterleave(row, 2 * x, 2)
        return (a + b) * 0.5
    if step == 3:
        a, b, c = deinterleave(row, 3 * x, 3)
        return (a + b + b + c) * 0.25
    a, b, c, d = deinterleave(row, 4 * x, 4)
    return (a + b + c + d) * 0.25


@subkernel
def shrink(reader: Reader, left: int, top: int, step: int, width: int, height: int, out: Array) -> None:
    """Write `width` x `height` grey pixels, each standing for a `step` x `step` block of the image.

    Two rows of a block are read, and up to four columns: beyond that, memory traffic buys nothing.
    The region must lie inside the image and be at least MIN_SIDE wide.
    """
    row, channels, inset, length = reader.row, reader.layout[CHANNELS], step // 4, width * step
    ahead = _AHEAD * step * reader.layout[ROW_STRIDE]
    for lane in range(LANES):
        reader.offsets[lane] = lane * step
    for y in range(height):
        upper = bytes_at(_run(reader, left, top + y * step + inset, length, 0))
        if step == 1:
            for start in range(0, length, LANES):
                x = min(start, length - LANES)
                store(out, y * width + x, _grey(upper, channels, x, ahead) * FIXED_POINT + 0.5)
            continue
        lower = bytes_at(_run(reader, left, top + (y + 1) * step - 1 - inset, length, 1))
        for start in range(0, length, LANES):
            x = min(start, length - LANES)
            both = _grey(upper, channels, x, ahead) + _grey(lower, channels, x, ahead)
            store(row, x, both * (FIXED_POINT // 2) + 0.5)
        if step <= 4:
            for x in range(0, width, LANES):
                store(out, y * width + x, _neighbours(row, x, step))
        else:
            skip = (step - 2) // 4
            for start in range(0, width, LANES):
                x = max(min(start, width - LANES), 0)
                a, b = gather_pairs(row, x * step + skip, reader.offsets, 0)
                c, d = gather_pairs(row, (x + 1) * step - 2 - skip, reader.offsets, 0)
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
def _holds(first: int, count: int, low: float, high: float, step: int, side: int) -> bool:
    return first <= max(low, 0) and first + (count + 1) * step > min(high, side)


@subkernel
def load_pyramid(
    pyramid: Pyramid, reader: Reader, points: ComplexShape, radius: float, wanted: float, margin: float
) -> None:
    """Hold `margin` radii around `points`, shrunk so that their `radius` stays over `wanted` pixels."""
    left = right = points[0].real
    top = bottom = points[0].imag
    for i in range(len(points)):
        left, right = min(left, points[i].real), max(right, points[i].real)
        top, bottom = min(top, points[i].imag), max(bottom, points[i].imag)
    columns, rows, ratio = reader.layout[COLUMNS], reader.layout[ROWS], radius / wanted
    widest = min(columns, rows) // MIN_SIDE
    step = int(ratio) if 1 <= ratio < widest else (1 if ratio < 1 else widest)
    levels, sizes, placement, _ = pyramid
    reach, needed = margin * radius, _NEEDED * margin * radius
    held = placement[STEP]
    if (
        step <= held
        and held < _COARSER * step
        and _holds(placement[LEFT], sizes[0, WIDTH], left - needed, right + needed, held, columns)
        and _holds(placement[TOP], sizes[0, HEIGHT], top - needed, bottom + needed, held, rows)
    ):
        return
    x, width = _extent(left - reach, right + reach, step, columns)
    y, height = _extent(top - reach, bottom + reach, step, rows)
    placement[LEFT], placement[TOP], placement[STEP] = x, y, step
    for level in range(LEVELS):
        sizes[level, WIDTH], sizes[level, HEIGHT] = width >> level, height >> level
    shrink(reader, x, y, step, width, height, levels[0])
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
