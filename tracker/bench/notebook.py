"""The public `benchmark`: the command's measurements as a table, for a notebook or a script."""

import logging
import os
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from tracker.base.errors import InputError, TrackerError
from tracker.base.limits import MAX_JOBS
from tracker.bench import PROTOCOLS
from tracker.bench.datasets.load import load_dataset
from tracker.bench.report.boxfiles import write_box_files
from tracker.bench.report.summary import DOUBT_SHARES, EFFORT, FLAG_ERRORS, SCORES, Summary, summarize
from tracker.bench.report.write import write_report
from tracker.bench.run.contenders import Given
from tracker.bench.run.evaluation import evaluate
from tracker.bench.run.trace import make_folder
from tracker.engine.spec import DEFAULT_PRESET

_log = logging.getLogger(__name__)


def benchmark(
    dataset: str | os.PathLike[str],
    trackers: Any = DEFAULT_PRESET,
    *,
    protocol: str = "ope",
    sequences: str | Iterable[str] = (),
    per_sequence: bool = False,
    jobs: int = 1,
    out: str | os.PathLike[str] | None = None,
) -> dict[str, np.ndarray]:
    """Score trackers on a data set, as the `bench` command does.

    Args:
        dataset: A folder of sequences, one sequence, or a video with its ground truth beside it.
        trackers: One tracker, a list of them, or a dict from labels to them. Each is a name as for
            `--tracker`, a class or function that makes a tracker, or a tracker, which is copied for each run.
        protocol, sequences, jobs: As the command's flags.
        per_sequence: Give a row for each tracker on each sequence, and not one for each tracker.
        out: A folder for the command's report and box files.

    Returns:
        A dict of NumPy columns, for pandas or polars, with the trackers in the order given.

    Raises:
        TrackerError: An argument is bad, or a tracker finished no sequence. Other failures are logged.
    """
    if protocol not in PROTOCOLS:
        raise InputError(f"there is no protocol {protocol!r}: choose from {', '.join(PROTOCOLS)}")
    if type(jobs) is not int or not (jobs == -1 or 1 <= jobs <= MAX_JOBS):
        raise InputError(f"jobs must be a whole number up to {MAX_JOBS}, or -1 for one a core, not {jobs!r}")
    if not isinstance(dataset, str | os.PathLike):
        raise InputError(f"dataset must be a path, not {type(dataset).__name__}")
    labelled = _labelled(trackers)
    data = load_dataset(
        Path(dataset), tuple(sequences.split(",") if isinstance(sequences, str) else sequences)
    )
    if out is not None:
        make_folder(Path(out))
    # Nothing is resumed, since a class in a notebook can change without any file changing.
    with tempfile.TemporaryDirectory() as store:
        contenders = [Given(label, subject=subject) for label, subject in labelled.items()]
        evaluation = evaluate(data, contenders, protocol, Path(store), jobs=jobs)
    for label, finished in evaluation.traces.items():
        if not finished:
            cause = next(failure for failure in evaluation.failures if failure.tracker in (label, None))
            raise TrackerError(f"{label} finished no sequence: {cause}")
    for failure in evaluation.failures:
        _log.warning("Failed: %s", failure)
    if out is None:
        return _columns(summarize(evaluation), labelled, per_sequence)
    write_box_files(evaluation, Path(out))
    return _columns(write_report(evaluation, Path(out), jobs=jobs), labelled, per_sequence)


def _labelled(trackers: Any) -> dict[str, Any]:
    if isinstance(trackers, Mapping):
        pairs = [(str(label), subject) for label, subject in trackers.items()]
    else:
        several = isinstance(trackers, Iterable) and not isinstance(trackers, str)
        pairs = [
            (one if isinstance(one, str) else getattr(one, "__name__", type(one).__name__), one)
            for one in (trackers if several else [trackers])
        ]
    if not pairs:
        raise InputError("there are no trackers to run")
    labelled: dict[str, Any] = {}
    for name, subject in pairs:
        label, count = name, 1
        while label in labelled:
            label = f"{name} {(count := count + 1)}"
        labelled[label] = subject
    return labelled


def _columns(summary: Summary, labels: Iterable[str], per_sequence: bool) -> dict[str, np.ndarray]:
    rows = [{"tracker": label} | summary["trackers"][label] for label in labels]
    if per_sequence:
        rows = [
            {"tracker": row["tracker"], "sequence": name} | entry
            for row in rows
            for name, entry in row["per_sequence"].items()
        ]
    names = ["tracker", *(("sequence", "frames") if per_sequence else ("sequences",))]
    scores = [name for name in (*SCORES, *FLAG_ERRORS, *DOUBT_SHARES, *EFFORT, "fps") if name in rows[0]]
    return {
        name: np.array([row[name] for row in rows], float if name in scores else None)
        for name in names + scores
    }
