"""The user's boxes as text: one box on the command line, or a file of frame, id, box and label."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from tracker.base.box import Box, as_box
from tracker.base.errors import InputError
from tracker.base.files import write_text
from tracker.base.limits import MAX_TARGETS
from tracker.base.tables.boxtable import Layout, check_pixels, read_box_table
from tracker.base.tables.delimited import Row, numbers
from tracker.base.tables.unnamed import is_flag, is_share, needs_header
from tracker.results.answers import Mark

_USUAL = Layout(("frame", "id", "x", "y", "w", "h", "label"))
BOXES_HEADER = ",".join(_USUAL.keys) + "\n"
_THINNEST = 4  # A box that is at most a pixel high, and this many wide, is taken for a misreading.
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
    header, rows = read_box_table(path, needs=("frame", "id"))
    if not rows:
        raise InputError(f"{path} holds no boxes: expected rows of {BOXES_HEADER.strip()}")
    if header is None:
        _check_usual(rows)
    layout = header or _USUAL
    if layout.column("label") is None and layout.width == _USUAL.width - 1:
        layout = replace(layout, keys=(*layout.keys, "label"))  # labels added by hand, under no heading
    return checked_marks(path, [(_read_mark(row, layout), row) for row in rows])


def _check_usual(rows: list[Row]) -> None:
    """Refuse rows that have as many columns as a boxes file, but whose values show them to be others."""
    boxed = [row for row in rows if row.value_count >= _USUAL.width - 1]
    if not boxed or any(len(row.cells) > _USUAL.width for row in rows):
        return
    widths, heights = (numbers(boxed, _USUAL.keys.index(side)) for side in "wh")
    if (is_share(heights) or is_flag(heights)) and widths.min() > _THINNEST:
        cause = "its sixth column, which should be the height, looks like a score or a class"
    elif all(row.value_count == _USUAL.width for row in boxed) and is_share(numbers(boxed, _USUAL.width - 1)):
        cause = "its seventh column, which should be the label, looks like a score"
    else:
        return
    raise needs_header(rows[0], cause, "frame,id,x,y,w,h,score, or give a MOTChallenge file as mot:FILE")


def _read_mark(row: Row, layout: Layout) -> Mark:
    if len(row.cells) > layout.width:
        like_mot = row.value_count == len(row.cells)
        advice = "give a MOTChallenge file as mot:FILE" if like_mot else "quote a label with commas"
        raise row.error(f"expected at most {layout.width} values, found {len(row.cells)}; {advice}")
    frame, id = (row.whole_number(layout.keys.index(name), name) for name in ("frame", "id"))
    column = layout.column("label")
    return Mark(frame, id, layout.box(row), "" if column is None else from_cell(row.text(column)))


def as_cell(label: str) -> str:
    """A label that a spreadsheet will show as text."""
    return f"'{label}" if _FORMULA.match(label) else label


def from_cell(cell: str) -> str:
    """The label that `as_cell` or a person wrote."""
    label = unicodedata.normalize("NFC", cell)
    return label[1:] if label.startswith("'") and _FORMULA.match(label) else label


def checked_marks(path: Path, found: Sequence[tuple[Mark, Row]]) -> list[Mark]:
    """A file's marks in order of frame and id, each with its target's label, if they can all be followed."""
    unique: dict[tuple[int, int], tuple[Mark, Row]] = {}
    labels: dict[int, str] = {}
    for mark, row in found:
        try:
            if mark.box:
                as_box(mark.box)
        except InputError as error:
            raise row.error(str(error)) from None
        twin, earlier = unique.setdefault((mark.frame, mark.id), (mark, row))
        if twin != mark:
            raise row.error(f"line {earlier.line} already has a box for id {mark.id} on frame {mark.frame}")
        if mark.label and labels.setdefault(mark.id, mark.label).casefold() != mark.label.casefold():
            raise row.error(f"id {mark.id} is labelled both {labels[mark.id]!r} and {mark.label!r}")
    ordered = [unique[key] for key in sorted(unique)]
    _check_order(ordered)
    check_pixels(path, [mark.box for mark, _ in ordered])
    return [replace(mark, label=labels.get(mark.id, "")) for mark, _ in ordered]


def _check_order(ordered: list[tuple[Mark, Row]]) -> None:
    active: set[int] = set()
    boxed = {mark.id for mark, _ in ordered if mark.box}
    for mark, row in sorted(ordered, key=lambda pair: (pair[0].frame, pair[0].box is not None)):
        if mark.id not in boxed:
            raise row.error(f"a blank box ends or starts a track, but id {mark.id} has no box")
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
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerow([mark.frame, mark.id, *box, as_cell(mark.label)])
        yield text.getvalue()
