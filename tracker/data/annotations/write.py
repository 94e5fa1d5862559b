"""Writing shapes as files that the labelling tools open."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tracker.arrays import Array
from tracker.data.annotations import SUFFIXES, format_of
from tracker.data.annotations.entry import Entry, present, rounded
from tracker.data.annotations.finder import Finder, fold
from tracker.data.annotations.formats import CODECS
from tracker.data.annotations.header import read_header
from tracker.errors import TrackerError
from tracker.files import atomic, check_writable
from tracker.model.scheme import Scheme

_DATASET_NAMES = {"dlib": "labels.xml", "coco": "annotations/person_keypoints_default.json"}
"""Datumaro, and so CVAT, looks for COCO files in no other folder."""


class Photo(NamedTuple):
    """The (N, 2) `shapes` in the upright `image`. `name` is its path within the folder that it came from."""

    image: Path
    shapes: Sequence[Array]
    name: Path | None = None


def write_annotations(
    output: Path, photos: Iterable[Photo], scheme: Scheme, format: str, *, force: bool
) -> None:
    """Write to the file `output` if it has the format's extension, and otherwise into that folder."""
    to_file = format_of(output) == format and not output.is_dir()
    if not to_file and not output.is_dir() and (output.exists() or format_of(output)):
        raise TrackerError(
            f"{output} cannot hold {format} labels: name a folder or a {SUFFIXES[format]} file"
        )
    if not to_file and CODECS[format].sidecar:
        _write_sidecars(output, photos, scheme, format, force)
        return
    path = output if to_file else output / _DATASET_NAMES[format]
    check_writable(path, force=force)
    entries: list[Entry] = []
    sources: dict[str, Path] = {}
    for photo in photos:
        entries += _entries(photo, path, format)
        if sources.setdefault(name := entries[-1].image, photo.image) != photo.image:
            raise TrackerError(f"two photos would both be listed as {name}: give each folder its own output")
    if CODECS[format].sidecar and (found := sum(len(entry.points) > 0 for entry in entries)) != 1:
        raise TrackerError(f"{path} holds one face, and {found} were found" + ": name a folder" * (found > 1))
    if CODECS[format].sidecar:
        entries = [entry for entry in entries if len(entry.points)]
    _save(path, CODECS[format].dump(entries, scheme), force)


def save_shape(path: Path, image: Path, points: Array, scheme: Scheme, *, force: bool) -> None:
    """Write one shape, in the format that the extension of `path` names."""
    if (format := format_of(path)) is None:
        raise TrackerError(f"{path} should end in one of {', '.join(SUFFIXES.values())}")
    write_annotations(path, [Photo(image, [points])], scheme, format, force=force)


def _write_sidecars(folder: Path, photos: Iterable[Photo], scheme: Scheme, format: str, force: bool) -> None:
    finder = Finder()
    written: set[Path] = set()
    for photo in photos:
        name = Path(photo.name or photo.image.name)
        for stem, points in zip(_stems(photo, finder), photo.shapes, strict=True):
            path = folder / name.with_name(stem + SUFFIXES[format])
            if path in written:
                raise TrackerError(
                    f"two photos would both be saved as {path}: give each folder its own output"
                )
            written.add(path)
            save_shape(path, photo.image, points, scheme, force=force)
        for path in _stale(folder / name, photo, format, finder):
            if path not in written:
                check_writable(path, force=force)
                path.unlink()


def _stale(path: Path, photo: Photo, format: str, finder: Finder) -> Iterator[Path]:
    """Labels that an earlier run may have left for this photo, when it found another number of faces."""
    neighbours = finder.photos(photo.image.parent)
    for stem in photo.image.stem, photo.image.name:
        for face in count():
            label = path.with_name(stem + f"_{face}" * (face > 0) + SUFFIXES[format])
            others = (other.name != photo.image.name for other in neighbours.get(fold(label.stem), ()))
            shared = stem == photo.image.stem and len(neighbours.get(fold(stem), ())) > 1
            if label.exists() and not shared and not any(others):
                yield label
            elif face > len(photo.shapes) and not label.exists():
                break


def _stems(photo: Photo, finder: Finder) -> list[str]:
    """`name`, or `name_1`, `name_2`. The extension stays in where these would lead to another photo."""
    endings = [""] if len(photo.shapes) == 1 else [f"_{face + 1}" for face in range(len(photo.shapes))]
    neighbours = finder.photos(photo.image.parent)
    taken = any(
        other.name != photo.image.name
        for ending in ("", *endings)
        for other in neighbours.get(fold(photo.image.stem + ending), ())
    )
    return [(photo.image.name if taken else photo.image.stem) + ending for ending in endings]


def _entries(photo: Photo, path: Path, format: str) -> list[Entry]:
    """A photo's shapes in the format's coordinates. With none, one entry with no points lists the photo."""
    codec, header = CODECS[format], read_header(photo.image)
    if codec.sidecar:
        name = photo.image.name
    elif format == "coco":  # CVAT matches a task's photos by these names
        name = Path(photo.name or photo.image.name).as_posix()
    else:
        name = _relative(photo.image, path.parent)
    shapes = [rounded(points) for points in photo.shapes if codec.sidecar or present(points).any()]
    if codec.stored:
        shapes = [header.to_stored(points) for points in shapes]
    if codec.relative:
        shapes = [points / header.size for points in shapes]
    return [Entry(points, image=name, size=header.size) for points in shapes or [np.empty((0, 2))]]


def _relative(image: Path, folder: Path) -> str:
    image = image.parent.resolve() / image.name
    try:
        return Path(os.path.relpath(image, folder.resolve())).as_posix()
    except ValueError:  # on another Windows drive
        return image.as_posix()


def _save(path: Path, text: str, force: bool) -> None:
    try:
        with atomic(path, force=force) as partial:
            partial.write_text(text, "utf-8", errors="surrogateescape", newline="\n")
    except OSError as error:
        raise TrackerError(f"cannot write {path}: {error.strerror}") from error
