"""The files that `--boxes` takes: our own boxes file, and the tracks of CVAT and MOTChallenge."""

import csv
import io
import re
import zipfile
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from tracker.base.errors import InputError
from tracker.base.tables.boxtable import Layout, read_box_table
from tracker.base.tables.delimited import Row, decode, numbers, read_bytes
from tracker.base.tables.unnamed import is_flag
from tracker.results.answers import Mark
from tracker.results.formats.cvattask import Task
from tracker.results.formats.marks import checked_marks, from_cell, read_marks
from tracker.results.formats.mot import LABELS_IN_ZIP, ROWS_IN_ZIP, is_named_as_truth, names_beside

MOT = Layout(("frame", "id", "x", "y", "w", "h"))
MOT_SCORE, _MOT_CLASS, _MOT_Z = 6, 7, 9
_FLAG_NAME = re.compile(r"(?i)conf|score|flag|not.?ignore|consider|active|valid|mark")


def read_mot(path: Path) -> list[Mark]:
    """The rows of a MOTChallenge file, or of CVAT's zip file of one, with frames and pixels from 0."""
    header, rows = read_box_table(path, needs=("frame", "id"), member=ROWS_IN_ZIP if _is_zip(path) else None)
    layout = header or MOT
    classes, names = _class_names(path), _target_names(path)
    origin = 0 if _is_cvats(path, rows) else 1
    found = []
    for row in _not_ignored(path, rows, header):
        frame = row.whole_number(layout.keys.index("frame"), "frame", least=1)
        id, box = row.whole_number(layout.keys.index("id"), "id"), layout.box(row)
        if box is None:
            raise row.error("expected frame, id, left, top, width and height")
        label = names.get(str(id), "") if names or not classes else classes.get(row.number(_MOT_CLASS), "")
        found.append((Mark(frame - 1, id, box._replace(x=box.x - origin, y=box.y - origin), label), row))
    if not found:
        raise InputError(f"{path} holds no boxes: expected rows of frame, id, left, top, width and height")
    return checked_marks(path, found + _ends(found))


def _is_cvats(path: Path, rows: list[Row]) -> bool:
    """Whether it is CVAT's zip file, packed or not, in which pixels count from 0.

    CVAT writes no z. MOTChallenge does, and so did our own zip files while their pixels counted from 1.
    """
    unpacked = path.absolute().match(ROWS_IN_ZIP) and path.with_name("labels.txt").is_file()
    return (_is_zip(path) or unpacked) and not any(row.text(_MOT_Z) for row in rows)


def _not_ignored(path: Path, rows: list[Row], header: Layout | None) -> list[Row]:
    """The seventh column of ground truth is 0 for a row to be ignored. In results it is a confidence."""
    if not rows or (header and not any(map(_FLAG_NAME.search, header.names[MOT_SCORE:_MOT_CLASS]))):
        return rows
    flags = numbers(rows, MOT_SCORE)
    is_truth = _is_zip(path) or is_named_as_truth(path) or (is_flag(flags) and flags.any())
    return [row for row, flag in zip(rows, flags, strict=True) if flag != 0] if is_truth else rows


def _class_names(path: Path) -> dict[float, str]:
    """The classes by number, where a labels.txt comes with a gt.txt."""
    beside = path.with_name("labels.txt")
    if _is_zip(path) and zipfile.Path(path, LABELS_IN_ZIP).exists():
        text = decode(path, read_bytes(path, LABELS_IN_ZIP))
    elif path.name == "gt.txt" and beside.is_file():
        text = decode(beside, read_bytes(beside))
    else:
        return {}
    return dict(enumerate(map(str.strip, text.split("\n")), 1))


def _target_names(path: Path) -> dict[str, str]:
    """The labels by id, where our own export listed them beside the rows."""
    beside = names_beside(path)
    rows = csv.reader(io.StringIO(decode(beside, read_bytes(beside)))) if beside.is_file() else ()
    return {row[0].strip(): from_cell(row[1]) for row in rows if len(row) > 1}


def _ends(found: list[tuple[Mark, Row]]) -> list[tuple[Mark, Row]]:
    """A target that is labelled frame by frame is absent where it has no row, up to the file's last frame."""
    present = {(mark.id, mark.frame) for mark, _ in found}
    dense = {id for id, frame in present if (id, frame + 1) in present}
    last = max(frame for _, frame in present)
    return [
        (Mark(mark.frame + 1, mark.id, None), row)
        for mark, row in found
        if mark.id in dense and mark.frame < last and (mark.id, mark.frame + 1) not in present
    ]


def _is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip"


_READERS: dict[str, Callable[[Path], list[Mark]]] = {
    "boxes": read_marks,
    "cvat": lambda path: Task(path).marks,
    "mot": read_mot,
}


def parse_input(text: str) -> tuple[str, Path]:
    """Split `[FORMAT:]FILE`. Without a format, an .xml file is CVAT's, and any other is a boxes file."""
    prefix, _, rest = text.partition(":")
    if rest and prefix.lower() in _READERS and not Path(text).is_file():
        return prefix.lower(), Path(rest)
    return "cvat" if text.lower().endswith(".xml") else "boxes", Path(text)


def read_input(format: str, path: Path) -> list[Mark]:
    """A file's marks, in order of frame and id."""
    return _READERS[format](path)


def with_closed_gaps(marks: list[Mark]) -> list[Mark]:
    """CVAT and MOTChallenge mean that a target is absent right up to its next box, so mark that frame too."""
    ordered = sorted(marks, key=lambda mark: (mark.id, mark.frame))
    gaps = (
        (one, after) for one, after in pairwise(ordered) if one.id == after.id and after.box and not one.box
    )
    return marks + [replace(one, frame=after.frame - 1) for one, after in gaps if after.frame - 1 > one.frame]
