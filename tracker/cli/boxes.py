"""The boxes that a run starts from, and whether the source has their frames."""

import itertools

import numpy as np

from tracker.base.box import Box
from tracker.base.errors import InputError
from tracker.base.limits import MAX_TARGETS
from tracker.cli.messages import counted, say, warn
from tracker.cli.request import Request
from tracker.media.source import Source
from tracker.results.answers import Mark
from tracker.results.outputs import OutputPlan
from tracker.runs.pipeline import Pipeline


def gather_marks(boxes: list[Box], planned: list[Mark], source: Source, request: Request) -> list[Mark]:
    """The boxes file's marks, and a new target on the start frame for each other box."""
    if not (boxes or planned or request.finders):
        rows = [truth[source.start] for truth in source.truth if source.start < len(truth)]
        boxes = [Box(*row.tolist()) for row in rows if np.all(row[2:] > 0)]
    if len(boxes) > MAX_TARGETS:
        raise InputError(f"{len(boxes):,} boxes are past the limit of {MAX_TARGETS:,} targets")
    taken = {mark.id for mark in planned}
    ids = (id for id in itertools.count(1) if id not in taken)
    return [*planned, *(Mark(source.start, id, box) for id, box in zip(ids, boxes, strict=False))]


def within_range(marks: list[Mark], source: Source, request: Request, plan: OutputPlan) -> list[Mark]:
    """The marks that a forward run can follow."""
    early = [mark for mark in marks if mark.box and mark.frame < source.start]
    late = [mark for mark in marks if mark.box and request.leaves_out(mark.frame)]
    if plan.hiding and (left_out := early + late):
        raise InputError(
            f"target {left_out[0].id} is marked on frame {left_out[0].frame}, outside --start and --end, and "
            f"{source.name} can only be read once: save it as a file first, or the target would show"
        )
    if not (request.show or request.finders) and len(early) + len(late) == sum(
        mark.box is not None for mark in marks
    ):
        raise no_box(source.start)
    if early:
        rows = counted(len(early), "row")
        warn(f"leaving out {rows} of the boxes file before the start frame, {source.start}.")
    return [mark for mark in marks if mark.frame >= source.start]


def no_box(start: int) -> InputError:
    """The error for a run that has nothing to follow."""
    return InputError(
        f"there is no box to track from frame {start}: "
        "give --box X,Y,W,H or --boxes FILE, draw one with --show, or use --find"
    )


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
