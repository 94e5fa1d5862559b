"""dlib's imglab XML: many photos, in whole pixels of the picture as stored, before its EXIF rotation."""

import codecs
import re
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from itertools import groupby
from typing import Any
from xml.etree import ElementTree

import numpy as np

from tracker.data.annotations.entry import Entry, ForeignFileError, bounds, point_names, present
from tracker.errors import TrackerError
from tracker.model.scheme import Scheme

_BARE_AMPERSAND = re.compile(rb"&(?!(?:amp|lt|gt|quot|apos|#[0-9]+|#x[0-9a-fA-F]+);)")
"""dlib neither writes nor decodes character references in a name, so its files are not always XML."""


def parse(data: bytes) -> list[Entry]:
    boxes = list(_boxes(data))
    if not boxes:
        raise ForeignFileError("holds no landmarks: expected dataset/images/image/box/part, as imglab writes")
    uses = Counter(name for names, _ in boxes for name in names)
    # A box that lacks a name has a missing point. A name in one box alone is that box's mistake.
    shared = {name for name, count in uses.items() if count > 1 or len(boxes) < 4}
    order = _order(shared)
    entries = []
    for names, entry in boxes:
        rows = order if shared.issuperset(names) else _order(shared.union(names))
        points = np.full((len(rows), 2), np.nan)
        points[[rows[name] for name in names]] = entry.points
        entries.append(entry._replace(points=points))
    return entries


def _boxes(data: bytes) -> Iterator[tuple[list[str], Entry]]:
    """Each box that has parts and is not marked to be ignored: its parts' names, and them in that order."""
    # Photo by photo, since the whole tree would take twenty times the file's size.
    data = _BARE_AMPERSAND.sub(b"&amp;", data.removeprefix(codecs.BOM_UTF8).lstrip())
    for _, image in ElementTree.iterparse(BytesIO(data)):
        if image.tag != "image":
            continue
        name = image.get("file", "")
        # imglab declares ISO-8859-1 but copies the name's bytes, which are UTF-8 on Linux and macOS.
        with suppress(UnicodeError):
            name = name.encode("latin-1").decode()
        for number, box in enumerate(image.findall("box"), 1):
            parts = [part.attrib for part in box.findall("part")]
            if parts and box.get("ignore", "0").lower() in ("0", "false"):
                yield _box(parts, Entry(np.empty((0, 2)), image=name, place=f"{name}, box {number}"))
        image.clear()


def _box(parts: list[dict[str, str]], blank: Entry) -> tuple[list[str], Entry]:
    try:
        points = {sys.intern(part["name"]): (float(part["x"]), float(part["y"])) for part in parts}
    except (KeyError, ValueError):
        return [], blank._replace(fault="each part needs a name, and numbers for x and y")
    if len(points) < len(parts):
        return [], blank._replace(fault="two parts have the same name")
    return list(points), blank._replace(points=np.array(list(points.values())))


def _order(names: set[str]) -> dict[str, int]:
    """Each name's row: by number if all are numbers, padded or not, and otherwise as text, as dlib does."""
    key: Any = int if all(name.isdecimal() for name in names) else str
    return {name: row for row, name in enumerate(sorted(sorted(names), key=key))}


def _quoted(name: str) -> str:
    quote = "'" if '"' in name else '"'
    if re.search(f"[<>{quote}\\x00-\\x1f]|&#?\\w+;", name):
        raise TrackerError(f"dlib cannot read the name {name!r}: rename the photo, or choose another format")
    return quote + name + quote


def dump(entries: list[Entry], scheme: Scheme) -> str:
    names = point_names(scheme.count)
    # dlib decodes no character references, so the names are written as they are, in UTF-8.
    lines = ["<?xml version='1.0' encoding='UTF-8'?>", "<dataset>", "<name>tracker</name>", "<images>"]
    for image, boxes in groupby(entries, lambda entry: entry.image):
        lines.append(f"  <image file={_quoted(image)}>")
        for points in (np.rint(box.points) for box in boxes if len(box.points)):
            left, top, right, bottom = map(int, bounds(points))
            width, height = right - left + 1, bottom - top + 1
            lines.append(f"    <box top='{top}' left='{left}' width='{width}' height='{height}'>")
            for row in np.flatnonzero(present(points)):
                x, y = map(int, points[row])
                lines.append(f"      <part name='{names[row]}' x='{x}' y='{y}'/>")
            lines.append("    </box>")
        lines.append("  </image>")
    return "\n".join([*lines, "</images>", "</dataset>", ""])
