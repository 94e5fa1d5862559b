"""Telling a truncated video from a whole one, which OpenCV does not: both just stop giving frames."""

import struct
from pathlib import Path
from typing import BinaryIO

MATROSKA, SEGMENT = b"\x1a\x45\xdf\xa3", b"\x18\x53\x80\x67"


def is_cut_short(path: Path) -> bool:
    """Whether an MP4, MOV, Matroska, WebM, AVI or GIF file ends before its own structure says it should."""
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(256).ljust(256, b"\0")
        if head[4:8] == b"ftyp":
            return _last_box_end(file, size) > size
        if head.startswith(b"GIF8"):
            file.seek(max(size - 64, 0))
            return b"\0;" not in file.read()
    if head.startswith(b"RIFF"):
        return size - 8 < int.from_bytes(head[4:8], "little") < 2**32 - 1
    if head.startswith(MATROSKA) and 0 < (start := head.find(SEGMENT) + 4) - 4 < 240:
        width = 9 - head[start].bit_length()
        unknown = 2 ** (7 * width) - 1  # what a live recorder writes
        return size - start - width < int.from_bytes(head[start : start + width]) & unknown < unknown
    return False


def _last_box_end(file: BinaryIO, size: int) -> int:
    end = 0
    while end + 16 <= size:
        file.seek(end)
        length, kind, long_length = struct.unpack(">I4sQ", file.read(16))
        length = long_length if length == 1 else length
        # Phones append data of their own, which is no box.
        if length < 8 or (end + length > size and kind not in (b"mdat", b"moov", b"moof")):
            break
        end += length
    return end
