"""Advancing many targets on one frame, over threads."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np

from tracker.base.errors import InputError
from tracker.engine.compiled import follow_all
from tracker.engine.target import LiveTarget
from tracker.maths.features.frame import Picture

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")

_DEFAULT_THREADS = 4


class Threads:
    """Up to `most` threads, the caller's included. By default one a core, up to 4."""

    def __init__(self, most: int | None = None) -> None:
        if most is not None and (type(most) is not int or most < 1):
            raise InputError(f"threads must be a whole number of 1 or more, not {most!r}")
        self.most = most or min(usable_cores(), _DEFAULT_THREADS)
        self._pool: tuple[int, ThreadPoolExecutor] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_pool": None}

    def follow(self, targets: Sequence[LiveTarget], picture: Picture, rooms: np.ndarray) -> list[int]:
        """What `follow` answers for each target, from one compiled call a thread."""
        rows, next_row = np.array([(*target.handles, 0) for target in targets]), np.zeros(1, int)

        def work() -> Sequence[LiveTarget]:
            follow_all(rows, picture, rooms, next_row)
            return targets  # Which keeps them alive while a kernel has their addresses.

        self._together(work, len(targets))
        return rows[:, 3].tolist()

    def map(self, work: Callable[[Job], Outcome], jobs: Sequence[Job]) -> dict[Job, Outcome]:
        """Threads share one queue, so that one long job does not hold up the rest."""
        queue, outcomes = iter(jobs), {}

        def drain() -> None:
            for job in queue:
                outcomes[job] = work(job)

        self._together(drain, len(jobs))
        return {job: outcomes[job] for job in jobs}

    def _together(self, work: Callable[[], object], jobs: int) -> None:
        if self._pool is None or self._pool[0] != os.getpid():  # Threads do not survive a fork.
            self._pool = os.getpid(), ThreadPoolExecutor(self.most, "tracker")
        held = [work]  # A cancelled call stays in the pool's queue, and must not keep a frame alive there.
        pending = [self._pool[1].submit(lambda: held[0]()) for _ in range(min(self.most, jobs) - 1)]
        try:
            work()
        finally:  # No thread may still be at work on a target when the caller gets control back.
            errors = [future.exception() for future in pending if not future.cancel()]
            held.clear()
        for error in filter(None, errors):
            raise error


def usable_cores() -> int:
    """The cores that this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
