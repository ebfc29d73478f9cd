"""Carrying any run through to its end, and saying how it went and what became of its outputs."""

from collections.abc import Callable, Sequence
from pathlib import Path

from tracker.base.errors import OutputError, TrackerError
from tracker.base.files import PipeClosedError
from tracker.cli.messages import counted, listed, say, warn
from tracker.cli.signals import stopping_on_signals
from tracker.results.measuring.summary import Table, sentences
from tracker.results.outputs import OutputPlan, Outputs

_MOST_TARGETS = 20
_PIPE_CLOSED_STATUS = 141  # what a shell reports for SIGPIPE


def drive(
    plan: OutputPlan, outputs: Outputs, work: Callable[[], Sequence[str]], stop: Callable[[], None]
) -> int:
    """Fill and finish the outputs, and return the exit status.

    Args:
        plan: What the `outputs` were opened from.
        work: Writes the frames, and returns the lines that sum the run up.
        stop: Makes `work` return early. It is called from a signal handler.
    """
    try:
        with stopping_on_signals(stop) as signals, outputs:
            *lines, summary = work()
            outputs.whole |= not signals
    except PipeClosedError:
        if len(plan.paths) > 1:
            say(f"Standard output was closed, so the run stopped {_outcome(plan, outputs)}")
        return _PIPE_CLOSED_STATUS
    except TrackerError as error:
        if outputs.frames and not isinstance(error, OutputError):
            error.add_note(f"Stopped {_outcome(plan, outputs)}")
        elif outputs.frames:
            frames = counted(outputs.frames, "frame")
            error.add_note(f"It is incomplete; the run stopped after {frames}.{_spared(outputs.spared)}")
        raise
    finally:
        for warning in outputs.warnings():
            warn(warning)
    if signals:
        say(f"Interrupted by {signals[0].name}: stopped {_outcome(plan, outputs)}")
        return 128 + signals[0]
    if outputs.frames and not outputs.had_box and outputs.spared:
        summary += " There was no box, so no earlier tracks were replaced."
    elif plan.paths:
        summary += f" Wrote {listed(plan.paths)}."
    for line in (*_measured(outputs.summary()), *outputs.totals(), *lines, summary):
        say(line)
    return 0


def _measured(summary: Table | None) -> list[str]:
    """The measurements of the first few targets, in words."""
    lines = list(sentences(summary)) if summary else []
    rest = [f"The summary: output has {counted(len(lines) - _MOST_TARGETS, 'more target')}."]
    return lines[:_MOST_TARGETS] + rest * (len(lines) > _MOST_TARGETS)


def _outcome(plan: OutputPlan, outputs: Outputs) -> str:
    """How a sentence about a run that stopped early goes on."""
    if not outputs.frames:
        return f"and saved only {listed(plan.projects)}." if plan.projects else "before writing anything."
    saved = [path for path in plan.paths if path not in outputs.spared] if outputs.had_box else []
    where = f", all saved in {listed(saved)}" if saved else ""
    return f"after {counted(outputs.frames, 'frame')}{where}.{_spared(outputs.spared)}"


def _spared(paths: Sequence[Path]) -> str:
    return f" What was there before is unchanged in {listed(paths)}." if paths else ""
