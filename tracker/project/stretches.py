"""The frames between a target's marks, each run of which is solved on its own."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tracker.box import Box
from tracker.project.fusion import checked, fuse
from tracker.project.passes import Pass
from tracker.project.rows import BOX, FOUND, blank_rows

LEG = 60  # frames that are tracked back at a time, so that a doubt points to where things went wrong
_DECIMALS = 3


class Span(NamedTuple):
    """All that a stretch's result depends on: its frames, the marked boxes beside them, and the tracker."""

    id: int
    first: int
    last: int
    before: Box | None
    after: Box | None
    spec: str


def spans_of(id: int, marks: Mapping[int, Box | None], frames: range, spec: str) -> Iterator[Span]:
    """The unmarked frames on which a target is to be tracked, in order."""
    posts = [frames.start - 1, *sorted(marks), frames.stop]
    for left, right in pairwise(posts):
        before, after = marks.get(left), marks.get(right)
        if right - left > 1 and (before or (after and left not in marks)):
            yield Span(id, left + 1, right - 1, before, after, spec)


class Stretch:
    """A span, and its result or the work towards it. One thread may work on it while others read.

    Attributes:
        solved: The result, with a row for each frame of the span. It never changes once it is set.
        passes: Those begun, until there is a result. Between two marks one comes from each. Otherwise the
            first leads away from the only mark, and the second tracks back to check it.
    """

    def __init__(self, span: Span) -> None:
        self.span = span
        self.solved: np.ndarray | None = None
        self.passes: tuple[Pass, ...] = ()
        self._frames = range(span.first - bool(span.before), span.last + 1 + bool(span.after))

    def __len__(self) -> int:
        return self.span.last - self.span.first + 1

    def begin(self) -> None:
        """Lay out the passes."""
        ways = [(self._frames, self.span.before), (self._frames[::-1], self.span.after)]
        ways.sort(key=lambda way: way[1] is None)
        self.passes = tuple(Pass(frames, box and {frames[0]: box}) for frames, box in ways)

    def review(self) -> None:
        """After a pass has ended: start the check that waited for it, or make the result."""
        first, second = self.passes
        if first.left:
            return
        if second.starts is None:
            second.starts = {
                first.frames[end]: Box(*first.rows[end, BOX].tolist()) for end in _leg_ends(first)
            }
        elif not second.left:
            both = first.rows, second.rows[::-1]
            rows = fuse(*both) if self.span.before and self.span.after else checked(*both, _leg_ends(first))
            self.solved = self._inside(first, rows).round(_DECIMALS)
            self.passes = ()

    def so_far(self) -> np.ndarray:
        """The result, or else what the passes from its marks have found, and NaN where they have not been."""
        passes = self.passes  # read first, since they are dropped once there is a result
        if self.solved is not None:
            return self.solved
        rows = blank_rows(len(self))
        for one in passes[: bool(self.span.before) + bool(self.span.after)]:
            rows = np.where(np.isnan(rows), self._inside(one, one.rows), rows)
        return rows

    def _inside(self, one: Pass, rows: np.ndarray) -> np.ndarray:
        """Rows in the order of a pass, put in the order of frames and without those of the marks."""
        start = bool(self.span.before)
        return rows[:: one.frames.step][start : start + len(self)]


def _leg_ends(outward: Pass) -> list[int]:
    """The rows where the check starts afresh: the last of each leg on which the target was found."""
    found = np.flatnonzero(outward.rows[1:, FOUND]) + 1
    return list({(index - 1) // LEG: index for index in found.tolist()}.values())
