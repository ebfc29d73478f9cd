"""The formats that grow by a row at a time: CSV, JSON Lines and OTB."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path

from tracker.base.errors import OutputError
from tracker.base.files import Drafts, FileDraft
from tracker.base.records import Sighting, TrackedFrame
from tracker.results.formats.options import ExportOptions
from tracker.results.formats.spelling import decimal, one_based

_CSV_HEADER = "frame,time,id,x,y,w,h,cx,cy,confidence,found"
_COORDINATES = ("x", "y", "w", "h", "cx", "cy")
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
    """The coordinates are blank while a target is lost, since a held box would read as a resting target."""
    added = _added_columns(options)

    def rows(frame: TrackedFrame) -> Iterable[str]:
        for target in frame.targets:
            place = ",".join(map(_cell, _coordinates(target)))
            verdict = f"{decimal(target.confidence, 4)},{target.found:d}"
            more = "".join(f",{_cell(value(target))}" for value in added.values())
            yield f"{frame.index},{decimal(frame.time, 6)},{target.id},{place},{verdict}{more}\n"

    return RowOutput(file, rows, ",".join([_CSV_HEADER, *added]) + "\n")


def open_json_lines(file: FileDraft, options: ExportOptions) -> RowOutput:
    """The CSV's columns and the label. The coordinates are null while a target is lost."""
    added = _added_columns(options)

    def rows(frame: TrackedFrame) -> Iterable[str]:
        for target in frame.targets:
            row: dict[str, object] = {"frame": frame.index, "time": round(frame.time, 6), "id": target.id}
            for name, number in zip(_COORDINATES, _coordinates(target), strict=True):
                row[name] = None if number is None else round(number, 3)
            row |= {"confidence": round(target.confidence, 4), "found": target.found, "label": target.label}
            yield json.dumps(row | {name: value(target) for name, value in added.items()}) + "\n"

    return RowOutput(file, rows)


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


def _added_columns(options: ExportOptions) -> dict[str, Callable[[Sighting], float | None]]:
    """The last columns, which only some runs have, and how to read each from a target."""
    columns: dict[str, Callable[[Sighting], float | None]] = {}
    if options.doubt:
        columns["doubt"] = lambda target: bool(target.doubt)
    if options.angle:
        columns["angle"] = lambda target: round(target.angle, 3) if target.found else None
    return columns


def _cell(value: float | None) -> str:
    return "" if value is None else decimal(value)


def _coordinates(target: Sighting) -> Iterable[float | None]:
    return (*target.box, *target.box.center) if target.found else [None] * len(_COORDINATES)
