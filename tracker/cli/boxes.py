"""The boxes that a run starts from, and whether the source has their frames."""

import itertools

import numpy as np

from tracker.base.box import Box
from tracker.base.errors import InputError
from tracker.base.limits import MAX_TARGETS
from tracker.base.records import Mark
from tracker.cli.messages import counted, say
from tracker.cli.request import Request
from tracker.media.source import Source
from tracker.runs.pipeline import Pipeline


def gather_marks(boxes: list[Box], planned: list[Mark], source: Source, request: Request) -> list[Mark]:
    """The boxes file's marks from the start frame on, and one on the start frame for each other box."""
    start = source.start
    marks = [mark for mark in planned if mark.frame >= start]
    early = sum(mark.box is not None for mark in planned if mark.frame < start)
    if not boxes and not planned:
        rows = [truth[start] for truth in source.truth if start < len(truth)]
        boxes = [Box(*row.tolist()) for row in rows if np.all(row[2:] > 0)]
    if len(boxes) > MAX_TARGETS:
        raise InputError(f"{len(boxes):,} boxes are past the limit of {MAX_TARGETS:,} targets")
    taken = {mark.id for mark in marks if mark.frame == start}
    ids = (id for id in itertools.count(1) if id not in taken)
    marks += [Mark(start, id, box) for id, box in zip(ids, boxes, strict=False)]
    if not request.show and not any(mark.box and not request.leaves_out(mark.frame) for mark in marks):
        raise InputError(
            f"there is no box to track from frame {start}: "
            "give --box X,Y,W,H or --boxes FILE, or draw one with --show"
        )
    if early:
        say(
            f"Warning: leaving out {counted(early, 'row')} of the boxes file before the start frame, {start}."
        )
    return marks


def check_first_box(marks: list[Mark], source: Source, request: Request) -> None:
    """Fail now, and not after reading the whole source, if it is known to end before the first box."""
    first = min(mark.frame for mark in marks if mark.box)
    expected = source.start + (source.length or 0)  # from the header, which is quick to read
    if first > source.start and first >= expected and source.seekable and first >= source.count:
        raise _nothing_reached(request, first)


def _past_the_end(request: Request, frame: int) -> str:
    return f"{request.boxes_file} has a box on frame {frame}, past the end of the source"


def _nothing_reached(request: Request, frame: int) -> InputError:
    return InputError(f"{_past_the_end(request, frame)}, and none before it: frames count from 0")


def check_all_reached(marks: list[Mark], pipeline: Pipeline, request: Request) -> None:
    """Warn of boxes on frames that the source turned out not to have, and fail if there were no others."""
    beyond = [mark for mark in pipeline.unreached if mark.box and not request.leaves_out(mark.frame)]
    if beyond:
        if len(beyond) == sum(mark.box is not None for mark in marks):
            raise _nothing_reached(request, beyond[0].frame)
        say(f"Warning: {_past_the_end(request, beyond[0].frame)}.")
