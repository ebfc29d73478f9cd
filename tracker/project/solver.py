"""Feeding frames to passes, so that all that need a frame share its decoding."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import zip_longest
from threading import Event

import numpy as np

from tracker.project.passes import NewTracker, Pass
from tracker.project.stretches import Stretch

Read = Callable[[range], Iterable[np.ndarray]]  # gives the pictures of frames, forwards or backwards
Progress = Callable[[int, int], object]

_BRIEF = 600  # frames left to track, in a stretch that keeps no other waiting for long
_SHORTEST_JUMP = 30  # frames

_Group = dict[Pass, Stretch]


def solve(
    stretches: Sequence[Stretch],
    ahead: Read,
    behind: Read,
    new_tracker: NewTracker,
    progress: Progress | None = None,
    cancel: Event | None = None,
) -> bool:
    """Solve the stretches that have no result. Returns False if it was cancelled, and can then go on later.

    `ahead` reads forwards and `behind` backwards, by turns, so that a new track grows both ways at once.
    Long work that an earlier call left unfinished comes last, so that the latest edit shows first.
    """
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
        for count in _work(batch, ahead, behind, new_tracker):
            done += count
            if progress:
                progress(done, total)
            if cancel and cancel.is_set() and done < total:
                return False
    return True


def _frames_left(stretch: Stretch) -> int:
    return sum(len(one.left) for one in stretch.passes)


def _work(stretches: list[Stretch], ahead: Read, behind: Read, new_tracker: NewTracker) -> Iterator[int]:
    """Read both ways by turns, and yield how many passes each turn has moved on."""
    while any(stretch.solved is None for stretch in stretches):
        # Forwards, what can start does. Backwards, which costs more, a group waits until all of it can.
        forwards = _groups(stretches, 1, lambda one: one.starts is not None)
        backwards = [
            group
            for group in _groups(stretches, -1, lambda one: True)
            if all(one.starts is not None for one in group)
        ]
        sweeps = _sweep(ahead, forwards, new_tracker), _sweep(behind, backwards, new_tracker)
        yield from map(sum, zip_longest(*sweeps, fillvalue=0))


def _groups(stretches: list[Stretch], step: int, wanted: Callable[[Pass], bool]) -> list[_Group]:
    """The unfinished passes that go one way, in the order of reading, grouped where their frames overlap."""
    passes = {
        one: stretch
        for stretch in stretches
        for one in stretch.passes
        if one.left and one.frames.step == step and wanted(one)
    }
    groups: list[_Group] = []
    reach = 0
    for one in sorted(passes, key=lambda one: step * one.left[0]):
        if not groups or step * one.left[0] >= reach:
            groups.append({})
            reach = step * one.left[0]
        groups[-1][one] = passes[one]
        reach = max(reach, step * one.left[-1])
    return groups


def _sweep(read: Read, groups: list[_Group], new_tracker: NewTracker) -> Iterator[int]:
    """Take passes that go one way to their ends. It jumps over the frames that none of them needs."""
    stretches = {one: stretch for group in groups for one, stretch in group.items()}
    waiting: dict[int, list[Pass]] = defaultdict(list)
    for one in stretches:
        waiting[one.left[0]].append(one)
    for frames in _readings([one.left for one in stretches]):
        for index, image in zip(frames, read(frames), strict=True):
            passes = waiting.pop(index, [])
            for one in passes:
                one.advance(image, new_tracker)
                if one.left:
                    waiting[one.left[0]].append(one)
                else:
                    stretches[one].review()
            yield len(passes)


def _readings(needed: list[range]) -> list[range]:
    """Ranges in the order of reading, joined where they meet or a jump would cost more than reading on."""
    joined: list[range] = []
    for frames in needed:
        step = frames.step
        if joined and step * (frames.start - joined[-1].stop) <= _SHORTEST_JUMP:
            joined[-1] = range(joined[-1].start, step * max(step * joined[-1].stop, step * frames.stop), step)
        else:
            joined.append(frames)
    return joined
