"""A training run's folder: the crop caches, and a checkpoint of each part that has been learnt."""

import hashlib
import logging
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import numpy as np
from numpy.random import Generator

from tracker import __version__
from tracker.data.crop_cache import CropCache
from tracker.data.example import Example
from tracker.errors import TrackerError
from tracker.model.file import read_part, write_part

log = logging.getLogger(__name__)

Part = TypeVar("Part")


class Workspace:
    def __init__(self, folder: Path, seed: int, stack: ExitStack) -> None:
        self._folder, self._seed, self._stack = folder, seed, stack
        self._inputs = hashlib.sha256(__version__.encode())

    def depend_on(self, *inputs: object) -> None:
        """From now on, use only checkpoints that were made from these inputs too."""
        self._inputs.update(repr(inputs).encode())

    def rng(self, name: str) -> Generator:
        """Random numbers of one part's own, so that a resumed run draws what an unbroken one would."""
        return np.random.default_rng([self._seed, zlib.crc32(name.encode())])

    def crops(self, examples: Sequence[Example]) -> CropCache:
        crops = self._stack.enter_context(closing(CropCache(examples, self._folder)))
        self.depend_on(crops.fingerprint)
        return crops

    def checkpoint(self, name: str, kind: type[Part], learn: Callable[[Generator], Part]) -> Part:
        """What an interrupted run learnt under that name, or else what `learn` gives, saved."""
        path = self._folder / f"{name.replace(' ', '-')}-{self._inputs.hexdigest()[:16]}.checkpoint"
        with suppress(TrackerError):  # missing or damaged
            part = read_part(path, kind)
            log.info("%s: resumed from its checkpoint", name.capitalize())
            return part
        part = learn(self.rng(name))
        write_part(part, path, force=True)
        return part


@contextmanager
def open_workspace(folder: Path | None, seed: int) -> Iterator[Workspace]:
    """In `folder`, which is left as it is afterwards, or else in a temporary one."""
    with ExitStack() as stack:
        folder = folder or Path(stack.enter_context(TemporaryDirectory(prefix="tracker-")))
        yield Workspace(folder, seed, stack)
