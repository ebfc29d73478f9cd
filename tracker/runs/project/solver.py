"""Feeding frames to passes, so that all that need a frame share its decoding."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import zip_longest
from threading import Event
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tracker.runs.project.passes import NewTracker, Pass
from tracker.runs.project.stretches import Stretch

if TYPE_CHECKING:
    from tracker.engine.multi.threads import Threads

Read = Callable[[range], Iterable[np.ndarray]]  # gives the pictures of frames, forwards or backwards
Progress = Callable[[int, int], object]

_BRIEF = 600  # frames left to track, in a stretch that keeps no other waiting for long


class _Means(NamedTuple):
    ahead: Read
    behind: Read
    new_tracker: NewTracker
    threads: "Threads"


def solve(
    stretches: Sequence[Stretch],
    ahead: Read,
    behind: Read,
    new_tracker: NewTracker,
    progress: Progress | None = None,
    cancel: Event | None = None,
    threads: int | None = None,
) -> bool:
    """Solve the stretches that have no result. Returns False if it was cancelled, and can then go on later.

    `ahead` reads forwards and `behind` backwards, by turns, so that a new track grows both ways at once.
    Long work that an earlier call left unfinished comes last, so that the latest edit shows first.
    Passes that share a frame are spread over `threads`, by default one a core.
    """
    from tracker.engine.multi.threads import Threads  # only here, so that exporting needs no numba

    means = _Means(ahead, behind, new_tracker, Threads(threads))
    new_tracker()  # so that its code is loaded, or compiled, before there are threads
    unsolved = [stretch for stretch in stretches if stretch.solved is None]
    soon: list[Stretch] = []
    later: list[Stretch] = []
    for stretch in unsolved:
        (later if _frames_left(stretch) > _BRIEF else soon).append(stretch)
        if stretch.passes:
            stretch.review()
        else:
            stretch.begin()
    done, total = 0, sum(map(_frames_left, unsolved))
    for batch in (soon, later):
        for count in _work(batch, means):
            done += count
            if progress:
                progress(done, total)
            if cancel and cancel.is_set() and done < total:
                return False
    return True


def _frames_left(stretch: Stretch) -> int:
    return sum(len(one.left) for one in stretch.passes)


def _work(stretches: list[Stretch], means: _Means) -> Iterator[int]:
    """Read both ways by turns, and yield how many passes each turn has moved on."""
    while any(stretch.solved is None for stretch in stretches):
        # Forwards, what can start does. Backwards, which costs more, a group waits until all of it can.
        passes = {one: stretch for stretch in stretches for one in stretch.passes if one.left}
        forwards = _groups(one for one in passes if one.frames.step > 0 and not one.waiting)
        backwards = _groups(one for one in passes if one.frames.step < 0)
        backwards = [group for group in backwards if not any(one.waiting for one in group)]
        sweeps = _sweep(means.ahead, forwards, passes, means), _sweep(means.behind, backwards, passes, means)
        yield from map(sum, zip_longest(*sweeps, fillvalue=0))


def _ends(one: Pass) -> list[int]:
    return sorted((one.left[0], one.left[-1]))


def _groups(passes: Iterable[Pass]) -> list[list[Pass]]:
    """Passes grouped where their frames overlap, from the clip's start on.

    That order holds for backward passes too: a video decodes only forwards, and so need not jump for each.
    """
    groups: list[list[Pass]] = []
    reach = 0
    for one in sorted(passes, key=_ends):
        low, high = _ends(one)
        if low >= reach:
            groups.append([])
        groups[-1].append(one)
        reach = max(reach, high)
    return groups


def _sweep(
    read: Read, groups: list[list[Pass]], stretches: dict[Pass, Stretch], means: _Means
) -> Iterator[int]:
    """Take passes that go one way to their ends, and yield how many each frame has moved on."""
    shared: dict[int, np.ndarray] = {}  # a group's highest frame, which may be the lowest of the next
    for group in groups:
        low, high = _ends(group[0])[0], max(_ends(one)[1] for one in group)
        step = group[0].frames.step
        unread = range(low + (low in shared), high + 1)[::step]
        images, due = iter(read(unread) if unread else ()), defaultdict(list)
        for one in group:
            due[one.left[0]].append(one)
        for index in range(low, high + 1)[::step]:
            image = shared[index] if index in shared else next(images)
            if index == high:
                highest = image
            passes = due.pop(index, [])
            means.threads.map(partial(Pass.advance, image=image, new_tracker=means.new_tracker), passes)
            for one in passes:
                if one.left:
                    due[one.left[0]].append(one)
                else:
                    stretches[one].review()
            yield len(passes)
        shared = {high: highest}
