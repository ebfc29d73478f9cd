"""What `track` does with a project, or with `--both-ways`: solve, export, and name the doubts."""

import contextlib
import threading
from collections.abc import Callable, Iterator, Sequence

from tracker.base.box import Box
from tracker.base.errors import InputError
from tracker.cli.boxes import gather_marks, no_box
from tracker.cli.driver import drive
from tracker.cli.messages import counted, progress, say
from tracker.cli.request import Request
from tracker.cli.signals import stopping_on_signals
from tracker.results.answers import Mark
from tracker.results.formats.imports import parse_input, with_closed_gaps
from tracker.results.measuring.calibration import Calibration
from tracker.results.outputs import OutputPlan
from tracker.runs.finding.finders import Finder
from tracker.runs.project.project import Export, Project, add_found, add_marks, find_tracks
from tracker.runs.project.snapshot import Snapshot
from tracker.runs.project.solver import Progress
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
    cancel = threading.Event()
    if request.finders:
        Export.check(project, plan)
        with stopping_on_signals(cancel.set) as signals, _steps() as advance:
            lines = find_all(project, request.finders, advance, cancel)
        if signals:
            say(f"Interrupted by {signals[0].name}: stopped before writing anything.")
            return 128 + signals[0]
        for line in lines:
            say(line)
    export = Export(project, plan)
    verb = "Exported" if export.snapshot.solved else "Solved"

    def work() -> list[str]:
        with _steps() as advance:
            export.write(advance, cancel)
        return [*doubt_lines(export.snapshot), f"{verb} {describe(export.snapshot)}."]

    return drive(plan, export.outputs, work, cancel.set)


def find_all(
    project: Project,
    finders: Sequence[str],
    progress: Progress | None = None,
    cancel: threading.Event | None = None,
) -> list[str]:
    """Run each finder, and say what it added. A project that is then without a target is an error."""
    lines = []
    for finder in map(Finder.of, finders):
        tracks = find_tracks(project, finder, progress, cancel)
        added = counted(len(add_found(project, tracks)), "new target")
        lines.append(f"Found {added}." if tracks else f"Warning: {finder.nothing_found}.")
        if finder.count and 0 < len(tracks) < finder.count:
            lines.append(f"Warning: only {len(tracks)} of the {finder.count} animals ever moved.")
    if not (project.snapshot().edits.targets or (cancel and cancel.is_set())):
        raise InputError(
            f"{finder.nothing_found} in {project.snapshot().footage.name}, so nothing was written"
        )
    return lines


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
        marks = gather_marks(boxes, planned, source, request)
    # A track may end where the source does, and --end may be there because the source breaks off.
    marks = [
        mark
        for mark in marks
        if mark.frame < footage.count or (mark.box and (plan.hides or not request.leaves_out(mark.frame)))
    ]
    if not (request.finders or any(mark.box for mark in marks)):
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
            advance(max(done - shown, 0))
            shown = done

        yield show
