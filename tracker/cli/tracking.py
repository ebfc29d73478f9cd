"""What `track` and `webcam` do: check everything, run the pipeline, and say how it went."""

import contextlib
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tracker.cli.boxes import check_all_reached, check_first_box, gather_marks
from tracker.cli.messages import counted, say
from tracker.cli.progress import progress
from tracker.cli.request import Request
from tracker.cli.signals import stopping_on_signals
from tracker.dependencies import is_reference, load_reference
from tracker.drawing.overlay import Overlay
from tracker.drawing.plot import PlotOutput
from tracker.errors import OutputError, TrackerError
from tracker.files import STANDARD_OUTPUT, Output, OutputPaths, PipeClosedError
from tracker.formats.exports import open_output, parse_output
from tracker.formats.imports import parse_input, read_input
from tracker.formats.marks import parse_box
from tracker.media.source import Source
from tracker.media.video import VideoOutput
from tracker.pipeline import Pipeline
from tracker.trackers.spec import parse_spec
from tracker.tracking import open_for_tracking

_PIPE_CLOSED_STATUS = 141  # what a shell reports for SIGPIPE


def run(request: Request) -> int:
    """Carry out a request, and return the exit status."""
    boxes = [parse_box(text) for text in request.boxes]
    planned = read_input(*parse_input(request.boxes_file)) if request.boxes_file else []
    options = _users_code(request.spec)
    exports = [parse_output(text) for text in request.outs]
    if not (exports or request.video or request.plot or request.show):
        exports = [("csv", STANDARD_OUTPUT)]
    paths = [path for path in (*(path for _, path in exports), request.video, request.plot) if path]
    with open_for_tracking(
        request.source,
        request.spec,
        start=request.start,
        end=request.end,
        fps=request.fps,
        channel=request.channel,
        slice=request.slice,
        **options,
    ) as source:
        if request.show:
            from tracker.app.display import check_display

            check_display()
        marks = gather_marks(boxes, planned, source, request)
        if not request.show:
            check_first_box(marks, source, request)
        pipeline = Pipeline(
            source, request.spec, marks=marks, outputs=_open_outputs(request, exports, source), **options
        )
        status = run_to_end(pipeline, paths, show=request.show)
    if not (status or request.show):
        check_all_reached(marks, pipeline, request)
    return status


def run_to_end(pipeline: Pipeline, paths: Sequence[Path], *, show: bool = False) -> int:
    """Run and close a pipeline, report on it and on the `paths` that it wrote, and return the exit status."""
    names = ", ".join("standard output" if path == STANDARD_OUTPUT else str(path) for path in paths)

    def had_box() -> bool:
        """Whether the run has come to a box. Until then its tracks replace no earlier file."""
        return len(pipeline.marks) > len(pipeline.unreached)

    def kept() -> str:
        frames = counted(pipeline.frames_done, "frame")
        return f"after {frames}" + (f", all saved in {names}" if names and had_box() else "")

    try:
        with stopping_on_signals(pipeline.stop) as signals, pipeline:
            if show:
                from tracker.app.live import run_live

                run_live(pipeline)
                summary = f"Showed {counted(pipeline.frames_done, 'frame')}."
            else:
                summary = _track_all(
                    pipeline, with_bar=not (STANDARD_OUTPUT in paths and sys.stdout.isatty())
                )
    except PipeClosedError:
        if len(paths) > 1:
            say(f"Standard output was closed, so the run stopped {kept()}.")
        return _PIPE_CLOSED_STATUS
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


def _users_code(spec: str) -> dict[str, Any]:
    """The functions among the tracker's options, which are written as `module:name`, loaded."""
    options = parse_spec(spec)[1]
    return {
        key: load_reference(value, Path.cwd())
        for key, value in options.items()
        if key in ("features", "kernel") and is_reference(value)
    }


def _open_outputs(request: Request, exports: list[tuple[str, Path]], source: Source) -> list[Output]:
    boxes_file = [parse_input(request.boxes_file)[1]] if request.boxes_file else []
    paths = OutputPaths([*source.files, *boxes_file])
    outputs = [open_output(format, path, paths, source) for format, path in exports]
    if request.video:
        video = paths.reserve(request.video)
        outputs.append(VideoOutput(video, source, Overlay().draw, wait_for_box=not request.show))
    if request.plot:
        outputs.append(PlotOutput(paths.reserve(request.plot), f"{source.name} ({request.spec})"))
    return outputs
