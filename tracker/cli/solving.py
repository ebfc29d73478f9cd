"""What `track` does with a project, or with `--both-ways`: solve, export, and name the doubts."""

import contextlib
import threading
from collections.abc import Callable, Iterator

from tracker.base.box import Box
from tracker.base.errors import InputError
from tracker.cli.boxes import gather_marks, no_box
from tracker.cli.driver import drive
from tracker.cli.messages import counted, progress
from tracker.cli.request import Request
from tracker.results.answers import Mark
from tracker.results.formats.imports import parse_input, with_closed_gaps
from tracker.results.measuring.calibration import Calibration
from tracker.results.outputs import OutputPlan
from tracker.runs.project.project import Export, Project, add_marks
from tracker.runs.project.snapshot import Snapshot
from tracker.runs.project.storage import is_project

_MOST_DOUBTS = 20


def run_both_ways(
    request: Request, plan: OutputPlan, calibration: Calibration, boxes: list[Box], planned: list[Mark]
) -> int:
    """Carry out a request, and return the exit status."""
    if request.boxes_file and parse_input(request.boxes_file)[0] != "boxes":
        planned = with_closed_gaps(planned)
    project = (
        _load(request, boxes, planned)
        if is_project(request.source)
        else _create(request, plan, boxes, planned)
    )
    project.calibration = project.calibration.updated(calibration)
    export, cancel = Export(project, plan), threading.Event()
    verb = "Exported" if export.snapshot.solved else "Solved"

    def work() -> list[str]:
        with _steps() as advance:
            export.write(advance, cancel)
        return [*doubt_lines(export.snapshot), f"{verb} {describe(export.snapshot)}."]

    return drive(plan, export.outputs, work, cancel.set)


def describe(snapshot: Snapshot) -> str:
    """Such as `2 targets through 80 frames, with 1 doubt`."""
    targets, frames, doubts = snapshot.edits.targets, snapshot.footage.frames, snapshot.doubts()
    return (
        f"{counted(len(targets), 'target')} through {counted(len(frames), 'frame')}, "
        f"with {counted(len(doubts), 'doubt') if doubts else 'no doubts'}"
    )


def doubt_lines(snapshot: Snapshot) -> Iterator[str]:
    """The worst doubts, one to a line."""
    doubts = snapshot.doubts()
    for doubt in doubts[:_MOST_DOUBTS]:
        id, first, last = doubt
        label = snapshot.edits.targets[id].label
        frames = f"frames {first} to {last}" if last > first else f"frame {first}"
        name = f"target {id}{f' ({label!r})' if label else ''}"
        yield f"Doubt: {name}, {frames}: {doubt.why}. Look at frame {doubt.frame}."
    if len(doubts) > _MOST_DOUBTS:
        yield f"The CSV's doubt column has {counted(len(doubts) - _MOST_DOUBTS, 'lesser doubt')} too."


def _create(request: Request, plan: OutputPlan, boxes: list[Box], planned: list[Mark]) -> Project:
    project = Project(request.source, request.spec, **request.source_options, **request.users_code())
    footage = project.snapshot().footage
    with footage.open() as source:
        marks = gather_marks(boxes, planned, source)
    # A track may end where the source does, and --end may be there because the source breaks off.
    marks = [
        mark
        for mark in marks
        if mark.frame < footage.count or (mark.box and (plan.hides or not request.leaves_out(mark.frame)))
    ]
    if not any(mark.box for mark in marks):
        raise no_box(request.start)
    add_marks(project, marks)
    return project


def _load(request: Request, boxes: list[Box], planned: list[Mark]) -> Project:
    for name, value in request.source_options.items():
        if value is not None and (name, value) != ("start", 0) and name != "fps":
            raise InputError(f'a project keeps its own --{name}: change "{name}" under "source" in its file')
    project = Project.load(str(request.source), **request.users_code())
    if request.spec_given:
        project.tracker = request.spec
    if request.fps is not None:
        project.fps = request.fps
    targets = project.snapshot().edits.targets
    for mark in planned:
        label = targets[mark.id].label if mark.id in targets else ""
        if label and mark.label and label.casefold() != mark.label.casefold():
            raise InputError(
                f"id {mark.id} is {label!r} in the project and {mark.label!r} in {request.boxes_file}: "
                "give it the same label there to correct that target, or another id to add one"
            )
    add_marks(project, planned)
    for box in boxes:
        project.mark(project.snapshot().footage.frames[0], box)
    return project


@contextlib.contextmanager
def _steps() -> Iterator[Callable[[int, int], None]]:
    """A project's `progress`, shown from its first call, which brings the total."""
    with contextlib.ExitStack() as stack:
        advance, shown = None, 0

        def show(done: int, total: int) -> None:
            nonlocal advance, shown
            advance = advance or stack.enter_context(progress(total, "steps"))
            advance(done - shown)
            shown = done

        yield show
