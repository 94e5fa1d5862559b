"""Running the trainer's work on threads. Its kernels, BLAS and OpenCV all release the GIL."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from numpy.random import Generator
from tqdm import tqdm

from tracker.limits import usable_cores

Job = TypeVar("Job")
Result = TypeVar("Result")
_MAX_THREADS = 4
"""The Python between the kernels holds the GIL, so more threads only queue for it."""


@cache
def _pool(process: int) -> ThreadPoolExecutor | None:
    cores = usable_cores()
    return ThreadPoolExecutor(min(cores, _MAX_THREADS)) if cores > 1 else None


def in_parallel(work: Callable[[Job], Result], jobs: Sequence[Job]) -> list[Result]:
    pool = _pool(os.getpid())  # a forked process has none of its parent's threads
    return list(pool.map(work, jobs) if pool else map(work, jobs))


def in_chunks(
    work: Callable[[range, Generator], Result], count: int, label: str, rng: Generator, chunk: int = 1000
) -> list[Result]:
    """Call `work` on the parts of `range(count)`, each with its own random numbers, behind a progress bar."""
    parts = [range(first, min(first + chunk, count)) for first in range(0, count, chunk)]
    with tqdm(total=count, desc=label, unit="", unit_scale=True, leave=False, disable=None) as bar:

        def job(pair: tuple[range, Generator]) -> Result:
            result = work(*pair)
            bar.update(len(pair[0]))
            return result

        return in_parallel(job, list(zip(parts, rng.spawn(len(parts)), strict=True)))
