"""What `track` and `webcam` do: check everything, run the pipeline, and say how it went."""

import contextlib
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from tracker.base.errors import InputError, OutputError, TrackerError
from tracker.base.files import STANDARD_OUTPUT, OutputPaths, PipeClosedError
from tracker.cli.boxes import check_all_reached, check_first_box, gather_marks
from tracker.cli.messages import PIPE_CLOSED_STATUS, counted, listed, say, warn
from tracker.cli.progress import progress
from tracker.cli.request import Request
from tracker.cli.signals import stopping_on_signals
from tracker.cli.solving import run_both_ways
from tracker.results.formats.imports import parse_input, read_input
from tracker.results.formats.marks import parse_box
from tracker.results.measuring.calibration import Calibration
from tracker.results.outputs import OutputPlan
from tracker.runs.pipeline import Pipeline
from tracker.runs.project.file import is_project
from tracker.runs.tracking import open_for_tracking


def run(request: Request) -> int:
    """Carry out a request, and return the exit status."""
    boxes = [parse_box(text) for text in request.boxes]
    calibration = Calibration.parse(request.ruler, request.plane, request.origin)
    wanted = request.outs or request.video or request.plot or request.show
    outs = request.outs if wanted else [f"csv:{STANDARD_OUTPUT}"]
    plan = OutputPlan.parse(outs, request.video, request.plot, request.effect, request.every, request.split)
    if calibration and not plan.measures:
        raise InputError("a ruler, plane or origin is for measurements: add --out motion:FILE or --plot FILE")
    boxes_file = parse_input(request.boxes_file) if request.boxes_file else None
    planned, inputs = (read_input(*boxes_file), [boxes_file[1]]) if boxes_file else ([], [])
    if request.both_ways or plan.projects or is_project(request.source):
        return run_both_ways(request, plan, calibration, boxes, planned, inputs)
    options = request.users_code()
    with open_for_tracking(request.source, request.spec, **request.source_options, **options) as source:
        if request.show:
            from tracker.window.display import check_display

            check_display()
        marks = gather_marks(boxes, planned, source, request)
        if not request.show:
            check_first_box(marks, source, request)
        ids = None if request.show else {mark.id for mark in marks}
        outputs = plan.open(source, OutputPaths([*source.files, *inputs]), request.spec, calibration, ids)
        pipeline = Pipeline(source, request.spec, marks=marks, outputs=[outputs], **options)
        try:
            status = run_to_end(pipeline, plan.paths, show=request.show)
        finally:
            for warning in outputs.warnings():
                warn(warning)
            if plan.effect and plan.effect.name != "follow" and pipeline.frames_done:
                warn("a forward run cannot see its own drift: use --both-ways, or watch the result.")
    if not (status or request.show):
        check_all_reached(marks, pipeline, request)
    return status


def run_to_end(pipeline: Pipeline, paths: Sequence[Path], *, show: bool = False) -> int:
    """Run and close a pipeline, report on it and on the `paths` that it wrote, and return the exit status."""
    names = listed(paths)

    def had_box() -> bool:
        """Whether the run has come to a box. Until then its tracks replace no earlier file."""
        return len(pipeline.marks) > len(pipeline.unreached)

    def kept() -> str:
        frames = counted(pipeline.frames_done, "frame")
        return f"after {frames}" + (f", all saved in {names}" if names and had_box() else "")

    try:
        with stopping_on_signals(pipeline.stop) as signals, pipeline:
            if show:
                from tracker.window.live import run_live

                run_live(pipeline)
                summary = f"Showed {counted(pipeline.frames_done, 'frame')}."
            else:
                summary = _track_all(
                    pipeline, with_bar=not (STANDARD_OUTPUT in paths and sys.stdout.isatty())
                )
    except PipeClosedError:
        if len(paths) > 1:
            say(f"Standard output was closed, so the run stopped {kept()}.")
        return PIPE_CLOSED_STATUS
    except TrackerError as error:
        if pipeline.frames_done > 1 and isinstance(error, OutputError):
            error.add_note(
                f"It is incomplete; the run stopped after {counted(pipeline.frames_done, 'frame')}."
            )
        elif pipeline.frames_done and not isinstance(error, OutputError):
            error.add_note(f"Stopped {kept()}.")
        raise
    if signals:
        say(f"Interrupted by {signals[0].name}: stopped {kept()}.")
        return 128 + signals[0]
    if names:
        summary += (
            f" Wrote {names}." if had_box() else " There was no box, so no earlier tracks were replaced."
        )
    say(summary)
    return 0


def _track_all(pipeline: Pipeline, *, with_bar: bool) -> str:
    """Track every frame, and sum up. The speeds leave out the start, when the tracker's code is loaded."""
    ids: set[int] = set()
    lost, untimed, began = 0, 0, 0.0
    with progress(pipeline.source.length) if with_bar else contextlib.nullcontext(lambda: None) as advance:
        for frame in pipeline:
            if not pipeline.speed:
                untimed, began = pipeline.frames_done, time.perf_counter()
            ids.update(target.id for target in frame.targets)
            lost += not all(target.found for target in frame.targets)
            advance()
    summary = f"Tracked {counted(len(ids), 'target')} through {counted(pipeline.frames_done, 'frame')}"
    if pipeline.speed:
        overall = (pipeline.frames_done - untimed) / (time.perf_counter() - began)
        summary += f" at {overall:,.0f} frames/s ({pipeline.spec} alone: {pipeline.speed:,.0f} frames/s)"
    return summary + (f", with a target lost in {lost:,}." if lost else ".")
