"""Tables of measurements: `motion`, with a row for each frame, and `summary`, with one for each target."""

import csv
import io
import math
from functools import cached_property
from typing import Any

import numpy as np

from tracker.base.files import FileDraft
from tracker.results.answers import TrackedFrame
from tracker.results.formats.marks import as_cell
from tracker.results.formats.spelling import decimal
from tracker.results.measuring.calibration import Calibration
from tracker.results.measuring.motion import motion_table
from tracker.results.measuring.summary import Table, summary_table
from tracker.results.table import TableBuilder

MEASURES = ("motion", "summary")


class MeasuresOutput:
    """Gathers a run's tracks, and writes its `files`, each in one of the formats of `MEASURES`."""

    def __init__(self, source: str, calibration: Calibration, files: list[tuple[str, FileDraft]]) -> None:
        self._source, self._calibration, self._files = source, calibration, files
        self._table, self._labels = TableBuilder(), dict[int, str]()
        self._shape: tuple[int, ...] = ()

    def write(self, frame: TrackedFrame) -> None:
        self._shape = frame.image.shape
        self._labels |= {target.id: target.label for target in frame.targets}
        self._table.add(frame)

    def close(self) -> None:
        for format, file in self._files if self._shape else ():
            if format == "summary":
                write_for_spreadsheets(file, as_csv(self.summary))
            else:
                tracks = self._table.columns()
                labels = np.array([self._labels[id] for id in tracks["id"].tolist()])
                table = motion_table(tracks, self._calibration, self._shape)
                file.write_text(as_csv(table | {"doubt": tracks["doubt"] * 1, "label": labels}))

    @cached_property
    def summary(self) -> Table:
        """Of all the frames, once they have been written."""
        return summary_table(
            self._source, self._table.columns(), self._labels, self._calibration, self._shape or (1, 1)
        )


def write_for_spreadsheets(file: FileDraft, text: str) -> None:
    """Spreadsheets take a file for UTF-8, and so show µm, only if it begins with a byte order mark."""
    file.write_text(text if text.isascii() or file.target is None else "\ufeff" + text)


def as_csv(table: Table) -> str:
    text = io.StringIO()
    columns = ([_cell(name, value) for value in column.tolist()] for name, column in table.items())
    csv.writer(text, lineterminator="\n").writerows([table, *zip(*columns, strict=True)])
    return text.getvalue()


def _cell(name: str, value: Any) -> Any:
    if isinstance(value, float):  # Significant digits, since a cell may be measured in metres.
        return "" if math.isnan(value) else decimal(value, 6) if name == "time" else f"{value:z.7g}"
    return as_cell(value.encode(errors="replace").decode()) if isinstance(value, str) else value
