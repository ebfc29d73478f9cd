"""Advancing many targets on one frame, over threads."""

import os
from collections import defaultdict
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

    def follow(
        self, targets: Sequence[LiveTarget], pictures: Sequence[Picture], rooms: np.ndarray
    ) -> list[bool]:
        """Run `follow` for each target, in one compiled call a thread. True for those that it advanced."""
        # Targets in a video of more than 8 bits may each have their own black and white.
        places = defaultdict(list)
        for place, picture in enumerate(pictures):
            places[id(picture)].append(place)
        batches = [
            (
                np.array([(*targets[i].handles, 0) for i in group]),
                pictures[group[0]],
                rooms[group],
                np.zeros(1, int),
            )
            for group in places.values()
        ]

        def work() -> Sequence[LiveTarget]:
            for batch in batches:
                follow_all(*batch)
            return targets  # Which keeps them alive while a kernel has their addresses.

        self._together(work, len(targets))
        done = np.zeros(len(targets), bool)
        for group, batch in zip(places.values(), batches, strict=True):
            done[group] = batch[0][:, 3]
        return done.tolist()

    def map(self, work: Callable[[Job], Outcome], jobs: dict[int, Job]) -> dict[int, Outcome]:
        """Threads share one queue, so that one long job does not hold up the rest."""
        queue, outcomes = iter(list(jobs)), {}

        def drain() -> None:
            for key in queue:
                outcomes[key] = work(jobs[key])

        self._together(drain, len(jobs))
        return {key: outcomes[key] for key in jobs}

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


def read_for_each(targets: Sequence[LiveTarget], frame: np.ndarray) -> list[Picture]:
    """The frame as each target sees it. Those that see it alike get the very same `Picture`."""
    pictures: dict[str, Picture] = {}
    for target in targets:
        if target.format.key not in pictures:
            pictures[target.format.key] = target.format.read(frame)
    return [pictures[target.format.key] for target in targets]


def usable_cores() -> int:
    """The cores that this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
