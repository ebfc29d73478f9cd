"""The frames between a target's marks, each run of which is solved on its own."""

import sys
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tracker.base.box import Box
from tracker.results.table import DOUBT, FOUND, blank_rows
from tracker.runs.solving.fusion import fuse, outward
from tracker.runs.solving.passes import Pass
from tracker.runs.solving.rule import FILTERS, WITH_NETWORK, Rule
from tracker.runs.solving.segmenting import segmented
from tracker.runs.solving.team import NewTeam
from tracker.runs.tracks.cuts import Changes
from tracker.runs.tracks.sightings import sightings_of
from tracker.runs.tracks.track import Segment, Track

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
        ended = (ended or bool(before)) and not after


class Stretch:
    """A span, and its result or the work towards it. One thread may work on it while others read.

    Attributes:
        solved: The result, with a row for each frame of the span. It never changes once it is set.
        passes: Those begun, until there is a result. One comes from each mark beside the span.
        may_collide: Whether the result is compared with other targets'. One from an old file is not.
    """

    def __init__(self, span: Span) -> None:
        self.span = span
        self.solved: Track | None = None
        self.passes: tuple[Pass, ...] = ()
        self.may_collide = True
        self._frames = range(span.first - bool(span.before), span.last + 1 + bool(span.after))
        self._unmarked = slice(bool(span.before), len(self._frames) - bool(span.after))

    def begin(self, changes: Changes, new_team: NewTeam) -> None:
        """Lay out the passes, unless they are under way."""
        ways = (self._frames, self.span.before), (self._frames[::-1], self.span.after)
        self.passes = self.passes or tuple(
            Pass(frames, box, changes, new_team) for frames, box in ways if box
        )

    def finish(self) -> None:
        """Make the result, if every pass has ended."""
        if self.passes and not any(one.left for one in self.passes):
            self.solved = self.judged(WITH_NETWORK if self.passes[0].has_network else FILTERS)
            self.passes = ()

    def judged(self, rule: Rule) -> Track:
        """What a rule makes of the finished passes."""
        signs, frames = [one.signs() for one in self.passes], self.passes[0].frames
        path = fuse(signs[0], signs[1], rule) if len(signs) == 2 else outward(signs[0], rule)
        rows, doubts = segmented(path, rule.sure_from)
        if self.span.resumed:  # The user has said that it is away here, so only what is sure counts.
            rows[np.maximum.accumulate(rows[:, DOUBT] != 0)], doubts = np.nan, []
        # Hiding also covers what the outvoted trackers had, and the boxes that were dropped.
        others = [np.reshape(one.others, (-1, 5)) for one in self.passes]
        others += [np.c_[one.frames, one.rows[:, :4]][one.rows[:, FOUND] > 0] for one in self.passes]
        boxes = np.vstack(others)
        shows = ((rows[:, DOUBT] > 0) & path.parted) | np.isnan(rows[:, DOUBT])
        shows &= path.gone | (not self.span.resumed)
        boxes = boxes[np.isin(boxes[:, 0], np.array(frames)[shows])]
        return Track(
            self.span.first,
            rows[:: frames.step][self._unmarked].round(_DECIMALS),
            tuple(sorted(_on_frames(doubt, frames) for doubt in doubts)),
            sightings_of(boxes[:, 0], boxes[:, 1:]),
        )

    def so_far(self) -> Track:
        """The result, or else what the passes have found, and NaN where they have not been."""
        passes = self.passes  # Read first, since they are dropped once there is a result.
        if self.solved:
            return self.solved
        rows = blank_rows(len(self._frames))
        for one in passes:
            rows = np.where(np.isnan(rows), one.rows[:: one.frames.step], rows)
        return Track(self.span.first, rows[self._unmarked])


def _on_frames(doubt: Segment, frames: range) -> Segment:
    """A segment that counts along a path, by the numbers of that path's frames."""

    def ends(first: int, last: int) -> tuple[int, int]:
        return min(frames[first], frames[last]), max(frames[first], frames[last])

    vouches = doubt.vouches and ends(*doubt.vouches)
    return Segment(
        *ends(doubt.first, doubt.last), frames[doubt.frame], doubt.why, float(doubt.weight), vouches
    )
