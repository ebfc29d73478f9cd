"""The frames between a target's marks, each run of which is solved on its own."""

import sys
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tracker.base.box import Box
from tracker.results.table import BOX, FOUND, blank_rows
from tracker.runs.project.fusion import Judged, apart, fuse, outward, strayed
from tracker.runs.project.passes import Pass
from tracker.runs.project.verdict import Question, Status, judge

LEG = 30  # frames that are tracked back at a time, so that a doubt points to where things went wrong
_DECIMALS = 3


class Span(NamedTuple):
    """All that a stretch's result depends on: its frames, the marked boxes beside them, and the tracker.

    It is `resumed` if it leads from where the user ended the target to its next box.
    """

    id: int
    first: int
    last: int
    before: Box | None
    after: Box | None
    spec: str
    resumed: bool = False


def spans_of(id: int, marks: Mapping[int, Box | None], frames: range, spec: str) -> Iterator[Span]:
    """The runs of unmarked frames that have a box beside them, in order.

    One may reach out of `frames`, to a mark that lies beyond them.
    """
    posts, ended = [-1, *sorted(marks), sys.maxsize], False
    for left, right in pairwise(posts):
        before, after = marks.get(left), marks.get(right)
        first = left + 1 if before else max(left + 1, frames.start)
        last = right - 1 if after else min(right, frames.stop) - 1
        if (before or after) and max(first, frames.start) <= min(last, frames.stop - 1):
            yield Span(id, first, last, before, after, spec, ended)
        ended = bool(before) and not after


class Stretch:
    """A span, and its result or the work towards it. One thread may work on it while others read.

    Attributes:
        solved: The result, with a row for each frame of the span, and NaN where the target is absent.
            It never changes once it is set.
        questions: Its doubts, by the source's frame numbers. They are set before it.
        passes: Those begun, until there is a result. Between two marks one comes from each. Otherwise the
            first leads away from the only mark, and each of the rest tracks a leg of it back.
    """

    def __init__(self, span: Span) -> None:
        self.span = span
        self.solved: np.ndarray | None = None
        self.questions: list[Question] = []
        self.passes: tuple[Pass, ...] = ()
        self._frames = range(span.first - bool(span.before), span.last + 1 + bool(span.after))

    def __len__(self) -> int:
        return self.span.last - self.span.first + 1

    def begin(self) -> None:
        """Lay out the passes."""
        ways = (self._frames, self.span.before), (self._frames[::-1], self.span.after)
        passes = [Pass(frames, box) for frames, box in ways if box]
        checks = [] if len(passes) == 2 else [Pass(leg[::-1]) for leg in _legs(passes[0].frames)]
        self.passes = (*passes, *checks)

    def review(self) -> None:
        """After a pass has ended: start the checks that waited for it, or make the result."""
        first, *others = self.passes
        if first.left:
            return
        for one in others:
            if one.waiting:
                one.start, one.waiting = _first_found(first, one.frames), False
        if not any(one.left for one in others):
            path, start = self._path(first, others), self._frames.start
            self.questions = [
                one._replace(first=start + one.first, last=start + one.last, frame=start + one.frame)
                for one in path.questions
            ]
            self.solved = path.written()[bool(self.span.before) :][: len(self)].round(_DECIMALS)
            self.passes = ()

    def _path(self, first: Pass, others: list[Pass]) -> Judged:
        """The result of the finished passes, in the order of frames and with those of the marks."""
        if self.span.before and self.span.after:
            (second,) = others
            return fuse(
                _judged(first, *apart(first.rows, second.rows)),
                _judged(second, *apart(second.rows, first.rows)).reversed(),
                first.size,
            )
        path = outward(_judged(first, strayed(first.rows, (leg.rows[::-1] for leg in others))))
        if self.span.resumed:  # The user has said that it is away here, so only what is sure counts.
            unsure = np.maximum.accumulate(path.status != Status.SURE)
            path = Judged(path.rows, np.where(unsure, Status.ABSENT, Status.SURE), [])
        return path if self.span.before else path.reversed()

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


def _judged(one: Pass, misses: np.ndarray, arrived: bool = False) -> Judged:
    return Judged(one.rows, *judge(one.rows, one.signs, misses, one.size, arrived))


def _legs(frames: range) -> list[range]:
    """Pieces with their end frames in common, cut alike for every target so that targets share a decode."""
    cuts = [0, *(index for index in range(1, len(frames) - 1) if frames[index] % LEG == 0), len(frames) - 1]
    return [frames[start : end + 1] for start, end in pairwise(cuts)]


def _first_found(one: Pass, frames: range) -> tuple[int, Box] | None:
    """The first of some frames on which a pass found its target, and the box there."""
    for frame in frames:
        row = one.rows[one.frames.index(frame)]
        if row[FOUND]:
            return frame, Box(*row[BOX].tolist())
    return None
