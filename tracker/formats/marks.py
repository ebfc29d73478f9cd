"""The user's boxes as text: one box on the command line, or a file of frame, id, box and label."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path

from tracker.box import Box, as_box
from tracker.errors import InputError
from tracker.files import write_text
from tracker.formats.table import Row, Table, read_table
from tracker.limits import MAX_TARGETS
from tracker.records import Mark

_SPELLINGS = {
    "frame": ("frame", "frameid", "frameindex", "framenumber", "frameno"),
    "id": ("id", "track", "trackid", "target", "targetid", "objectid"),
    "x": ("x", "left"),
    "y": ("y", "top"),
    "w": ("w", "width"),
    "h": ("h", "height"),
    "label": ("label", "name", "class"),
}
BOXES_HEADER = ",".join(_SPELLINGS) + "\n"
_LARGEST_NUMBER = 2**31 - 1
# A spreadsheet runs such a cell as a formula, unless an apostrophe comes first.
_FORMULA = re.compile(r"'*[=+\-@]")


def parse_box(text: str) -> Box:
    """Read `X,Y,W,H`, also with spaces or semicolons between the numbers, or brackets around them."""
    cells = re.split(r"[,;]\s*|\s+(?:[,;]\s*)?", text.strip().strip("()[]").strip())
    try:
        x, y, w, h = map(float, cells)
    except ValueError:
        raise InputError(f"a box is four numbers, X,Y,W,H (left, top, width, height), not {text!r}") from None
    return as_box((x, y, w, h))


def read_marks(path: Path) -> list[Mark]:
    """Read a boxes file, in order of frame and id. Its rows may be in any order."""
    table = read_table(path)
    if not table.rows:
        raise InputError(f"{path} holds no boxes: expected rows of {BOXES_HEADER.strip()}")
    columns, width = _find_columns(table)
    rows: dict[tuple[int, int], tuple[Mark, Row]] = {}
    labels: dict[int, str] = {}
    for row in table.rows:
        if len(row.cells) > width:
            raise row.error(
                f"expected at most {width} values, found {len(row.cells)}; quote a label with commas"
            )
        mark = _read_mark(row, columns)
        twin, earlier = rows.setdefault((mark.frame, mark.id), (mark, row))
        if twin != mark:
            raise row.error(f"line {earlier.line} already has a box for id {mark.id} on frame {mark.frame}")
        if mark.label and labels.setdefault(mark.id, mark.label).casefold() != mark.label.casefold():
            raise row.error(f"id {mark.id} is labelled both {labels[mark.id]!r} and {mark.label!r}")
    ordered = [rows[key] for key in sorted(rows)]
    _check_order(ordered)
    return [Mark(mark.frame, mark.id, mark.box, labels.get(mark.id, "")) for mark, _ in ordered]


def _find_columns(table: Table) -> tuple[dict[str, int], int]:
    """Where each column is, and how many cells a row may have."""
    columns = table.columns(_SPELLINGS)
    usual = {name: place for place, name in enumerate(_SPELLINGS)}
    missing = [name for name in _SPELLINGS if name not in columns and name != "label"]
    if not missing:
        width = max(len(heading.cells) for heading in table.headings)
        if "label" not in columns and width == usual["label"]:  # labels added by hand, under no heading
            return columns | {"label": width}, width + 1
        return columns, width
    if len(columns) > 1:
        raise table.headings[-1].error(
            f"the header has no column for {', '.join(missing)}: use {BOXES_HEADER.strip()}"
        )
    return usual, len(usual)


def _read_mark(row: Row, columns: dict[str, int]) -> Mark:
    frame, id = (_whole_number(row, columns[name], name) for name in ("frame", "id"))
    label = unicodedata.normalize("NFC", row.text(columns["label"])) if "label" in columns else ""
    if label.startswith("'") and _FORMULA.match(label):
        label = label[1:]
    values = [row.number(columns[name]) for name in "xywh"]
    blank = [name for name, value in zip("xywh", values, strict=True) if math.isnan(value)]
    if len(blank) == len(values):
        return Mark(frame, id, None, label)
    if blank:
        raise row.error(f"{blank[0]} is blank: a row is frame,id,x,y,w,h, with all four blank to end a track")
    try:
        return Mark(frame, id, as_box(values), label)
    except InputError as error:
        raise row.error(str(error)) from None


def _whole_number(row: Row, column: int, name: str) -> int:
    value = row.number(column)
    if not (value.is_integer() and 0 <= value <= _LARGEST_NUMBER):
        raise row.error(f"the {name} must be a whole number from 0, not {row.text(column)[:20]!r}")
    if re.fullmatch(r"\d{1,3}[.,]000", row.text(column)) and value:
        raise row.error(f"the {name} {row.text(column)!r} is ambiguous: write it without a separator")
    return int(value)


def _check_order(ordered: list[tuple[Mark, Row]]) -> None:
    active: set[int] = set()
    started: set[int] = set()
    for mark, row in sorted(ordered, key=lambda pair: (pair[0].frame, pair[0].box is not None)):
        if mark.box is None and mark.id not in started:
            raise row.error(
                f"a blank box ends a track, but id {mark.id} has no box before frame {mark.frame}"
            )
        started.add(mark.id)
        (active.discard if mark.box is None else active.add)(mark.id)
        if len(active) > MAX_TARGETS:
            raise row.error(f"this is past the limit of {MAX_TARGETS:,} targets at a time")


def write_marks(path: Path, marks: Iterable[Mark]) -> None:
    """Write a boxes file that `read_marks` reads back."""
    write_text(path, BOXES_HEADER + "".join(mark_rows(marks)))


def mark_rows(marks: Iterable[Mark]) -> Iterator[str]:
    """The rows of a boxes file."""
    for mark in marks:
        # All of a box's digits are kept, so that a second run repeats the first.
        box = [repr(float(value)).removesuffix(".0") for value in mark.box] if mark.box else [""] * 4
        label = f"'{mark.label}" if _FORMULA.match(mark.label) else mark.label
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerow([mark.frame, mark.id, *box, label])
        yield text.getvalue()
