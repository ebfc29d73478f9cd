"""The report as one HTML page that loads nothing and runs no script."""

import math
from base64 import b64encode
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from tracker.bench.datasets.load import Failure
from tracker.bench.datasets.sequence import Sequence
from tracker.bench.report import tables
from tracker.bench.report.losses import LOST_FRAMES, LossPicture, overlap_over_time
from tracker.bench.report.plots import PLOTS, colors
from tracker.bench.report.scores import RIGHT_OVERLAP, WRONG_OVERLAP
from tracker.bench.report.summary import Summary
from tracker.bench.run.evaluation import Evaluation
from tracker.bench.run.protocols import plan_runs

_MOST_POINTS = 600


def render_page(
    evaluation: Evaluation, summary: Summary, plots: dict[str, bytes], losses: dict[str, list[LossPicture]]
) -> str:
    """The tables, the plots, and each sequence's overlap over time with its losses."""
    templates = Environment(
        loader=PackageLoader("tracker.bench.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["base64"] = lambda content: b64encode(content).decode()
    return templates.get_template("page.html").render(
        summary=summary,
        tables=tables,
        failures=[Failure(**failure) for failure in summary["failures"]],
        plots={PLOTS[name]: png for name, png in plots.items()},
        colors=colors(summary),
        timelines={
            sequence: _timeline(evaluation, summary, sequence)
            for sequence in evaluation.dataset.sequences
            if sequence.name in summary["dataset"]["sequences"]
        },
        losses=losses,
        wrong_overlap=WRONG_OVERLAP,
        right_overlap=RIGHT_OVERLAP,
        lost_frames=LOST_FRAMES,
    )


def _timeline(evaluation: Evaluation, summary: Summary, sequence: Sequence) -> list[dict[str, Any]]:
    """A line for each tracker that finished the sequence."""
    frames = plan_runs(sequence, evaluation.protocol)[0].frames
    return [
        {
            "tracker": name,
            "auc": scores["per_sequence"][sequence.name]["auc"],
            "path": _svg_path(overlap_over_time(sequence, frames, traces[sequence.name][0].boxes)),
        }
        for name, scores in summary["trackers"].items()
        if sequence.name in (traces := evaluation.traces[name])
    ]


def _svg_path(overlap: np.ndarray) -> str:
    """A line that breaks at NaN. Where it must thin the points, it keeps the lowest."""
    starts = np.arange(0, len(overlap), -(-len(overlap) // _MOST_POINTS))
    steps, pen = [], "M"
    for frame, value in zip(starts.tolist(), np.fmin.reduceat(overlap, starts).tolist(), strict=True):
        if math.isnan(value):
            pen = "M"
        else:
            steps.append(f"{pen}{frame} {100 - 100 * value:.0f}")
            pen = "L"
    return "".join(steps)
