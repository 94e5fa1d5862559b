"""Telling a truncated file from a whole one. FFmpeg takes most cuts for the end, with no error."""

import struct
from pathlib import Path
from typing import BinaryIO

MATROSKA = b"\x1a\x45\xdf\xa3"
SEGMENT = b"\x18\x53\x80\x67"
SYNC = 0x47
TRANSPORT_PACKETS = ((188, 0), (192, 4))
"""The size of a packet, and the place of its sync byte: in a transport stream, and in a camcorder's MTS."""


def is_cut_short(path: Path) -> bool:
    """Whether an MP4, MOV, Matroska, WebM, AVI, GIF or transport stream ends inside one of its own parts."""
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(1024).ljust(1024, b"\0")
        if head[4:8] == b"ftyp":
            return _last_box_end(file, size) > size
        if head.startswith(MATROSKA):
            return _last_element_end(file, size) > size
        if head.startswith(b"GIF8"):
            file.seek(max(size - 64, 0))
            return b"\0;" not in file.read()
    if head.startswith(b"RIFF"):
        return size - 8 < int.from_bytes(head[4:8], "little") < 2**32 - 1
    return any(size % length and set(head[place::length]) == {SYNC} for length, place in TRANSPORT_PACKETS)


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


def _last_element_end(file: BinaryIO, size: int) -> int:
    """A browser or live recorder leaves the sizes of the outer elements unknown, so those are entered."""
    end = 0
    while end < size:
        file.seek(end)
        head = file.read(16).ljust(17, b"\xff")
        name_width = 9 - head[0].bit_length()
        width = 9 - head[name_width].bit_length()
        if name_width > 4 or width > 8:  # padding or damage, which says nothing of the end
            break
        unknown = 2 ** (7 * width) - 1
        length = int.from_bytes(head[name_width : name_width + width]) & unknown
        end += name_width + width + (0 if length == unknown else length)
        if head.startswith(SEGMENT) and length != unknown:
            break
    return end
