"""The formats that grow by a row at a time: CSV, JSON Lines, MOTChallenge and OTB."""

import json
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path

from tracker.box import Box
from tracker.errors import OutputError
from tracker.files import STANDARD_OUTPUT, Claims, TextFile, decimal
from tracker.records import Sighting, TrackedFrame

CSV_HEADER = "frame,time,id,x,y,w,h,cx,cy,confidence,found\n"
_COORDINATES = ("x", "y", "w", "h", "cx", "cy")
_OTB_ABSENT = "NaN,NaN,NaN,NaN\n"


class RowOutput:
    """Writes each frame's rows as the frame comes."""

    def __init__(self, path: Path, rows: Callable[[TrackedFrame], Iterable[str]], header: str = "") -> None:
        self._file = TextFile(path, header)
        self._rows = rows

    def write(self, frame: TrackedFrame) -> None:
        self._file.write("".join(self._rows(frame)))

    def close(self) -> None:
        self._file.close()


def csv_rows(frame: TrackedFrame) -> Iterable[str]:
    """The coordinates are blank while a target is lost, since a held box would read as a resting target."""
    for target in frame.targets:
        place = ",".join("" if value is None else decimal(value) for value in _coordinates(target))
        verdict = f"{decimal(target.confidence, 4)},{target.found:d}"
        yield f"{frame.index},{decimal(frame.time, 6)},{target.id},{place},{verdict}\n"


def json_rows(frame: TrackedFrame) -> Iterable[str]:
    """The CSV's columns and the label. The coordinates are null while a target is lost."""
    for target in frame.targets:
        row: dict[str, object] = {"frame": frame.index, "time": round(frame.time, 6), "id": target.id}
        for name, value in zip(_COORDINATES, _coordinates(target), strict=True):
            row[name] = None if value is None else round(value, 3)
        row |= {"confidence": round(target.confidence, 4), "found": target.found, "label": target.label}
        yield json.dumps(row) + "\n"


def mot_rows(frame: TrackedFrame) -> Iterable[str]:
    """Frames and pixels count from 1. A lost target has no row."""
    for target in frame.targets:
        if target.found:
            box, confidence = _one_based(target.box), decimal(target.confidence, 4)
            yield f"{frame.index + 1},{target.id},{box},{confidence},-1,-1,-1\n"


class OtbOutput:
    """One row a frame, and one file a target: the first has the name given, and the others NAME.ID.txt.

    Pixels count from 1. A lost target repeats its last good box, which all the toolkits score alike. Before a
    track starts and after it ends, the row is NaN.
    """

    def __init__(self, path: Path, claims: Claims) -> None:
        self._first = TextFile(claims.claim(path))
        self._claims = claims
        self._files: dict[int, TextFile] = {}
        self._count = 0

    def write(self, frame: TrackedFrame) -> None:
        rows = {target.id: _one_based(target.box) + "\n" for target in frame.targets}
        for id in rows:
            if id not in self._files:
                self._files[id] = self._another(id) if self._files else self._first
        if not self._files:
            self._first.write(_OTB_ABSENT)
        for id, file in self._files.items():
            file.write(rows.get(id, _OTB_ABSENT))
        self._count += 1

    def close(self) -> None:
        with ExitStack() as stack:
            for file in {self._first, *self._files.values()}:
                stack.callback(file.close)

    def _another(self, id: int) -> TextFile:
        path = self._first.path
        if path == STANDARD_OUTPUT:
            raise OutputError("OTB text holds one target a file: write several targets to otb:FILE")
        return TextFile(
            self._claims.claim(path.with_suffix(f".{id}{path.suffix}")), _OTB_ABSENT * self._count
        )


def _coordinates(target: Sighting) -> Iterable[float | None]:
    return (*target.box, *target.box.center) if target.found else [None] * len(_COORDINATES)


def _one_based(box: Box) -> str:
    return ",".join(map(decimal, (box.x + 1, box.y + 1, box.w, box.h)))
