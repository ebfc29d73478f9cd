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
_BATCH = 10_000  # Rows. A long table's cells would fill the memory if all were made at once.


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
            write_for_spreadsheets(file, as_csv(self.summary if format == "summary" else self._labelled()))

    @cached_property
    def summary(self) -> Table:
        """Of all the frames, once they have been written."""
        return summary_table(self._source, self._motion, self._labels, self._calibration)

    @cached_property
    def _motion(self) -> Table:
        table, shape = self._table, self._shape or (1, 1)
        return motion_table(table.columns(), self._calibration, shape, table.repeated)

    def _labelled(self) -> Table:
        """The columns of `motion:`, in which the label stands before the zones."""
        labels = np.array([self._labels[id] for id in self._motion["id"].tolist()], object)
        columns = list(self._motion.items())
        zones_from = list(self._motion).index("doubt") + 1
        return dict([*columns[:zones_from], ("label", labels), *columns[zones_from:]])


def write_for_spreadsheets(file: FileDraft, text: str) -> None:
    """Spreadsheets take a file for UTF-8, and so show µm, only if it begins with a byte order mark."""
    file.write_text(text if text.isascii() or file.target is None else "\ufeff" + text)


def as_csv(table: Table) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(table)
    for start in range(0, len(next(iter(table.values()))), _BATCH):
        batch = {name: column[start : start + _BATCH].tolist() for name, column in table.items()}
        columns = ([_cell(name, value) for value in column] for name, column in batch.items())
        writer.writerows(zip(*columns, strict=True))
    return text.getvalue()


def _cell(name: str, value: Any) -> Any:
    if isinstance(value, float):  # Significant digits, since a cell may be measured in metres.
        return "" if math.isnan(value) else decimal(value, 6) if name == "time" else f"{value:z.7g}"
    return as_cell(value.encode(errors="replace").decode()) if isinstance(value, str) else int(value)
