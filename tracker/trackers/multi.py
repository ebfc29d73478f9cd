"""Many targets in one video."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np

from tracker.box import BoxLike
from tracker.errors import InputError
from tracker.limits import MAX_TARGETS
from tracker.trackers.commit import commit
from tracker.trackers.contest import losers, same_object
from tracker.trackers.core import Tracker
from tracker.trackers.decide import Candidate, Decision, decide
from tracker.trackers.motion import Motion
from tracker.trackers.presets import create
from tracker.trackers.query import Query
from tracker.trackers.result import Inspection, Result
from tracker.trackers.spec import DEFAULT_PRESET

Outcome = TypeVar("Outcome")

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
        self._shared: set[frozenset[int]] = set()  # Pairs of targets that the user put on one object.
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
        tracker = create(self._preset, **self._options)
        tracker.init(frame, box)
        self._last_id += 1
        self._trackers[self._last_id] = tracker
        self._note_sharing(self._last_id)
        return self._last_id

    def update(self, frame: np.ndarray) -> dict[int, Result]:
        """Find every target in the next frame. All propose before any commits, so no two take one object."""
        proposals = self._each(lambda target: self._trackers[target]._propose(frame, None))
        decisions = {target: _decide(*proposal) for target, proposal in proposals.items()}
        claims = {
            target: (proposals[target][0].state.phase, decision.chosen)
            for target, decision in decisions.items()
            if decision.chosen and proposals[target][0].rig.parts.tuning.lost_below
        }
        for target, taken in losers(claims, self._shared):
            candidates = proposals[target][1]
            candidates[:] = [c._replace(score=0.0) if same_object(taken, c.pose) else c for c in candidates]
            decisions[target] = _decide(*proposals[target])
        return self._each(lambda target: commit(*proposals[target], decisions[target]))

    def correct(self, target: int, frame: np.ndarray, box: BoxLike) -> None:
        """Move one target to a box, keeping what its tracker has learned."""
        self._tracker(target).correct(frame, box)
        self._note_sharing(target)

    def remove(self, target: int) -> None:
        """Stop following one target."""
        self._tracker(target)
        del self._trackers[target]
        self._shared = {pair for pair in self._shared if target not in pair}

    def inspect(self, target: int) -> Inspection:
        """The inside of one target's filter."""
        return self._tracker(target).inspect()

    def switch(self, tracker: str, frame: np.ndarray, **options: Any) -> None:
        """Restart every target under another preset, from its last box in `frame`, keeping the ids."""
        create(tracker, **options)
        trackers = {target: create(tracker, **options) for target in self._trackers}
        for target, fresh in trackers.items():
            fresh.init(frame, self._motion(target).box)
        self._preset, self._options, self._trackers = tracker, options, trackers

    def _tracker(self, target: int) -> Tracker:
        if target not in self._trackers:
            raise InputError(f"there is no target {target!r}: the ids are {list(self._trackers)}")
        return self._trackers[target]

    def _motion(self, target: int) -> Motion:
        return self._trackers[target]._started("update")[2].motion

    def _note_sharing(self, target: int) -> None:
        pose = self._motion(target).pose
        others = [
            other
            for other in self._trackers
            if other != target and same_object(pose, self._motion(other).pose)
        ]
        self._shared = {pair for pair in self._shared if target not in pair} | {
            frozenset((target, o)) for o in others
        }

    def _each(self, work: Callable[[int], Outcome]) -> dict[int, Outcome]:
        """Threads share one queue, so that a lost target's longer search does not hold up the rest."""
        queue, outcomes = iter(self.ids), {}

        def drain() -> None:
            for target in queue:
                outcomes[target] = work(target)

        helpers = min(self._threads, len(self) // _TARGETS_PER_THREAD) - 1
        pending = [self._executor().submit(drain) for _ in range(helpers)]
        try:
            drain()
        finally:  # No thread may still be at work on a tracker when the caller gets control back.
            errors = [future.exception() for future in pending]
        for error in filter(None, errors):
            raise error
        return {target: outcomes[target] for target in self._trackers}

    def _executor(self) -> ThreadPoolExecutor:
        # Threads do not survive a fork, so a child process makes its own.
        if self._pool is None or self._pool[0] != os.getpid():
            self._pool = os.getpid(), ThreadPoolExecutor(self._threads - 1, "tracker")
        return self._pool[1]


def _decide(query: Query, candidates: list[Candidate]) -> Decision:
    return decide(query.state.phase, candidates, query.rig.parts.tuning)


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
