"""The success, precision and speed plots, as PNG."""

import io
import warnings
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np

from tracker.bench.report.labels import spread_labels
from tracker.bench.report.scores import OVERLAP_THRESHOLDS, PIXEL_THRESHOLDS
from tracker.bench.report.summary import Summary
from tracker.bench.report.tables import printable
from tracker.bench.run.peers import PEER_NAMES
from tracker.engine.spec import PRESET_NAMES

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PLOTS = {"success": "Success", "precision": "Precision", "speed": "Accuracy against speed"}
# The first six are apart for colour-blind readers too.
_COLORS = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"),
    *("#6f4e9c", "#8c564b", "#222222", "#9a9a1e", "#d81b60", "#8d99a6"),
)
# The colour and the marker of each kind of tracker, where each point has its own label.
_KINDS = {"Presets": ("#0072b2", "o"), "Peers": ("#666666", "s"), "Others": ("#d55e00", "D")}
_LINE_STYLES = ("-", "--", ":", "-.")
_LONGEST_LABEL = 40


def colors(summary: Summary) -> dict[str, str]:
    """Each tracker's colour."""
    return dict(zip(summary["trackers"], cycle(_COLORS)))


def draw(summary: Summary, plot: str) -> bytes:
    """One of `PLOTS`."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(5.6, 4.4), dpi=180)
    figure.subplots_adjust(left=0.12, right=0.96, bottom=0.12, top=0.92)
    axes = figure.subplots()
    scope = f"{summary['protocol'].upper()} on {_label(summary['dataset']['name'])}"
    axes.set_title(f"{PLOTS[plot]}, {scope}", loc="left", fontsize=11)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e6e6e6")
    axes.set_axisbelow(True)
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the page's tables show such names in full
        if plot == "speed":
            _draw_speed(axes, summary)
        elif plot == "success":
            _draw_curves(axes, summary, plot, "auc", OVERLAP_THRESHOLDS)
            axes.set(xlabel="Overlap threshold", ylabel="Share of frames above it")
        else:
            _draw_curves(axes, summary, plot, "precision", PIXEL_THRESHOLDS)
            axes.set(xlabel="Centre error threshold (px)", ylabel="Share of frames within it")
        figure.savefig(buffer, format="png")
    return buffer.getvalue()


def _label(name: str) -> str:
    name = printable(name if len(name) <= _LONGEST_LABEL else name[: _LONGEST_LABEL - 1] + "…")
    return name.replace("$", r"\$")


def _draw_curves(axes: "Axes", summary: Summary, curve: str, score: str, thresholds: np.ndarray) -> None:
    palette = colors(summary)
    styles = {name: _LINE_STYLES[i // len(_COLORS) % len(_LINE_STYLES)] for i, name in enumerate(palette)}
    for name, scores in sorted(summary["trackers"].items(), key=lambda item: -item[1][score]):
        label = f"{scores[score]:.3f}  {_label(name)}"
        axes.plot(thresholds, scores["curves"][curve], styles[name], color=palette[name], label=label)
    axes.set(xlim=(0, thresholds[-1]), ylim=(0, 1.01))
    axes.legend(title="AUC" if score == "auc" else "At 20 px", alignment="left", fontsize=8, title_fontsize=8)


def _kind(spec: str) -> str:
    name = spec.partition(":")[0]
    return "Presets" if name in PRESET_NAMES else "Peers" if name in PEER_NAMES else "Others"


def _draw_speed(axes: "Axes", summary: Summary) -> None:
    timed = {name: scores for name, scores in summary["trackers"].items() if scores["fps"]}
    labels, markers = [], {}
    for name, scores in timed.items():
        fps, auc, (color, marker) = scores["fps"], scores["auc"], _KINDS[_kind(name)]
        axes.vlines(fps, *(scores["intervals"]["auc"] or (auc, auc)), color=color, alpha=0.2, linewidth=1)
        (markers[_kind(name)],) = axes.plot(
            fps, auc, marker, color=color, markeredgecolor="white", markersize=7
        )
        labels.append(
            axes.annotate(
                _label(name), (fps, auc), (0, 0), textcoords="offset points", fontsize=9, color=color
            )
        )
    speeds = [scores["fps"] for scores in timed.values()]
    axes.set(xscale="log", xlim=(min(speeds) / 3.2, max(speeds) * 4))
    axes.set(xlabel="Frames per second", ylabel="AUC, with its 95% interval")
    axes.xaxis.set_major_formatter("{x:,g}")
    axes.xaxis.set_minor_formatter("")
    if len(markers) > 1:
        axes.legend(markers.values(), markers, fontsize=8)
    spread_labels(axes, labels)
