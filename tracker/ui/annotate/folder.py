"""The annotator's work, and the folder that always holds it.

Labelled frames lie in the folder, each beside its LJSON file. The rest wait in a hidden folder, where the
trainer does not look, with the progress.
"""

import json
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat

from tracker.arrays import Array
from tracker.data.annotations.read import read_labels
from tracker.data.annotations.write import save_shape
from tracker.errors import TrackerError
from tracker.files import atomic, check_writable
from tracker.model.scheme import Contour, Scheme

Points = tuple[tuple[FiniteFloat, FiniteFloat], ...]


class _Record(BaseModel, frozen=True):
    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


class Item(_Record, frozen=True):
    """One frame. `origin` is its place in `source`. A `loose` shape has yet to be put on the object."""

    name: str = Field(pattern=r"^[^/\\.][^/\\]*$")
    source: str
    origin: str
    status: Literal["waiting", "labelled", "skipped"] = "waiting"
    points: Points = ()
    pinned: tuple[int, ...] = ()
    loose: bool = False

    @property
    def shape(self) -> Array:
        return np.array(self.points, float).reshape(-1, 2)

    def at(self, shape: Array) -> Self:
        return self.but(points=tuple(map(tuple, shape.astype(float).round(3).tolist())))


class Work(_Record, frozen=True):
    """`count` is 0 until the scheme is defined. `model` is a path, `default`, or None for no model."""

    version: Literal[1] = 1
    model: str | None = "default"
    count: int = 0
    contours: tuple[Contour, ...] = ()
    asked: dict[str, int] = {}
    """How many frames have been asked of each source."""
    items: tuple[Item, ...] = ()
    index: int = 0

    @property
    def item(self) -> Item:
        return self.items[self.index]

    def with_item(self, item: Item) -> Self:
        return self.but(items=(*self.items[: self.index], item, *self.items[self.index + 1 :]))

    def tally(self, status: str) -> int:
        return sum(item.status == status for item in self.items)


class Folder:
    def __init__(self, path: Path) -> None:
        if path.exists() and not path.is_dir():
            raise TrackerError(f"{path} is a file: name a folder for the labels")
        self.path, self.config, self._hidden = path, path / "config.yaml", path / ".annotate"
        self._progress = self._hidden / "progress.json"
        self.work = self._resume() if self._progress.exists() else Work()

    def image_path(self, item: Item) -> Path:
        return path if (path := self._hidden / item.name).exists() else self.path / item.name

    def add_image(self, name: str, data: bytes) -> str:
        """Keep an encoded frame. Return the name that it got, which clashes with no image or label."""
        check_writable(self._progress, force=True)
        taken = {path.stem.casefold() for folder in (self.path, self._hidden) for path in folder.iterdir()}
        stem, number = Path(name).stem, 1
        while Path(name).stem.casefold() in taken:
            name = f"{stem}-{(number := number + 1)}{Path(name).suffix}"
        (self._hidden / name).write_bytes(data)
        return name

    def save(self, work: Work) -> None:
        """Make the files say what `work` does. A label is written before the progress, and removed after."""
        before = {item.name: item for item in self.work.items}
        changed = [item for item in work.items if item is not before.get(item.name)]
        for item in changed:
            if item.status == "labelled":
                image = self.image_path(item).replace(self.path / item.name)
                save_shape(
                    self._label(item), image, item.shape, Scheme(work.count, work.contours), force=True
                )
                self._write_config(work)
        with atomic(self._progress, force=True) as partial:
            partial.write_text(json.dumps(work.model_dump()), "utf-8")
        for item in changed:
            if item.status != "labelled":
                self._label(item).unlink(missing_ok=True)
                self.image_path(item).replace(self._hidden / item.name)
        self.work = work

    def _label(self, item: Item) -> Path:
        return (self.path / item.name).with_suffix(".ljson")

    def _resume(self) -> Work:
        """The saved work, brought in line with any files that the user has since edited or deleted."""
        try:
            work = Work.model_validate(json.loads(self._progress.read_bytes()))
        except ValueError:
            raise TrackerError(
                f"{self._progress} is damaged or from a later release: delete it to pick frames afresh. "
                "The labels will stay"
            ) from None
        # The first label defines the scheme, and is written before the progress is.
        if not work.count and (written := list(filter(Path.exists, map(self._label, work.items)))):
            for label in read_labels(written)[0]:
                work = work.but(count=len(label.points), contours=label.contours)
        items = [self._as_on_disk(item, work) for item in work.items if self.image_path(item).exists()]
        return work.but(items=tuple(items), index=min(max(work.index, 0), max(len(items) - 1, 0)))

    def _as_on_disk(self, item: Item, work: Work) -> Item:
        if not (path := self._label(item)).exists():
            return item.but(status="skipped") if item.status == "labelled" else item
        labels, problems = read_labels([path])
        if problems or len(labels) != 1 or len(labels[0].points) != work.count:
            cause = problems[0].cause if problems else f"should hold one shape of {work.count} points"
            raise TrackerError(f"{path}: {cause}: mend it, or delete it")
        points = labels[0].points
        if len(item.points) == work.count:
            points = np.where(np.isfinite(points), points, item.shape)
        return item.at(points).but(status="labelled")

    def _write_config(self, work: Work) -> None:
        if self.config.exists():
            return
        lines = ["# Train with: tracker train config.yaml -o custom.model", "data: ."]
        if work.model:
            lines += [
                "# Adapt the model that the labels started from. Delete this to train from them alone.",
                f"base: {json.dumps(work.model, ensure_ascii=False)}",
            ]
        with atomic(self.config, force=False) as partial:
            partial.write_text("\n".join(lines) + "\n", "utf-8")
