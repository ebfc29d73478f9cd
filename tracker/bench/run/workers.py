"""Spreading calls over processes or a Dask cluster, each on one thread."""

import os
import threading
import time
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

from joblib import Parallel, delayed, parallel_config
from threadpoolctl import threadpool_limits

from tracker.base.dependencies import require
from tracker.base.errors import SourceError, TrackerError
from tracker.base.opencv import cv2

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")

_CONNECT_SECONDS = 10


@contextmanager
def one_thread() -> Iterator[None]:
    """Hold OpenCV, BLAS and OpenMP to one thread."""
    before = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        cv2.setNumThreads(before)


def run_calls(
    calls: Mapping[Key, Callable[[], Value]], *, jobs: int = 1, scheduler: str | None = None
) -> Iterator[tuple[Key, Value | TrackerError]]:
    """Yield each call's key with its value, or with its error, as it finishes."""
    tasks = [partial(_guarded, key, call) for key, call in calls.items()]
    return _on_cluster(tasks, scheduler) if scheduler else _in_processes(tasks, jobs)


def describe_error(error: BaseException) -> str:
    """An error on one line, with its type unless it is one of ours."""
    text = " ".join(str(error).split())
    return text if isinstance(error, TrackerError) else f"{type(error).__name__}: {text}"


def _in_processes(tasks: Sequence[Callable[[], Value]], jobs: int) -> Iterator[Value]:
    with parallel_config("loky", n_jobs=jobs, initializer=_end_with, initargs=(os.getpid(),)):
        parallel = Parallel(return_as="generator_unordered", batch_size=1, max_nbytes=None)
        try:
            yield from parallel(delayed(task)() for task in tasks)
        except BrokenExecutor as error:
            raise TrackerError(
                "a worker process died, from a tracker's crash or for lack of memory; finished runs are kept"
            ) from error


def _end_with(parent: int) -> None:
    """Left alone, the workers of a killed program would linger for minutes."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()


def _on_cluster(tasks: Sequence[Callable[[], Value]], address: str) -> Iterator[Value]:
    distributed = require("distributed", extra="dask", purpose="--scheduler")
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SourceError(f"cannot reach the Dask scheduler at {address}: {error}") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
            futures = (client.submit(task, pure=False) for task in tasks)
            for future in distributed.as_completed(futures, loop=client.loop):
                yield future.result()
        except (TimeoutError, distributed.KilledWorker) as error:
            raise SourceError(f"the Dask cluster at {address} has no working worker: {error}") from error


def _guarded(key: Key, call: Callable[[], Value]) -> tuple[Key, Value | TrackerError]:
    try:
        with one_thread():
            return key, call()
    except (Exception, SystemExit) as error:  # a user's tracker may raise anything, and the other runs go on
        kind = SourceError if isinstance(error, SourceError) else TrackerError
        return key, kind(describe_error(error))
