"""Many targets in one video."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import numpy as np

from tracker.box import Box, BoxLike, as_box
from tracker.errors import InputError
from tracker.limits import MAX_TARGETS
from tracker.trackers.core import Tracker
from tracker.trackers.presets import create
from tracker.trackers.result import Inspection, Result
from tracker.trackers.spec import DEFAULT_PRESET

# Waking a thread costs about as much as a small preset's frame, so each must have a few targets to do.
_TARGETS_PER_THREAD = 3
_DEFAULT_THREADS = 4


class MultiTracker:
    """One tracker for each target, under ids that count from 1 and are never reused.

    Args:
        tracker: The preset for every target, as in `create`.
        threads: The most threads to use; by default one a core, up to 4. Results do not depend on it.
        options: As in `create`.
    """

    def __init__(self, tracker: str = DEFAULT_PRESET, *, threads: int | None = None, **options: Any) -> None:
        if threads is not None and (type(threads) is not int or threads < 1):
            raise InputError(f"threads must be a whole number of 1 or more, not {threads!r}")
        create(tracker, **options)  # Refuses a bad name or option now, not at the first target.
        self._preset, self._options = tracker, options
        self._threads = threads or min(_usable_cores(), _DEFAULT_THREADS)
        self._trackers: dict[int, Tracker] = {}
        self._boxes: dict[int, Box] = {}
        self._last_id = 0
        self._pool: tuple[int, ThreadPoolExecutor] | None = None

    @property
    def ids(self) -> tuple[int, ...]:
        """The ids of the present targets, oldest first."""
        return tuple(self._trackers)

    def __len__(self) -> int:
        return len(self._trackers)

    def __contains__(self, target: object) -> bool:
        return target in self._trackers

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_pool": None}

    def add(self, frame: np.ndarray, box: BoxLike) -> int:
        """Start following a box, and return its id."""
        if len(self) >= MAX_TARGETS:
            raise InputError(f"there are already {MAX_TARGETS} targets, which is the limit: remove some")
        tracker, box = create(self._preset, **self._options), as_box(box)
        tracker.init(frame, box)
        self._last_id += 1
        self._trackers[self._last_id], self._boxes[self._last_id] = tracker, box
        return self._last_id

    def update(self, frame: np.ndarray) -> dict[int, Result]:
        """Find every target in the next frame."""
        queue = iter(list(self._trackers.items()))
        helpers = min(self._threads, len(self) // _TARGETS_PER_THREAD) - 1
        pending = [self._executor().submit(_drain, queue, frame) for _ in range(helpers)]
        try:
            results = _drain(queue, frame)
        finally:  # No thread may still be at work on a tracker when the caller gets control back.
            wait(pending)
        for future in pending:
            results |= future.result()
        self._boxes = {target: results[target].box for target in self._trackers}
        return {target: results[target] for target in self._trackers}

    def correct(self, target: int, frame: np.ndarray, box: BoxLike) -> None:
        """Move one target to a box, keeping what its tracker has learned."""
        box = as_box(box)
        self._tracker(target).correct(frame, box)
        self._boxes[target] = box

    def remove(self, target: int) -> None:
        """Stop following one target."""
        self._tracker(target)
        del self._trackers[target], self._boxes[target]

    def inspect(self, target: int) -> Inspection:
        """The inside of one target's filter."""
        return self._tracker(target).inspect()

    def switch(self, tracker: str, frame: np.ndarray, **options: Any) -> None:
        """Restart every target under another preset, from its last box in `frame`, keeping the ids."""
        create(tracker, **options)
        trackers = {target: create(tracker, **options) for target in self._trackers}
        for target, fresh in trackers.items():
            fresh.init(frame, self._boxes[target])
        self._preset, self._options, self._trackers = tracker, options, trackers

    def _tracker(self, target: int) -> Tracker:
        if target not in self._trackers:
            raise InputError(f"there is no target {target!r}: the ids are {list(self._trackers)}")
        return self._trackers[target]

    def _executor(self) -> ThreadPoolExecutor:
        # Threads do not survive a fork, so a child process makes its own.
        if self._pool is None or self._pool[0] != os.getpid():
            self._pool = os.getpid(), ThreadPoolExecutor(self._threads - 1, "tracker")
        return self._pool[1]


def _drain(queue: Iterator[tuple[int, Tracker]], frame: np.ndarray) -> dict[int, Result]:
    """Threads share one queue, so that a lost target's longer search does not hold up the rest."""
    return {target: tracker.update(frame) for target, tracker in queue}


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
