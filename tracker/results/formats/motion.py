"""Motion in real units, as CSV. Smoothing needs whole tracks, so the file is written when the run ends."""

import math

from tracker.base.files import FileDraft
from tracker.results.answers import TrackedFrame
from tracker.results.formats.spelling import decimal
from tracker.results.measuring.calibration import Calibration
from tracker.results.measuring.motion import motion_table
from tracker.results.table import Table


class MotionOutput:
    """A row for each target in each frame, blank where a value is not known."""

    def __init__(self, file: FileDraft, calibration: Calibration) -> None:
        self._file = file
        self._calibration = calibration
        self._table = Table()
        self._height: int | None = None

    def write(self, frame: TrackedFrame) -> None:
        self._height = len(frame.image)
        self._table.add(frame)

    def close(self) -> None:
        if self._height is None:
            return
        table = motion_table(self._table.columns(), self._calibration, self._height)
        lines = [",".join(table)]
        for frame, time, id, *values, unit in zip(*table.values(), strict=True):
            # Significant digits, since a cell may be measured in metres and a road in millimetres.
            cells = ",".join("" if math.isnan(value) else f"{value:z.7g}" for value in values)
            lines.append(f"{frame},{decimal(time, 6)},{id},{cells},{unit}")
        self._file.write_text("\n".join(lines) + "\n")
