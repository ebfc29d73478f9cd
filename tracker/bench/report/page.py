"""The report as one HTML page that loads nothing and runs no script."""

import math
from base64 import b64encode
from html import escape
from importlib.resources import files

import numpy as np

from tracker.bench.datasets.load import Failure
from tracker.bench.datasets.sequence import Sequence
from tracker.bench.report import tables
from tracker.bench.report.losses import LOST_FRAMES, LOST_OVERLAP, LossPicture, overlap_over_time
from tracker.bench.report.plots import PLOTS, colors
from tracker.bench.report.summary import Summary
from tracker.bench.run.evaluation import Evaluation
from tracker.bench.run.protocols import plan_runs

_MOST_POINTS = 600
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_TIMELINE_CAPTION = (
    f"The first run of each sequence. A thumbnail shows where the overlap fell under {LOST_OVERLAP} "
    f"for {LOST_FRAMES} frames or more: the true box is green, and the tracker's is red."
)


def render_page(
    evaluation: Evaluation, summary: Summary, plots: dict[str, bytes], losses: dict[str, list[LossPicture]]
) -> str:
    """The tables, the plots, and each sequence's overlap over time with its losses."""
    title = escape(tables.headline(summary))
    versions = ", ".join(f"{name} {version}" for name, version in summary["versions"].items())
    ran = [s for s in evaluation.dataset.sequences if s.name in summary["dataset"]["sequences"]]
    parts = [
        '<!doctype html><html lang="en"><head><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        f"<title>{title}</title><style>{files('tracker.bench.report').joinpath('page.css').read_text('utf-8')}</style></head>",
        f"<body><h1>{title}</h1><p>{escape(tables.machine(summary))}</p>",
        *(f'<p class="note">{escape(note)}</p>' for note in summary["notes"]),
        *(
            f'<p class="failure">Failed: {escape(str(Failure(**failure)))}</p>'
            for failure in summary["failures"]
        ),
        _table("Overall", tables.results_table(summary)),
        '<div class="plots">',
        *(_image(png, "png", PLOTS[name]) for name, png in plots.items()),
        "</div>",
        _table("Is the difference real?", tables.differences_table(summary)),
        _table("AUC by list", tables.breakdown_table(summary, "lists", "List")),
        _table("AUC by attribute", tables.breakdown_table(summary, "attributes", "Attribute")),
        _table("AUC by sequence", tables.breakdown_table(summary, "per_sequence", "Sequence")),
        f"<h2>Overlap over time</h2><p>{_TIMELINE_CAPTION}</p>",
        *(_section(evaluation, summary, sequence, losses.get(sequence.name, [])) for sequence in ran),
        f"<p>{escape(summary['system'])}; {escape(versions)}</p></body></html>\n",
    ]
    return "\n".join(parts)


def _table(title: str, rows: tables.Rows) -> str:
    if len(rows) < 2:
        return ""
    lines = [
        "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row) + "</tr>"
        for index, row in enumerate(rows)
        for tag in ["td" if index else "th"]
    ]
    return f'<h2>{title}</h2><div class="table"><table>{"".join(lines)}</table></div>'


def _image(content: bytes, kind: str, description: str) -> str:
    return f'<img alt="{escape(description)}" src="data:image/{kind};base64,{b64encode(content).decode()}">'


def _key(color: str, text: str) -> str:
    return f'<span class="key"><i style="background:{color}"></i>{escape(text)}</span>'


def _section(evaluation: Evaluation, summary: Summary, sequence: Sequence, losses: list[LossPicture]) -> str:
    frames, palette = plan_runs(sequence, evaluation.protocol)[0].frames, colors(summary)
    keys, lines = [], []
    for name, scores in summary["trackers"].items():
        if sequence.name in scores["per_sequence"]:
            overlap = overlap_over_time(sequence, frames, evaluation.traces[name][sequence.name][0].boxes)
            keys.append(_key(palette[name], f"{name} {scores['per_sequence'][sequence.name]['auc']:.3f}"))
            lines.append(f'<path stroke="{palette[name]}" d="{_path(overlap)}"/>')
    figures = [
        f"<figure>{_image(loss.thumbnail, 'jpeg', caption)}"
        f"<figcaption>{_key(palette[loss.tracker], caption)}</figcaption></figure>"
        for loss in losses
        for caption in [f"{loss.tracker}, frame {loss.frame}"]
    ]
    attributes, last = " ".join(sequence.facts.attributes if sequence.facts else ()), len(sequence) - 1
    return (
        f"<section><h3>{escape(sequence.name)}<small>{attributes}</small></h3><p>{''.join(keys)}</p>"
        '<div class="chart"><div class="y"><span>1</span><span>0.5</span><span>0</span></div>'
        f'<svg role="img" aria-label="Overlap over time" viewBox="0 0 {max(last, 1)} 100" '
        'preserveAspectRatio="none">'
        f'<path stroke="#d5dae0" d="M0 50H{last}"/>{"".join(reversed(lines))}</svg>'
        f'<div class="x"><span>frame 0</span><span>{last / 2:.0f}</span><span>{last}</span></div></div>'
        f'<div class="losses">{"".join(figures)}</div></section>'
    )


def _path(overlap: np.ndarray) -> str:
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
