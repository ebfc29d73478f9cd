"""A figure of each target's trajectory, and of its position and confidence over time."""

import io
import math
import warnings
from array import array
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from tracker.drawing.overlay import Exposure, colour_of
from tracker.errors import OutputError
from tracker.files import write_bytes
from tracker.records import TrackedFrame

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
_MOST_IN_LEGEND = 16


class PlotOutput:
    """Collects the tracks, and draws them when the run ends."""

    def __init__(self, path: Path, title: str) -> None:
        if path.suffix.lower() not in _SUFFIXES:
            raise OutputError(f"cannot write the plot {path}: end its name in one of {', '.join(_SUFFIXES)}")
        self._path = path
        self._title = title
        self._backdrop: np.ndarray | None = None
        self._names: dict[int, str] = {}
        self._rows: dict[int, array[float]] = {}  # frame, time, x, y and confidence, one after another

    def write(self, frame: TrackedFrame) -> None:
        if self._backdrop is None:
            self._backdrop = Exposure()(frame.image)
        for target in frame.targets:
            self._names[target.id] = f"#{target.id} {target.label[:30]}".strip()
            center = target.box.center if target.found else (math.nan, math.nan)
            self._rows.setdefault(target.id, array("d")).extend(
                (frame.index, frame.time, *center, target.confidence)
            )

    def close(self) -> None:
        if self._backdrop is None or (not self._rows and self._path.exists()):  # no box replaces no plot
            return
        data = io.BytesIO()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            self.figure(self._backdrop).savefig(data, format=self._path.suffix[1:].lower(), dpi=130)
        self._backdrop = None
        write_bytes(self._path, data.getvalue())

    def figure(self, backdrop: np.ndarray) -> "Figure":
        """The trajectories over the first frame, beside x, y and confidence against time."""
        from matplotlib.figure import Figure

        figure = Figure(figsize=(12, 5), layout="constrained")
        axes = figure.subplot_mosaic("px;py;pc", width_ratios=(1.15, 1))
        height, width = backdrop.shape[:2]
        axes["p"].imshow(backdrop[..., ::-1], extent=(0, width, height, 0), alpha=0.4)
        axes["p"].set(xlabel="x (px)", ylabel="y (px)", title="Trajectory of the centre, from the dot")
        for id, values in sorted(self._rows.items()):
            rows = np.array(values).reshape(-1, 5)
            # A break where the track was ended and later started again.
            rows = np.insert(rows, np.flatnonzero(np.diff(rows[:, 0]) > 1) + 1, np.nan, axis=0)
            _, time, x, y, confidence = rows.T
            colour = tuple(np.array(colour_of(id)[::-1]) / 255 * 0.72)  # darker, to show on white
            axes["p"].plot(x, y, color=colour, marker="o", markevery=[0], label=self._names[id])
            for key, series in zip("xyc", (x, y, confidence), strict=True):
                axes[key].plot(time, series, color=colour, linewidth=1.3)
            lost = np.isnan(x) & ~np.isnan(time)
            if lost.any():
                axes["c"].fill_between(time, 0, 1.05, where=lost, color=colour, alpha=0.16, step="mid")
        for key, name in zip("xyc", ("x (px)", "y (px)", "confidence"), strict=True):
            axes[key].set_ylabel(name)
            axes[key].grid(alpha=0.25)
            axes[key].spines[["top", "right"]].set_visible(False)
        for key in "xy":
            axes[key].sharex(axes["c"])
            axes[key].tick_params(labelbottom=False)
        axes["y"].invert_yaxis()
        axes["c"].set(xlabel="time (s); shaded while lost", ylim=(0, 1.05))
        if 0 < len(self._rows) <= _MOST_IN_LEGEND:
            for text in figure.legend(loc="outside lower center", ncols=8, frameon=False).get_texts():
                text.set_parse_math(False)
        figure.suptitle(self._title.encode(errors="replace").decode(), parse_math=False)
        return figure
