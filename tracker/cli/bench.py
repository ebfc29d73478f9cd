"""The commands that measure trackers. Each imports what it needs when it runs, to keep `--help` quick."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from tracker.base.errors import TrackerError
from tracker.bench import PROTOCOLS
from tracker.cli.flags import Command, jobs_flag, scheduler_flag
from tracker.cli.messages import counted, progress, say
from tracker.engine.spec import DEFAULT_PRESET, PRESET_NAMES

if TYPE_CHECKING:
    from tracker.bench.datasets.load import Failure
    from tracker.bench.run.evaluation import Evaluation

_PATH = click.Path(path_type=Path)
_dataset = click.argument("dataset", type=_PATH)
_trackers = click.option(
    "--tracker",
    "specs",
    metavar="[LABEL=]T",
    multiple=True,
    default=[DEFAULT_PRESET],
    show_default=True,
    help=f"A preset ({', '.join(PRESET_NAMES)}), perhaps as NAME:option=value,...; a peer (opencv-kcf, "
    "opencv-csrt, opencv-mosse, dlib, opencv-nano, nanotrack-v3); or your own package.module:Class. "
    "Repeat to compare.",
)
_out = click.option(
    "--out", metavar="DIR", type=_PATH, required=True, help="The folder for the results and the report."
)
_protocol = click.option(
    "--protocol",
    type=click.Choice(PROTOCOLS, case_sensitive=False),
    default="ope",
    show_default=True,
    help="One pass, 20 start frames, 12 first boxes, from both ends and the middle, both ways between "
    "true boxes 60 frames apart, a project with one mark, or that with its doubts answered.",
)
_sequences = click.option(
    "--sequences",
    metavar="NAME,...",
    callback=lambda context, parameter, text: tuple(filter(None, map(str.strip, (text or "").split(",")))),
    help="Only these sequences, or the lists OTB-2013, TB-50 or OTB-100.",
)


@click.command(cls=Command)
@_dataset
@_trackers
@_out
@_protocol
@_sequences
@jobs_flag
@scheduler_flag
def bench(
    dataset: Path,
    specs: tuple[str, ...],
    out: Path,
    protocol: str,
    sequences: tuple[str, ...],
    jobs: int,
    scheduler: str | None,
) -> None:
    """Run trackers over a data set, and report accuracy and speed.

    DATASET is in the layout of OTB, UAV123, DTB70, TLP, TC128, LaSOT, GOT-10k or VOT, or is one sequence
    of it, or a video with a ground-truth file beside it. Run the same command again to resume.
    """
    from tracker.bench.datasets.load import load_dataset
    from tracker.bench.report.boxfiles import write_box_files
    from tracker.bench.run.evaluation import evaluate

    data = load_dataset(dataset, sequences)
    evaluation = evaluate(
        data, specs, protocol, out / "runs", jobs=jobs, scheduler=scheduler, progress=progress
    )
    _stop_if_empty(evaluation, out)
    write_box_files(evaluation, out)
    _report(evaluation, out, jobs)


@click.command(cls=Command)
@_dataset
@click.argument("results", type=_PATH, nargs=-1, required=True)
@_out
@_protocol
@_sequences
def score(
    dataset: Path, results: tuple[Path, ...], out: Path, protocol: str, sequences: tuple[str, ...]
) -> None:
    """Score box files that any tracker wrote.

    Each of RESULTS is a folder with a SEQUENCE.txt for each sequence, or a folder of such folders.
    """
    from tracker.bench.datasets.load import load_dataset
    from tracker.bench.report.boxfiles import read_box_files

    evaluation = read_box_files(load_dataset(dataset, sequences), list(results), protocol)
    _stop_if_empty(evaluation, out)
    _report(evaluation, out, jobs=1)


def _stop_if_empty(evaluation: Evaluation, out: Path) -> None:
    """If nothing finished, stop before an empty report can take the place of earlier files."""
    if not any(evaluation.traces.values()) and out.is_dir() and {*out.iterdir()} - {out / "runs"}:
        _fail_on(evaluation.failures)


def _report(evaluation: Evaluation, out: Path, jobs: int) -> None:
    from tracker.bench.report.tables import as_text
    from tracker.bench.report.write import write_report

    summary = write_report(evaluation, out, jobs=jobs)
    click.echo(as_text(summary))
    say(f"The report is in {out / 'report.html'}")
    _fail_on(evaluation.failures)


def _fail_on(failures: list[Failure]) -> None:
    from tracker.bench.report.tables import printable

    for failure in failures:
        say(printable(f"Failed: {failure}"))
    if failures:
        names = {failure.sequence for failure in failures}
        raise TrackerError(f"{counted(len(names), 'sequence')} could not be scored in full")


COMMANDS = [bench, score]
