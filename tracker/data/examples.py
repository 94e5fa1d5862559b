"""Labelled photos, checked and ready to train on."""

import logging
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from tracker.arrays import Array
from tracker.data.annotations.entry import present
from tracker.data.annotations.read import Label, Problem, read_labels
from tracker.data.checks import MAX_POINTS, MIN_POINTS, judge_shapes, label_fault
from tracker.data.example import Example
from tracker.data.exif import settle_rotations
from tracker.data.impute import impute
from tracker.data.table import is_table, read_table
from tracker.errors import TrackerError
from tracker.model.scheme import Contour

log = logging.getLogger(__name__)

MAX_ODD = 8


def load_examples(
    paths: Sequence[Path], *, skip_bad: bool = False
) -> tuple[list[Example], tuple[Contour, ...]]:
    """The examples in these folders and files, and the contours that their files give, if any.

    No photo is decoded. The order follows the photos' paths, whatever the labels' format. Bad examples are
    all listed in one error or, with `skip_bad`, in a warning.
    """
    examples: list[Example] = []
    files = [path for path in map(Path, paths) if not is_table(path)]
    labels, problems = read_labels(files) if files else ([], [])
    if labels:
        count = _point_count(labels)
        labels = settle_rotations(labels, count)
        faults = {index: fault for index, label in enumerate(labels) if (fault := label_fault(label, count))}
        labels = _without_repeats(_reject(labels, faults, problems))
    if labels:
        shapes = _imputed(labels)
        verdicts = judge_shapes(shapes)
        if odd := [Problem(labels[index].name, cause) for index, cause in verdicts.odd.items()]:
            log.warning(_listing(odd, "unusual", "kept, but worth a look", MAX_ODD))
        examples = [
            Example(label.image, shape.astype(np.float32), label.name, label.size, present(label.points))
            for index, (label, shape) in enumerate(zip(labels, shapes, strict=True))
            if index not in verdicts.bad
        ]
        labels = _reject(labels, verdicts.bad, problems)
    for path in filter(is_table, map(Path, paths)):
        rows, bad_rows = read_table(path)
        examples += rows
        problems += bad_rows
    if problems and not (skip_bad and examples):
        raise TrackerError(_listing(problems, "bad", "to mend or remove"))
    if problems:
        log.warning(_listing(problems, "bad", "left out"))
    _check_counts({len(example.points) for example in examples})
    given = Counter(label.contours for label in labels if label.contours)
    return examples, max(given, key=given.__getitem__, default=())


def _point_count(labels: list[Label]) -> int:
    count = Counter(len(label.points) for label in labels).most_common(1)[0][0]
    _check_counts({count})
    return count


def _check_counts(counts: set[int]) -> None:
    if len(counts) != 1:
        raise TrackerError(f"the labels must all have the same number of points, not {sorted(counts)}")
    if not MIN_POINTS <= (count := min(counts)) <= MAX_POINTS:
        raise TrackerError(f"the labels have {count} points each: a model takes {MIN_POINTS} to {MAX_POINTS}")


def _reject(labels: list[Label], causes: dict[int, str], problems: list[Problem]) -> list[Label]:
    problems += (Problem(labels[index].name, cause) for index, cause in causes.items())
    return [label for index, label in enumerate(labels) if index not in causes]


def _without_repeats(labels: list[Label]) -> list[Label]:
    """Sort by photo and then from left to right, and keep once a shape that several files hold."""
    kept: list[Label] = []
    for _, group in groupby(sorted(labels, key=lambda label: label.image.parts), lambda label: label.image):
        faces = list(group)
        kept += _distinct(faces) if len(faces) > 1 else faces
    return kept


def _distinct(faces: list[Label]) -> list[Label]:
    # dlib rounds to whole pixels, so its copy gives way.
    faces = sorted(faces, key=lambda face: (face.format == "dlib", not face.contours))
    shapes = np.array([face.points for face in faces])
    pairs = KDTree(np.nan_to_num(shapes).reshape(len(faces), -1)).query_pairs(0.51, p=np.inf)
    repeats = {later for _, later in pairs}
    return [faces[index] for index in np.lexsort(np.nanmean(shapes, 1).T[::-1]) if index not in repeats]


def _imputed(labels: list[Label]) -> Array:
    shapes = np.array([label.points for label in labels])
    known = present(shapes)
    if never := np.flatnonzero(~known.any(0)).tolist():
        listed = ", ".join(map(str, never))
        raise TrackerError(
            f"no example has point {listed} (counting from 0): label it, or take it out of them all"
        )
    if not known.all():
        log.info("Masked %d missing points in %d examples", (~known).sum(), (~known.all(1)).sum())
    return impute(shapes)


def _listing(problems: list[Problem], kind: str, fate: str, limit: int | None = None) -> str:
    lines = [f"{name}: {cause}" for name, cause in sorted(problems)]
    if len(lines) == 1:
        return f"one {kind} example, {fate}: {lines[0]}"
    rest = [f"and {len(lines) - limit} more"] if limit and len(lines) > limit else []
    return "\n  ".join([f"{len(lines)} {kind} examples, {fate}:", *lines[:limit], *rest])
