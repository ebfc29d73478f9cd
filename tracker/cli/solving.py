"""What `track` does with a project, or with `--both-ways`: solve, export, and name the doubts."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

from tracker.base.box import Box
from tracker.base.errors import InputError
from tracker.base.files import PipeClosedError
from tracker.base.records import Mark
from tracker.cli.boxes import gather_marks
from tracker.cli.messages import PIPE_CLOSED_STATUS, counted, listed, say, warn
from tracker.cli.progress import progress
from tracker.cli.request import Request
from tracker.cli.signals import stopping_on_signals
from tracker.results.measuring.calibration import Calibration
from tracker.results.outputs import OutputPlan
from tracker.runs.project.file import is_project
from tracker.runs.project.project import Project, add_marks, write_outputs
from tracker.runs.project.snapshot import Snapshot

_MOST_DOUBTS = 20


def run_both_ways(
    request: Request,
    plan: OutputPlan,
    calibration: Calibration,
    boxes: list[Box],
    planned: list[Mark],
    inputs: list[Path],
) -> int:
    """Carry out a request, and return the exit status."""
    if request.show:
        raise InputError("the window of --show tracks forwards only: to work on a project, use edit")
    opening = _load if is_project(request.source) else _create
    project = opening(request, boxes, planned)
    project.calibration = project.calibration.updated(calibration)
    snapshot, cancel = project.snapshot(), threading.Event()
    verb = "Exported" if snapshot.solved else "Solved"
    try:
        with stopping_on_signals(cancel.set) as signals, _steps() as advance:
            written = write_outputs(project, plan, warn, advance, cancel, inputs=inputs)
    except PipeClosedError:
        if len(plan.paths) > 1:
            say("Standard output was closed, so the other outputs are incomplete.")
        return PIPE_CLOSED_STATUS
    if signals:
        kept = f"after {counted(written, 'frame')}, all saved in {listed(plan.paths)}"
        if not written:
            kept = "and saved only " + listed(plan.projects) if plan.projects else "before writing anything"
        say(f"Interrupted by {signals[0].name}: stopped {kept}.")
        return 128 + signals[0]
    for line in doubt_lines(snapshot):
        say(line)
    say(f"{verb} {describe(snapshot)}. Wrote {listed(plan.paths)}.")
    return 0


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
    for id, first, last in doubts[:_MOST_DOUBTS]:
        label = snapshot.edits.targets[id].label
        frames = f"frames {first} to {last}" if last > first else f"frame {first}"
        yield f"Doubt: target {id}{f' ({label!r})' if label else ''}, {frames}."
    if len(doubts) > _MOST_DOUBTS:
        yield f"The CSV's doubt column has {counted(len(doubts) - _MOST_DOUBTS, 'lesser doubt')} too."


def _create(request: Request, boxes: list[Box], planned: list[Mark]) -> Project:
    project = Project(request.source, request.spec, **request.source_options, **request.users_code())
    footage = project.snapshot().footage
    with footage.open() as source:
        marks = gather_marks(boxes, planned, source, request)
    # As in a forward run, --end leaves out later marks, and a track may end where the source does.
    add_marks(
        project,
        (
            mark
            for mark in marks
            if mark.frame in footage.frames or (mark.box and not request.leaves_out(mark.frame))
        ),
    )
    return project


def _load(request: Request, boxes: list[Box], planned: list[Mark]) -> Project:
    for name, value in request.source_options.items():
        if value is not None and (name, value) != ("start", 0):
            raise InputError(f'a project keeps its own --{name}: change "{name}" under "source" in its file')
    project = Project.load(str(request.source), **request.users_code())
    if request.spec_given:
        project.tracker = request.spec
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
