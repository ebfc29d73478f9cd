"""Spreading calls over processes or a Dask cluster, each on one thread."""

import os
import threading
import time
from collections.abc import Callable, Hashable, Iterator, Mapping
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, contextmanager
from typing import TypeVar

from joblib import Parallel, delayed, parallel_config
from threadpoolctl import threadpool_limits

from tracker.bench.contenders import describe
from tracker.dependencies import require
from tracker.errors import SourceError, TrackerError
from tracker.opencv import cv2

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
    with ExitStack() as stack:
        if scheduler:
            stack.enter_context(_cluster(scheduler))
        else:
            stack.enter_context(
                parallel_config("loky", n_jobs=jobs, initializer=_end_with, initargs=(os.getpid(),))
            )
        parallel = Parallel(return_as="generator_unordered", batch_size=1, max_nbytes=None)
        try:
            yield from parallel(delayed(_guarded)(key, call) for key, call in calls.items())
        except BrokenExecutor as error:
            raise TrackerError(
                "a worker process died, from a tracker's crash or for lack of memory; finished runs are kept"
            ) from error


def _end_with(parent: int) -> None:
    """Left alone, the workers of a killed benchmark would linger for minutes."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _cluster(address: str) -> Iterator[None]:
    distributed = require("distributed", extra="dask", purpose="--scheduler")
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise SourceError(f"cannot reach the Dask scheduler at {address}: {error}") from error
    with client, parallel_config("dask", n_jobs=-1) as config:
        # Told of a single worker thread, joblib would run everything here instead.
        config["backend"].effective_n_jobs = lambda jobs: max(sum(client.nthreads().values()), 2)
        try:
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
            yield
        except (TimeoutError, distributed.KilledWorker) as error:
            raise SourceError(f"the Dask cluster at {address} has no working worker: {error}") from error


def _guarded(key: Key, call: Callable[[], Value]) -> tuple[Key, Value | TrackerError]:
    try:
        with one_thread():
            return key, call()
    except (Exception, SystemExit) as error:  # a user's tracker may raise anything, and the other runs go on
        kind = SourceError if isinstance(error, SourceError) else TrackerError
        return key, kind(describe(error))
