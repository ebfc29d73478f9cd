"""The one way through frames, by which all work that needs a frame shares its decoding."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from operator import methodcaller
from typing import TYPE_CHECKING, Protocol, TypeVar

import numpy as np

from tracker.base.box import Box
from tracker.engine.result import Result
from tracker.runs.tracks.cuts import Changes

if TYPE_CHECKING:
    from tracker.engine.multi.threads import Threads

Read = Callable[[range], Iterator[np.ndarray]]  # Gives the pictures of frames, forwards or backwards.
Progress = Callable[[int, int], object]  # Is told the steps done, and their total.

_JUMP = 100  # Frames that take as long to decode as a jump past them.


class Follower(Protocol):
    """What runs need of a tracker."""

    def init(self, frame: np.ndarray, box: Box) -> None: ...

    def update(self, frame: np.ndarray) -> Result: ...


NewTracker = Callable[[], Follower]


class Walk:
    """Work on successive `frames`, forwards or backwards, which can be left and taken up again."""

    def __init__(self, frames: range) -> None:
        self.frames, self.done = frames, 0

    @property
    def left(self) -> range:
        """The frames still to come."""
        return self.frames[self.done :]

    def advance(self, image: np.ndarray) -> None:
        """Give it the next frame."""
        self.take(self.left[0], image)
        self.done += 1

    def take(self, index: int, image: np.ndarray) -> None:
        """Do the work for one frame."""
        raise NotImplementedError

    def stop(self) -> None:
        """Make the frame that is being taken its last."""
        self.frames = self.frames[: self.done + 1]


AnyWalk = TypeVar("AnyWalk", bound=Walk)


def step_through(
    walks: Iterable[AnyWalk], read: Read, changes: Changes, threads: "Threads"
) -> Iterator[list[AnyWalk]]:
    """Take walks that go one way to their ends. After each frame, it yields those that have had it."""
    kept: dict[int, np.ndarray] = {}  # A group's highest frame, which may be the lowest of the next.
    for group in _groups(walks):
        due = defaultdict(list)
        for walk in group:
            due[walk.left[0]].append(walk)
        highest, way = max(_ends(walk)[1] for walk in group), group[0].frames.step
        following = {}
        while due:
            for index, image in _pictures(due, way, read, kept):
                changes.see(index, image, way)
                here = due.pop(index, [])
                threads.map(methodcaller("advance", image), here)
                for walk in (walk for walk in here if walk.left):
                    due[walk.left[0]].append(walk)
                if index == highest:
                    following = {index: image}
                yield here
                if not here and not any(index + way * ahead in due for ahead in range(_JUMP)):
                    break
        kept = following


def _pictures(
    due: dict[int, list[AnyWalk]], way: int, read: Read, kept: dict[int, np.ndarray]
) -> Iterator[tuple[int, np.ndarray]]:
    """The frames that waiting walks need, with their numbers."""
    walks = [walk for waiting in due.values() for walk in waiting]
    # A walk that was left goes on from the frame that it last had, since a cut lies between two frames.
    ends = [frame for walk in walks for frame in (walk.frames[max(walk.done - 1, 0)], walk.frames[-1])]
    low, high = min(ends), max(ends)
    unread = range(low + (low in kept), high + 1)[::way]
    images = read(unread) if unread else iter(())
    for index in range(low, high + 1)[::way]:
        yield index, next(images) if index in unread else kept[index]


def _ends(walk: Walk) -> list[int]:
    return sorted((walk.left[0], walk.left[-1]))


def _groups(walks: Iterable[AnyWalk]) -> list[list[AnyWalk]]:
    """Walks grouped where their frames overlap, from the clip's start on.

    That order holds for backward walks too: a video decodes only forwards, and so need not jump for each.
    """
    groups: list[list[AnyWalk]] = []
    reach = 0
    for walk in sorted((walk for walk in walks if walk.left), key=_ends):
        low, high = _ends(walk)
        if low >= reach:
            groups.append([])
        groups[-1].append(walk)
        reach = max(reach, high)
    return groups
