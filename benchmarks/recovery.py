"""How well trackers notice that the target is gone, and find it again."""

import sys
import time
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from pathlib import Path

import click
import numpy as np

from benchmarks.trials import LEAD_FRAMES, Trial, plan_trials
from tracker.base.box import Box
from tracker.base.errors import SourceError, TrackerError
from tracker.bench.datasets.load import Dataset, Failure, load_dataset
from tracker.bench.datasets.sequence import Sequence
from tracker.bench.report.scores import RIGHT_OVERLAP
from tracker.bench.report.tables import as_columns, printable
from tracker.bench.run.contenders import Contender
from tracker.bench.run.evaluation import Progress, no_progress, record_failure, trace_run
from tracker.bench.run.protocols import plan_runs
from tracker.bench.run.trace import Trace, follow
from tracker.bench.run.workers import one_thread, run_calls
from tracker.cli import messages
from tracker.engine.spec import DEFAULT_PRESET
from tracker.results.table import overlaps

_TIMINGS = 3
# Processor time is blind to other programs, but Windows counts it in steps of 16 ms.
_CLOCK = time.perf_counter if sys.platform == "win32" else time.thread_time


@dataclass(eq=False)
class Attempt:
    """One tracker's run through one trial. Its times are each frame's least over `timings` runs."""

    trial: Trial
    trace: Trace
    timings: int = 1

    @property
    def on_target(self) -> np.ndarray:
        """For each frame, whether the target is found with an overlap above 0.5."""
        return self.trace.found & (overlaps(self.trace.boxes, self.trial.truth) > RIGHT_OVERLAP)

    @property
    def held_before(self) -> bool:
        """Whether the tracker was on target just before the event."""
        return bool(self.on_target[LEAD_FRAMES - 1])

    @property
    def back(self) -> bool:
        """Whether it was on target in any of the frames allowed for coming back."""
        return bool(self.on_target[self.trial.hidden.stop :].any())

    @property
    def flagged(self) -> int:
        """How many hidden frames it reported as not found."""
        return int((~self.trace.found[self.trial.hidden]).sum())

    @property
    def lost_cost(self) -> float:
        """The slowest frame that began or ended lost, over the median frame before the event; 0 if none."""
        found, seconds = self.trace.found, self.trace.seconds[1:]
        lost = ~found[1:] | ~found[:-1]
        normal = seconds[: LEAD_FRAMES - 1][~lost[: LEAD_FRAMES - 1]]
        return float(seconds[lost].max() / np.median(normal)) if lost.any() and normal.any() else 0.0


@dataclass
class RecoveryScores:
    """One tracker's trials, and for each untouched sequence its frames on target: (not found, all)."""

    attempts: list[Attempt] = field(default_factory=list)
    false_alarms: dict[str, tuple[int, int]] = field(default_factory=dict)

    def shares(self, sequence: str | None = None) -> dict[str, tuple[int, int]]:
        """Each figure as (count, out of), for one sequence or for all."""
        attempts = [a for a in self.attempts if sequence in (None, a.trial.sequence.name)]
        alarms = [counts for name, counts in self.false_alarms.items() if sequence in (None, name)]
        shares = {
            "Not found while hidden": (
                sum(a.flagged for a in attempts),
                sum(len(a.trial.hidden) for a in attempts),
            )
        }
        for kind, title in (("hide", "Back after hiding"), ("jump", "Back after a jump")):
            backs = [a.back for a in attempts if a.trial.kind == kind]
            shares[title] = sum(backs), len(backs)
        shares["Not found on target"] = sum(lost for lost, _ in alarms), sum(total for _, total in alarms)
        shares["On target before the event"] = sum(a.held_before for a in attempts), len(attempts)
        return shares


def measure_recovery(
    dataset: Dataset, specs: list[str], *, jobs: int = 1, progress: Progress = no_progress
) -> tuple[dict[str, RecoveryScores], list[Failure]]:
    """Put each tracker through the same trials, and through one untouched pass of each sequence."""
    contenders = [Contender(spec) for spec in dict.fromkeys(specs)]
    for contender in contenders:
        contender.create()
    failures = list(dataset.failures)
    calls: dict[int, partial[Trace]] = {}
    tasks: list[tuple[Contender, Sequence, Trial | None, int]] = []
    for sequence in dataset.sequences:
        try:
            trials = plan_trials(sequence)
        except SourceError as error:
            failures.append(Failure(sequence.name, str(error)))
            continue
        (run,) = plan_runs(sequence, "ope")
        for trial, contender in product([None, *trials], contenders):
            call = (
                partial(_trace_trial, contender, trial)
                if trial
                else partial(trace_run, contender, sequence, run)
            )
            calls[len(tasks)] = call
            tasks.append((contender, sequence, trial, len(trial or run.frames)))

    results = {contender.spec: RecoveryScores() for contender in contenders}
    with progress(sum(task[-1] for task in tasks)) as advance:
        for index, outcome in run_calls(calls, jobs=jobs):
            contender, sequence, trial, frames = tasks[index]
            if isinstance(outcome, TrackerError):
                record_failure(failures, sequence, contender, outcome)
            elif trial:
                results[contender.spec].attempts.append(Attempt(trial, outcome))
            else:
                on_target = overlaps(outcome.boxes, sequence.boxes[-frames:]) > RIGHT_OVERLAP
                counts = int((on_target & ~outcome.found).sum()), int(on_target.sum())
                results[contender.spec].false_alarms[sequence.name] = counts
            advance(frames)
    for contender in contenders:
        _confirm_worst_cost(contender, results[contender.spec].attempts)
    return results, failures


def _trace_trial(contender: Contender, trial: Trial) -> Trace:
    return follow(contender, trial.frames(), lambda *size: Box(*trial.truth[0].tolist()), _CLOCK)


def _confirm_worst_cost(contender: Contender, attempts: list[Attempt]) -> None:
    """A maximum over thousands of frames measures the machine's noise, so the worst is timed again."""
    with one_thread():
        while attempts and (worst := max(attempts, key=lambda a: a.lost_cost)).timings < _TIMINGS:
            again = _trace_trial(contender, worst.trial)
            np.minimum(worst.trace.seconds, again.seconds, out=worst.trace.seconds)
            worst.timings += 1


def recovery_table(results: dict[str, RecoveryScores], sequence: str | None = None) -> list[list[str]]:
    """A header, then a row for each tracker."""
    rows = [["Tracker", *RecoveryScores().shares(), "Worst lost frame"]]
    for spec, recovery in results.items():
        shares = [
            f"{count / total:.1%} of {total}" if total else "-"
            for count, total in recovery.shares(sequence).values()
        ]
        cost = max(
            (a.lost_cost for a in recovery.attempts if sequence in (None, a.trial.sequence.name)), default=0
        )
        rows.append([spec, *shares, f"{cost:.1f}x" if cost else "-"])
    return rows


@click.command()
@click.argument("dataset", type=Path)
@click.option("--tracker", "specs", multiple=True, default=[DEFAULT_PRESET], help="As in `bench`.")
@click.option("--jobs", default=1, help="Processes to run in.")
@click.option("--each", is_flag=True, help="Add a table for each sequence.")
def main(dataset: Path, specs: tuple[str, ...], jobs: int, each: bool) -> None:
    """Hide the target or make it jump, and measure who notices and who comes back."""
    data = load_dataset(dataset)
    results, failures = measure_recovery(data, list(specs), jobs=jobs, progress=messages.progress)
    for sequence in data.sequences if each else ():
        click.echo(f"{printable(sequence.name)}\n{as_columns(recovery_table(results, sequence.name))}\n")
    click.echo(as_columns(recovery_table(results)))
    if failures:
        raise click.ClickException(printable("; ".join(map(str, failures))))


if __name__ == "__main__":
    main()
