"""Where a solved target may be on the frames in which its place is not sure."""

from collections.abc import Iterable, Sequence

import numpy as np

from tracker.results.reach import RECENT, reach
from tracker.results.table import BOX, DOUBT, FOUND, blank_rows, runs
from tracker.runs.project.edits import Doubt
from tracker.runs.project.stretches import Span
from tracker.runs.project.verdict import AFTER_A_CUT

_LINGERS = 6  # Frames for which a part of a target may still show, after its track has ended by itself.


def whereabouts(
    frames: np.ndarray,
    rows: np.ndarray,
    spans: Sequence[Span],
    doubts: Iterable[Doubt],
    used: range,
    size: tuple[int, ...],
) -> tuple[np.ndarray, np.ndarray]:
    """Such frames of one target's path, and the corners of an area for each.

    They are those in doubt or lost, and those without a box that an open doubt leads to: a track that ends
    after a slip may have ended on something else.
    """
    start = min([*frames[:1].tolist(), *(span.first for span in spans)], default=0)
    stop = min(max([*frames[-1:].tolist(), *(span.last for span in spans)], default=0) + 1, used.stop)
    table = blank_rows(max(stop - start, 0))  # Only its own frames, since a video may be hours long.
    table[frames - start] = rows
    present, tracked = ~np.isnan(table[:, FOUND]), np.zeros(len(table), bool)
    sure = (table[:, FOUND] > 0) & (table[:, DOUBT] == 0)
    unsure = present & ~sure
    for span in spans:
        inside = slice(span.first - start, span.last + 1 - start)
        tracked[inside] = True
        for first, last in np.add(runs(~present[inside]), inside.start).tolist():
            leads = [first - 1] * bool(span.before) + [last + 1] * bool(span.after)
            unsure[first : last + 1] = (table[[at for at in leads if 0 <= at < len(table)], DOUBT] > 0).any()
    unsure[: max(used.start - start, 0)] = False
    cuts = np.array([doubt.frame - start for doubt in doubts if doubt.why == AFTER_A_CUT], int)
    picture, areas = np.array([0, 0, *size], float), np.full((len(table), 4), np.nan)
    own = np.hstack([table[:, :2], table[:, :2] + table[:, 2:4]])
    for first, last in runs(unsure):
        area, steps = np.tile(picture, (last + 1 - first, 1)), np.arange(1, last + 2 - first)
        # It came from the sure frames before, and must get to those after.
        ends = [
            reach(boxes, steps[::way])
            for beside, way in ((first - 1, 1), (last + 1, -1))
            if len(boxes := _recent(table, sure, beside, way))
        ]
        if not ends and present[first : last + 1].all():  # A return, after a sure exit.
            area = own[first : last + 1]
        elif ends and not ((first <= cuts) & (cuts <= last)).any():
            area = np.hstack([np.max(ends, axis=0)[:, :2], np.min(ends, axis=0)[:, 2:]])
            apart = (area[:, :2] >= area[:, 2:]).any(axis=1)  # It moved faster than was thought possible.
            area[apart] = picture
        areas[first : last + 1] = area
    for first, last in runs(tracked & ~present & ~unsure):
        for beside, way in (first - 1, 1), (last + 1, -1):
            if len(boxes := _recent(table, present, beside, way)):
                steps = np.arange(1, min(_LINGERS, last + 1 - first) + 1)
                areas[beside + way * steps] = reach(boxes, 1)
    known = np.flatnonzero(~np.isnan(areas[:, 0]))
    return start + known, areas[known]


def _recent(table: np.ndarray, usable: np.ndarray, last: int, way: int) -> np.ndarray:
    """The unbroken boxes that lead up to a frame, going `way`."""
    frames = [frame for frame in range(last, last - way * RECENT, -way) if 0 <= frame < len(table)]
    count = np.minimum.accumulate(usable[frames]).sum() if frames[:1] == [last] else 0
    return table[frames[:count][::-1], BOX]
