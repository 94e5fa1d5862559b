"""Running jobs on this machine's cores, or on a Dask cluster. Each ends with its result or its error."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from typing import Any, TypeVar

from tracker.errors import TrackerError

Job = TypeVar("Job", bound=Callable[[], Any])
Outcomes = Generator[tuple[Job, Any], None, None]

CRASHED = "its worker process died, perhaps for lack of memory"
CONNECT_SECONDS = 10


def attempt(job: Callable[[], Any]) -> Any:
    try:
        return job()
    except Exception as error:
        return error


def run_on_processes(jobs: Sequence[Job], count: int) -> Outcomes[Job]:
    count = min(count, len(jobs))
    if count <= 1:
        yield from ((job, attempt(job)) for job in jobs)
        return

    def new_worker() -> ProcessPoolExecutor:
        return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _prepare_worker)

    # A pool each, because a worker that crashes breaks its whole pool.
    idle, waiting, others = (
        [new_worker() for _ in range(count)],
        list(jobs)[::-1],
        multiprocessing.active_children(),
    )
    running: dict[Future[Any], tuple[Job, ProcessPoolExecutor]] = {}
    try:
        while waiting or running:
            while waiting and idle:
                job, worker = waiting.pop(), idle.pop()
                running[worker.submit(attempt, job)] = job, worker
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                job, worker = running.pop(future)
                crashed = isinstance(future.exception(), BrokenProcessPool)
                idle.append(new_worker() if crashed else worker)
                yield job, TrackerError(CRASHED) if crashed else future.result()
    finally:
        for process in set(multiprocessing.active_children()) - set(others):
            process.terminate()  # one that is recording closes its outputs first
        for worker in idle + [worker for _, worker in running.values()]:
            worker.shutdown()


def _prepare_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent reports Ctrl-C, once
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """Or the worker of a killed run would go on writing the file that the rerun writes."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def run_on_cluster(jobs: Sequence[Job], address: str) -> Outcomes[Job]:
    """Dask hands a dead worker's job to another. Every worker must see the files at the same paths."""
    try:
        from distributed import Client, KilledWorker, as_completed
    except ImportError as error:
        raise TrackerError("--scheduler needs Dask: pip install distributed") from error
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise TrackerError(f"cannot reach a Dask scheduler at {address}: check the address") from error
    with client:
        futures = {
            client.submit(attempt, job, pure=False, priority=-place): job for place, job in enumerate(jobs)
        }
        for future in as_completed(futures, loop=client.loop):
            try:
                outcome = future.result()
            except KilledWorker:
                outcome = TrackerError(CRASHED)
            except Exception as error:  # the scheduler is gone, or a worker lacks this package
                outcome = TrackerError(f"the cluster failed: {error!r}")
            future.release()  # or Dask would run it again if the worker that holds its result died
            yield futures[future], outcome
