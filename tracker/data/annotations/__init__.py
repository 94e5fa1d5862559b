"""Landmark files: iBUG .pts, ASF, menpo LJSON, dlib imglab XML and COCO keypoints.

Each format's module turns text into entries and back. `read` and `write` deal with files and photos.
"""

from pathlib import Path

SUFFIXES = {"pts": ".pts", "asf": ".asf", "ljson": ".ljson", "dlib": ".xml", "coco": ".json"}
FORMATS = tuple(SUFFIXES)
_BY_SUFFIX = {suffix: name for name, suffix in SUFFIXES.items()}


def format_of(path: Path) -> str | None:
    """The format that a file's extension names, if any."""
    return _BY_SUFFIX.get(path.suffix.lower())
