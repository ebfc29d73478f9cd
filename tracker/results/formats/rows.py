"""The formats that are plain rows: CSV, JSON Lines and OTB."""

import json
import math
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from tracker.base.errors import OutputError
from tracker.base.files import Drafts, FileDraft
from tracker.results.answers import TargetResult, TrackedFrame
from tracker.results.formats.options import ExportOptions
from tracker.results.formats.spelling import decimal, one_based
from tracker.results.table import blank_rows, columns, row_of

_PLACES = {"time": 6, "confidence": 4}  # decimals, where they are not 3
_OTB_ABSENT = "NaN,NaN,NaN,NaN\n"


class RowOutput:
    """Writes each frame's rows as the frame comes."""

    def __init__(
        self, file: FileDraft, rows: Callable[[TrackedFrame], Iterable[str]], header: str = ""
    ) -> None:
        self._file = file
        self._header = header
        self._rows = rows

    def write(self, frame: TrackedFrame) -> None:
        text, self._header = self._header + "".join(self._rows(frame)), ""
        self._file.write_text(text)

    def close(self) -> None:
        self._file.close()


def open_csv(file: FileDraft, options: ExportOptions) -> RowOutput:
    """The table's columns, blank where a value is not known."""

    def rows(frame: TrackedFrame) -> Iterable[str]:
        for target in frame.targets:
            values = _values(frame, target, options).items()
            yield (
                ",".join(
                    "" if value is None else decimal(value, _PLACES.get(name, 3)) for name, value in values
                )
                + "\n"
            )

    names = columns(0, 0, 0, blank_rows(1)[0], doubt=options.doubt, angle=options.angle)
    return RowOutput(file, rows, ",".join(names) + "\n")


def open_json_lines(file: FileDraft, options: ExportOptions) -> RowOutput:
    """The same columns, null where a value is not known, and the label."""

    def rows(frame: TrackedFrame) -> Iterable[str]:
        for target in frame.targets:
            values = _values(frame, target, options).items()
            row = {
                name: round(value, _PLACES.get(name, 3)) if isinstance(value, float) else value
                for name, value in values
            }
            yield json.dumps(row | {"label": target.label}) + "\n"

    return RowOutput(file, rows)


def _values(frame: TrackedFrame, target: TargetResult, options: ExportOptions) -> dict[str, Any]:
    row, time = row_of(target, target.doubt), frame.time if options.timed else math.nan
    named = columns(frame.index, time, target.id, row, doubt=options.doubt, angle=options.angle)
    return {name: None if math.isnan(value) else value for name, value in named.items()}


class OtbOutput:
    """One row a frame, and one file a target: the first has the name given, and the others NAME.ID.txt.

    Pixels count from 1. A lost target repeats its last good box, which all the toolkits score alike. Before a
    track starts and after it ends, the row is NaN.
    """

    def __init__(self, path: Path, drafts: Drafts) -> None:
        self._first, self._drafts = drafts.file(path, grows=True), drafts
        self._first_id: int | None = None
        # Held until the end, since a process may open only so many files.
        self._others: dict[int, tuple[FileDraft, dict[int, str]]] = {}
        self._count = 0

    def write(self, frame: TrackedFrame) -> None:
        rows = {target.id: f"{one_based(target.box)}\n" for target in frame.targets}
        if rows and self._first_id is None:
            self._first_id = frame.targets[0].id
        first_row = _OTB_ABSENT if self._first_id is None else rows.pop(self._first_id, _OTB_ABSENT)
        self._others |= {id: (self._another(id), {}) for id in rows if id not in self._others}
        self._first.write_text(first_row)
        for id, row in rows.items():
            self._others[id][1][self._count] = row
        self._count += 1

    def close(self) -> None:
        for file, rows in self._others.values():
            file.write_text("".join(rows.get(index, _OTB_ABSENT) for index in range(self._count)))
            file.close()

    def _another(self, id: int) -> FileDraft:
        path = self._first.path
        if self._first.target is None:
            raise OutputError("OTB text holds one target a file: write several targets to otb:FILE")
        return self._drafts.companion(self._first, path.with_suffix(f".{id}{path.suffix}"))
