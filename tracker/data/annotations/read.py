"""Reading folders and files of labels, in any mixture of formats."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import ParseError

import numpy as np

from tracker.arrays import Array
from tracker.data.annotations import SUFFIXES, format_of
from tracker.data.annotations.entry import Entry, ForeignFileError, present, rounded
from tracker.data.annotations.finder import Finder
from tracker.data.annotations.formats import CODECS
from tracker.data.annotations.header import Header, read_header
from tracker.errors import TrackerError
from tracker.io.images import IMAGE_SUFFIXES, list_files
from tracker.model.scheme import Contour

MAX_BYTES = 2**30
MAX_SIDECAR_BYTES = 2**22
MAX_COORDINATE = 1e7
_KNOWN = ".pts, ASF, LJSON, dlib XML or COCO keypoints"


class Label(NamedTuple):
    """One shape: (N, 2) `points` in the upright photo, whose (width, height) is `size`. NaN is missing.

    Where the photo has an EXIF rotation, `otherwise` is where the points lie if the tool that wrote them
    did not follow the format's convention.
    """

    name: str
    image: Path
    size: tuple[int, int]
    points: Array
    contours: tuple[Contour, ...]
    format: str
    otherwise: Array | None = None


class Problem(NamedTuple):
    """What is wrong with the file, or the entry in it, that `name` describes."""

    name: str
    cause: str


def read_labels(paths: Sequence[Path]) -> tuple[list[Label], list[Problem]]:
    """Every shape in these files and under these folders, and a problem for each that cannot be used."""
    named = {Path(path) for path in paths}
    files, finder = _survey([Path(path) for path in paths])
    headers: dict[Path, Header] = {}
    labels, problems = [], []
    for file, format in files.items():
        try:
            entries = _parse(file, format)
        except TrackerError as error:
            if file in named or not isinstance(error, ForeignFileError):
                problems.append(Problem(str(file), str(error)))
            continue
        for entry in entries:
            name = f"{file} ({entry.place})" if entry.place else str(file)
            try:
                if entry.fault:
                    raise TrackerError(entry.fault)
                image = (finder.beside if CODECS[format].sidecar else finder.named)(file, entry.image)
                if image not in headers:
                    headers[image] = read_header(image)
                points, otherwise = _readings(entry, format, headers[image])
                labels.append(
                    Label(name, image, headers[image].size, points, entry.contours, format, otherwise)
                )
            except TrackerError as error:
                problems.append(Problem(name, str(error)))
    if not labels and not problems:
        raise TrackerError(f"no labels in {', '.join(map(str, paths))}: expected {_KNOWN}")
    return labels, problems


def _survey(paths: list[Path]) -> tuple[dict[Path, str], Finder]:
    """The label files with their formats, and a finder that knows the photos seen on the way."""
    found = [file for path in paths for file in _files(path)]
    files = {file: format for file in found if (format := format_of(file))}
    labelled = {file.parent for file, format in files.items() if CODECS[format].sidecar}
    return files, Finder(
        [file for file in dict.fromkeys(found) if file not in files and file.parent not in labelled]
    )


def _files(path: Path) -> Iterator[Path]:
    if path.is_dir():
        yield from list_files(path, IMAGE_SUFFIXES.union(SUFFIXES.values()))
    elif not path.exists():
        raise TrackerError(f"{path} does not exist: name a folder of labelled images, or a file of labels")
    elif format_of(path):
        yield path
    else:
        raise TrackerError(f"{path} is not a file of labels: expected {_KNOWN}")


def _parse(file: Path, format: str) -> list[Entry]:
    limit = MAX_SIDECAR_BYTES if CODECS[format].sidecar else MAX_BYTES
    try:
        if file.stat().st_size > limit:
            raise TrackerError(f"is over the limit of {limit // 2**20} MB for a {file.suffix} file")
        return CODECS[format].parse(file.read_bytes())
    except TrackerError:
        raise
    except OSError as error:
        raise TrackerError(f"cannot be read: {error.strerror}") from error
    except (json.JSONDecodeError, ParseError, UnicodeError) as error:
        raise TrackerError(f"is damaged: {error}") from error
    except KeyError as error:
        raise TrackerError(f"lacks the field {error}") from error
    except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise TrackerError(f"is not laid out as {format} files are: {error}") from error


def _readings(entry: Entry, format: str, header: Header) -> tuple[Array, Array | None]:
    """The entry's points in the upright photo: by the format's EXIF convention, and by the other one."""
    codec = CODECS[format]
    if entry.size not in (None, header.size, header.stored_size):
        raise TrackerError(
            "labelled at {}x{}, but the image is {}x{}".format(*entry.size or (), *header.size)
        )
    if (np.abs(entry.points) > MAX_COORDINATE).any():
        raise TrackerError("has points far outside the picture")
    points = np.where(present(entry.points)[:, None], entry.points, np.nan)
    upright = rounded(points * header.size if codec.relative else points)
    if header.orientation == 1:
        return upright, None
    stored = rounded(header.to_upright(points * header.stored_size if codec.relative else points))
    return (stored, upright) if codec.stored or entry.size not in (None, header.size) else (upright, stored)
