"""Writing everything that a benchmark leaves for its reader."""

import json
import logging
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from tracker.base.errors import TrackerError
from tracker.base.files import remove, write_bytes, write_text
from tracker.bench.report.losses import picture_losses
from tracker.bench.report.page import render_page
from tracker.bench.report.plots import KINDS, PLOTS, draw
from tracker.bench.report.summary import Summary, summarize
from tracker.bench.report.tables import as_latex, as_markdown
from tracker.bench.run.evaluation import Evaluation
from tracker.bench.run.protocols import plan_runs
from tracker.bench.run.trace import make_folder
from tracker.bench.run.workers import run_calls

log = logging.getLogger(__name__)


def write_report(evaluation: Evaluation, folder: Path, *, jobs: int = 1) -> Summary:
    """Write summary.json, results.md, results.tex, the plots and report.html."""
    summary = summarize(evaluation)
    make_folder(folder)
    write_text(folder / "summary.json", json.dumps(summary, indent=1, allow_nan=False) + "\n")
    write_text(folder / "results.md", as_markdown(summary))
    write_text(folder / "results.tex", as_latex(summary))

    calls: dict[tuple[str, str], Callable[[], Any]] = {}
    for plot in PLOTS:
        if any(plot != "speed" or scores["fps"] for scores in summary["trackers"].values()):
            calls["plot", plot] = partial(draw, summary, plot)
    for sequence in evaluation.dataset.sequences:
        boxes = {
            name: done[sequence.name][0].boxes
            for name, done in evaluation.traces.items()
            if sequence.name in done
        }
        frames = plan_runs(sequence, evaluation.protocol)[0].frames
        calls["losses", sequence.name] = partial(picture_losses, sequence, frames, boxes)

    pictures: dict[str, dict[str, Any]] = {"plot": {}, "losses": {}}
    for (kind, name), outcome in run_calls(calls, jobs=jobs):
        if isinstance(outcome, TrackerError):
            log.warning("The report has no picture for %r: %s", name, outcome)
        else:
            pictures[kind][name] = outcome
    drawn = pictures["plot"]
    for plot, kind in product(PLOTS, KINDS):
        if plot in drawn:
            write_bytes(folder / f"{plot}.{kind}", drawn[plot][kind])
        else:
            remove(folder / f"{plot}.{kind}")
    plots = {plot: drawn[plot]["png"] for plot in PLOTS if plot in drawn}
    write_text(folder / "report.html", render_page(evaluation, summary, plots, pictures["losses"]))
    return summary
