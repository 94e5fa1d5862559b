"""Finding the photo that a label belongs to."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from tracker.errors import TrackerError
from tracker.io.images import IMAGE_SUFFIXES


def fold(name: str) -> str:
    """A name with the differences that copying between systems brings taken out."""
    return unicodedata.normalize("NFC", name).casefold()


def _by_name(photos: Iterable[Path]) -> dict[str, list[Path]]:
    index = defaultdict(list)
    for photo in photos:
        index[fold(photo.name)].append(photo)
        index[fold(photo.stem)].append(photo)
    return index


class Finder:
    """Lists each folder once. `strays` are the photos to try last, in folders with no labels of their own."""

    def __init__(self, strays: Sequence[Path] = ()) -> None:
        self._strays = strays
        self._folders: dict[Path, dict[str, list[Path]]] = {}

    def beside(self, labels: Path, host: str) -> Path:
        """The photo of a file that is named after it: `name`, or else its `host`, or `name` for `name_2`."""
        names = [labels.stem, *_spellings(host), re.sub(r"_\d+$", "", labels.stem)]
        folders = [labels.parent, _parent(labels.parent) / "images"]
        return self._find(names, folders, labels.parent, f"no image named {labels.stem} lies beside it")

    def named(self, labels: Path, name: str) -> Path:
        """The photo that a file names, relative to itself or to the folders of a COCO export."""
        inner = Path(name.replace("\\", "/")).parent
        here, above = labels.parent, _parent(labels.parent)
        subset = labels.stem.removeprefix("person_keypoints_")
        bases = [here, above / "images" / subset, above / subset, here / "images", above / "images", above]
        folders = [*(base / inner for base in bases), here]
        return self._find(_spellings(name), folders, inner, f"no image at {here / name}")

    def photos(self, folder: Path) -> dict[str, list[Path]]:
        """A folder's photos, by folded name both with and without the extension."""
        if folder not in self._folders:
            try:
                paths = sorted(Path(os.path.abspath(folder)).iterdir())  # noqa: PTH100, as links must stay
            except (OSError, ValueError):
                paths = []
            self._folders[folder] = _by_name(path for path in paths if path.suffix.lower() in IMAGE_SUFFIXES)
        return self._folders[folder]

    @cached_property
    def _elsewhere(self) -> dict[str, list[Path]]:
        return _by_name(Path(os.path.abspath(path)) for path in self._strays)  # noqa: PTH100

    def _find(self, names: list[str], folders: list[Path], hint: Path, absent: str) -> Path:
        for folder in [*folders, None]:
            index = self._elsewhere if folder is None else self.photos(folder)
            for name in names:
                if found := index.get(fold(name)):
                    return _only(found, name, hint)
        raise TrackerError(f"{absent}: put it there, or add its folder to the data")


def _parent(folder: Path) -> Path:
    return folder / os.pardir if folder.name in ("", os.pardir) else folder.parent


def _spellings(name: str) -> list[str]:
    """A path's last part, then the same with no extension, since photos get converted."""
    path = Path(name.replace("\\", "/"))
    return [path.name, path.stem] if path.name else []


def _only(found: list[Path], name: str, hint: Path) -> Path:
    if len(found) > 1:
        found = [path for path in found if name in (path.name, path.stem)] or found
        found = [path for path in found if path.parent.name == hint.name] or found
    if len(found) > 1:
        raise TrackerError(f"its image could be {found[0]} or {found[1]}: remove or rename one")
    return found[0]
