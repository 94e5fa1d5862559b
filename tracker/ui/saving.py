"""Files that a key press or the demo makes, under names that are free."""

import time
from itertools import count
from pathlib import Path

from tracker.arrays import Array
from tracker.files import atomic
from tracker.io.images import write_image


def free_paths(stem: Path, *suffixes: str) -> list[Path]:
    """`stem` with each suffix, numbered if need be so that none of the files exists."""
    names = (f"{stem}-{number}" if number > 1 else str(stem) for number in count(1))
    choices = ([Path(name + suffix) for suffix in suffixes] for name in names)
    return next(paths for paths in choices if not any(path.exists() for path in paths))


def dated_path(suffix: str) -> Path:
    """A free name in the working folder."""
    return free_paths(Path(time.strftime("tracker-%Y%m%d-%H%M%S")), suffix)[0]


def save_image(path: Path, image: Array) -> None:
    with atomic(path, force=False) as partial:
        write_image(partial, image)
