"""Running trackers over a data set, and picking up where an earlier run stopped."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import astuple, dataclass, field
from functools import partial
from pathlib import Path

from tracker.base.errors import InputError, SourceError, TrackerError
from tracker.bench.datasets.load import Dataset, Failure
from tracker.bench.datasets.sequence import Sequence
from tracker.bench.run.contenders import Contender, labelled
from tracker.bench.run.fingerprint import check_loaded_code, code_digest, digest, environment, files_digest
from tracker.bench.run.keyframes import solve_between
from tracker.bench.run.protocols import Run, plan_runs
from tracker.bench.run.trace import Trace, follow, load_trace, make_folder, save_trace
from tracker.bench.run.workers import run_calls

# Given the number of frames to come, opens a function to call with each number of frames done.
Progress = Callable[[int], AbstractContextManager[Callable[[int], object]]]


def no_progress(total: int) -> AbstractContextManager[Callable[[int], object]]:
    """The `Progress` that shows nothing."""
    return nullcontext(lambda frames: None)


@dataclass
class Evaluation:
    """Everything that is scored.

    Attributes:
        traces: By tracker and then by sequence, one for each of the protocol's runs.
        code: A digest of each tracker's source, where the trackers were run here.
        reused: How many runs came from an earlier call.
        settings: How the trackers were run, if they were run here.
        has_found_flags: False for box files, which do not say when a tracker knew that it was lost.
    """

    dataset: Dataset
    protocol: str
    traces: dict[str, dict[str, list[Trace]]]
    failures: list[Failure]
    code: dict[str, str] = field(default_factory=dict)
    reused: int = 0
    settings: dict[str, object] = field(default_factory=dict)
    has_found_flags: bool = True


def evaluate(
    dataset: Dataset,
    trackers: Iterable[str | Contender],
    protocol: str,
    store: Path,
    *,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> Evaluation:
    """Run whatever the folder `store` does not hold yet, and keep each run there as it ends."""
    contenders = [labelled(one) if isinstance(one, str) else one for one in dict.fromkeys(trackers)]
    if len({contender.spec for contender in contenders}) < len(contenders):
        raise InputError("two trackers have the same label: change one")
    for contender in contenders:
        contender.create()
    make_folder(store)
    code = {contender.spec: code_digest(contender) for contender in contenders}
    evaluation = Evaluation(dataset, protocol, {spec: {} for spec in code}, list(dataset.failures), code)
    evaluation.settings = {"color_order": "BGR", "threads": 1, "jobs": jobs, "dask": bool(scheduler)}
    machine = environment(), bool(scheduler)

    keys: dict[tuple[str, str], list[str]] = {}
    tasks: dict[str, tuple[Contender, Sequence, Run]] = {}
    # Longest first, so that workers finish together. Trackers take turns, so that they share any noise.
    for sequence in sorted(dataset.sequences, key=len, reverse=True):
        try:
            data = files_digest(sequence.files)
        except OSError as error:
            evaluation.failures.append(
                Failure(sequence.name, f"cannot read {error.filename}: {error.strerror}")
            )
            continue
        for run in plan_runs(sequence, protocol):
            truth = sequence.boxes.tolist() if run.reviewed else None
            for contender in contenders:
                spec, recipe = contender.spec, str(getattr(contender, "subject", ""))
                key = digest(spec, recipe, code[spec], machine, sequence.name, data, *astuple(run)[1:], truth)
                keys.setdefault((spec, sequence.name), []).append(key)
                tasks[key] = contender, sequence, run

    done = {key: trace for key in tasks if (trace := load_trace(store / f"{key}.npz"))}
    evaluation.reused = len(done)
    call = partial(_trace_remotely, code) if scheduler else trace_run
    calls = {key: partial(call, *task) for key, task in tasks.items() if key not in done}
    with progress(sum(len(tasks[key][2].frames) for key in calls)) as advance:
        for key, outcome in run_calls(calls, jobs=jobs, scheduler=scheduler):
            contender, sequence, run = tasks[key]
            if isinstance(outcome, TrackerError):
                record_failure(evaluation.failures, sequence, contender, outcome)
            else:
                save_trace(store / f"{key}.npz", outcome)
                done[key] = outcome
            advance(len(run.frames))

    for (spec, name), run_keys in keys.items():
        if all(key in done for key in run_keys):
            evaluation.traces[spec][name] = [done[key] for key in run_keys]
    return evaluation


def trace_run(contender: Contender, sequence: Sequence, run: Run) -> Trace:
    """Make one run. The tracker sees the frames and the run's boxes, and nothing else."""
    if run.keys:
        return solve_between(contender, sequence, run)
    return follow(contender, sequence.frames(run.frames), run.first_box)


def _trace_remotely(code: dict[str, str], contender: Contender, sequence: Sequence, run: Run) -> Trace:
    check_loaded_code(contender, code[contender.spec])
    return trace_run(contender, sequence, run)


def record_failure(
    failures: list[Failure], sequence: Sequence, contender: Contender, error: TrackerError
) -> None:
    """Record one error for a sequence and tracker, or for the sequence alone if its frames are at fault."""
    failure = Failure(sequence.name, str(error), None if isinstance(error, SourceError) else contender.spec)
    if not any((old.sequence, old.tracker) == (failure.sequence, failure.tracker) for old in failures):
        failures.append(failure)
