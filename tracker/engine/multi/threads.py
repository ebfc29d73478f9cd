"""Sharing out the targets' work among a few threads."""

import os
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from tracker.base.errors import InputError

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")

# Waking a thread costs about as much as a small preset's frame, so each must have a few targets to do.
_TARGETS_PER_THREAD = 3
_DEFAULT_THREADS = 4


class Threads:
    """Up to `most` threads, the caller's included. By default one a core, up to 4."""

    def __init__(self, most: int | None) -> None:
        if most is not None and (type(most) is not int or most < 1):
            raise InputError(f"threads must be a whole number of 1 or more, not {most!r}")
        self._most = most or min(_usable_cores(), _DEFAULT_THREADS)
        self._pool: tuple[int, ThreadPoolExecutor] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_pool": None}

    def map(self, work: Callable[[Job], Outcome], jobs: Mapping[int, Job]) -> dict[int, Outcome]:
        """Threads share one queue, so that a lost target's longer search does not hold up the rest."""
        queue, outcomes = iter(list(jobs)), {}

        def drain() -> None:
            for target in queue:
                outcomes[target] = work(jobs[target])

        helpers = min(self._most, len(jobs) // _TARGETS_PER_THREAD) - 1
        pending = [self._executor().submit(drain) for _ in range(helpers)]
        try:
            drain()
        finally:  # No thread may still be at work on a target when the caller gets control back.
            errors = [future.exception() for future in pending]
        for error in filter(None, errors):
            raise error
        return {target: outcomes[target] for target in jobs}

    def _executor(self) -> ThreadPoolExecutor:
        # Threads do not survive a fork, so a child process makes its own.
        if self._pool is None or self._pool[0] != os.getpid():
            self._pool = os.getpid(), ThreadPoolExecutor(self._most - 1, "tracker")
        return self._pool[1]


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
