"""What a folder holds: videos, sequences of frames, and the rest."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tracker.io.images import is_still, list_files

VIDEO_SUFFIXES = frozenset(
    {".264", ".265", ".3g2", ".3gp", ".asf", ".avi", ".dav", ".dif", ".divx", ".dv", ".f4v", ".flv", ".gif"}
    | {".h264", ".h265", ".hevc", ".ivf", ".m1v", ".m2t", ".m2ts", ".m2v", ".m4v", ".mjpeg", ".mjpg", ".mkv"}
    | {".mod", ".mov", ".mp4", ".mpe", ".mpeg", ".mpg", ".mts", ".mxf", ".nut", ".ogm", ".ogv", ".qt", ".rm"}
    | {".rmvb", ".tod", ".ts", ".vob", ".vro", ".webm", ".wmv", ".wtv", ".y4m"}
)
_NOT_MEDIA = frozenset({".csv", ".json", ".jsonl", ".ljson", ".npz", ".pts", ".xml"})
"""Labels and recordings, which nobody expects to be tracked."""
_NAMED = 8

log = logging.getLogger(__name__)


class Contents(NamedTuple):
    videos: list[Path]
    frames: dict[Path, list[Path]]
    """The stills that lie directly in each folder."""
    others: list[Path]


def _is_video(path: Path) -> bool:
    if path.suffix.lower() != ".asf":
        return path.suffix.lower() in VIDEO_SUFFIXES
    try:
        with path.open("rb") as file:  # Stegmann's label files, which are text, have the same suffix
            return b"\0" in file.read(64)
    except OSError:
        return True  # so that opening it names the fault


def survey(folder: Path) -> Contents:
    """Every file under the folder, in natural order, but for hidden ones, labels and recordings."""
    contents = Contents([], {}, [])
    for path in list_files(folder):
        if is_still(path):
            contents.frames.setdefault(path.parent, []).append(path)
        elif _is_video(path):
            contents.videos.append(path)
        elif path.suffix.lower() not in _NOT_MEDIA | VIDEO_SUFFIXES:
            contents.others.append(path)
    return contents


def report_skipped(folder: Path, paths: Sequence[Path], reason: str) -> None:
    """Name a few files, and at least one of each suffix, so that no kind is passed over in silence."""
    if not paths:
        return
    kinds = {path.suffix.lower(): path for path in reversed(paths)}
    named = sorted({*paths[:_NAMED], *list(kinds.values())[: 3 * _NAMED]})
    rest = f" and {len(paths) - len(named)} more" if len(paths) > len(named) else ""
    names = ", ".join(str(path.relative_to(folder)) for path in named)
    log.warning("skipped in %s, as %s: %s%s", folder, reason, names, rest)
