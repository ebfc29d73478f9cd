"""The success, precision and speed plots."""

import io
import warnings
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np

from tracker.bench.report.scores import OVERLAP_THRESHOLDS, PIXEL_THRESHOLDS
from tracker.bench.report.summary import Summary
from tracker.bench.report.tables import printable
from tracker.bench.run.peers import PEER_NAMES
from tracker.engine.spec import PRESET_NAMES

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.text import Annotation
    from matplotlib.transforms import Bbox

PLOTS = {"success": "Success", "precision": "Precision", "speed": "Accuracy against speed"}
KINDS = "png", "pdf"
# The first six are apart for colour-blind readers too.
_COLORS = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"),
    *("#6f4e9c", "#8c564b", "#222222", "#9a9a1e", "#d81b60", "#8d99a6"),
)
# The colour and the marker of each kind of tracker, where each point has its own label.
_TRACKER_KINDS = {"Presets": ("#0072b2", "o"), "Peers": ("#666666", "s"), "Others": ("#d55e00", "D")}
_LINE_STYLES = ("-", "--", ":", "-.")
_LONGEST_LABEL = 40
# A label's offset from its point, in points, and its alignment there. The earlier places are preferred.
_PLACES = (
    ((6, 0), "left", "center"),
    ((-6, 0), "right", "center"),
    ((0, 6), "center", "bottom"),
    ((0, -6), "center", "top"),
    ((4, 4), "left", "bottom"),
    ((4, -4), "left", "top"),
    ((-4, 4), "right", "bottom"),
    ((-4, -4), "right", "top"),
)
_CLEARANCE = 9  # points between a label and any marker but its own, so that it is plain whose label it is
_PASSES = 3  # an early label can then make way for a later one


def colors(summary: Summary) -> dict[str, str]:
    """Each tracker's colour."""
    return dict(zip(summary["trackers"], cycle(_COLORS)))


def draw(summary: Summary, plot: str) -> dict[str, bytes]:
    """One of `PLOTS`, in each of the `KINDS` of file."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure = Figure(figsize=(5.6, 4.4), dpi=180)
    figure.subplots_adjust(left=0.12, right=0.96, bottom=0.12, top=0.92)
    axes = figure.subplots()
    scope = f"{summary['protocol'].upper()} on {_label(summary['dataset']['name'])}"
    axes.set_title(f"{PLOTS[plot]}, {scope}", loc="left", fontsize=11)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e6e6e6")
    axes.set_axisbelow(True)
    buffers = {kind: io.BytesIO() for kind in KINDS}
    # Publishers refuse the Type 3 fonts that are the default.
    with warnings.catch_warnings(), rc_context({"pdf.fonttype": 42}):
        warnings.filterwarnings("ignore", "Glyph")  # the page's tables show such names in full
        if plot == "speed":
            _draw_speed(axes, summary)
        elif plot == "success":
            _draw_curves(axes, summary, plot, "auc", OVERLAP_THRESHOLDS)
            axes.set(xlabel="Overlap threshold", ylabel="Share of frames above it")
        else:
            _draw_curves(axes, summary, plot, "precision", PIXEL_THRESHOLDS)
            axes.set(xlabel="Centre error threshold (px)", ylabel="Share of frames within it")
        figure.savefig(buffers["png"], format="png")
        figure.savefig(buffers["pdf"], format="pdf", metadata={"CreationDate": None})
    return {kind: buffer.getvalue() for kind, buffer in buffers.items()}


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
        fps, auc, (color, marker) = scores["fps"], scores["auc"], _TRACKER_KINDS[_kind(name)]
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


def spread_labels(axes: "Axes", labels: list["Annotation"]) -> None:
    """Put each label on the side of its point where it covers least of the others and of their markers."""
    from matplotlib.transforms import Bbox

    axes.figure.draw_without_rendering()  # type: ignore[union-attr]
    reach = _CLEARANCE * axes.figure.dpi / 72
    markers = {label: Bbox([axes.transData.transform(label.xy)] * 2).padded(reach) for label in labels}
    fixed = [legend.get_window_extent()] if (legend := axes.get_legend()) else []
    placed: dict[Annotation, Bbox] = {}
    for label in labels * _PASSES:
        taken = [box for other, box in (*markers.items(), *placed.items()) if other is not label] + fixed
        boxes = [_move(label, *place) for place in _PLACES]
        costs = [
            sum(_shared_area(box, other) for other in taken)
            + round(box.width * box.height - _shared_area(box, axes.bbox))
            for box in boxes
        ]
        placed[label] = _move(label, *_PLACES[costs.index(min(costs))])


def _move(label: "Annotation", offset: tuple[int, int], across: str, down: str) -> "Bbox":
    label.set(position=offset, horizontalalignment=across, verticalalignment=down)
    return label.get_window_extent()


def _shared_area(one: "Bbox", other: "Bbox") -> float:
    shared = one.intersection(one, other)
    return shared.width * shared.height if shared else 0.0
