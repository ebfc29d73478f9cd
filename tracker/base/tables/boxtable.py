"""The one reader of tables of boxes: which row is the header, and which columns make a box."""

import itertools
import math
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from tracker.base.box import Box
from tracker.base.errors import InputError
from tracker.base.limits import MAX_COORDINATE
from tracker.base.tables.delimited import Row, Table, read_table
from tracker.base.tables.headers import column_keys

POLYGON = ("x", "y", "right", "bottom", "x3", "y3", "x4", "y4")
_CORNERS = POLYGON[:4]
_RECTANGLE = ("x", "y", "w", "h")
_CENTERED = ("cx", "cy", "w", "h")
_SHAPES = (_RECTANGLE, POLYGON, _CORNERS, _CENTERED)


@dataclass(frozen=True)
class Layout:
    """What each column of a table holds, by the keys of `column_keys`, and the `header` that says so."""

    keys: tuple[str, ...]
    header: Row | None = None

    @property
    def width(self) -> int:
        return len(self.keys)

    @property
    def known(self) -> set[str]:
        return set(self.keys) - {""}

    @cached_property
    def shape(self) -> tuple[str, ...]:
        """The keys that make a box, or none."""
        return next((shape for shape in _SHAPES if set(shape) <= self.known), ())

    def column(self, key: str) -> int | None:
        """Where a column is, if the table has it."""
        if self.header and self.keys.count(key) > 1:
            raise self.header.error(f"the header has two columns for {key}")
        return self.keys.index(key) if key in self.keys else None

    def without(self, *keys: str) -> "Layout":
        """The same table, with some columns ignored."""
        return replace(self, keys=tuple("" if key in keys else key for key in self.keys))

    def box(self, row: Row) -> Box | None:
        """A row's box, of any size, or None where all of it is blank. A polygon gives its bounds."""
        columns = [self.keys.index(key) for key in self.shape]
        values = [row.number(column) for column in columns]
        blank = [column for column, value in zip(columns, values, strict=True) if math.isnan(value)]
        if len(blank) == len(values):
            return None
        if blank:
            raise row.error(
                f"column {blank[0] + 1} has no number, so {self.keys[blank[0]]} is blank; "
                "where there is no box, make them all blank or NaN"
            )
        if max(map(abs, values)) > MAX_COORDINATE:
            raise row.error(f"a value is past the limit of {MAX_COORDINATE:,.0f} pixels")
        if self.shape == POLYGON:
            return Box.from_xyxy(min(values[::2]), min(values[1::2]), max(values[::2]), max(values[1::2]))
        if self.shape == _CORNERS:
            return Box.from_xyxy(*values)
        x, y, w, h = values
        return Box(x - w / 2, y - h / 2, w, h) if self.shape == _CENTERED else Box(x, y, w, h)


def read_box_table(
    path: Path, needs: Sequence[str] = (), member: str | None = None
) -> tuple[Layout | None, list[Row]]:
    """A file's layout, or None if it has no header, and its rows.

    A header must name a box and the columns in `needs`. One that does not is refused, and never skipped.
    `member` names the table where `path` is a zip file.
    """
    table = read_table(path, lambda row: any(layout.shape for layout in _readings(row)), member)
    layout = _find_header(table)
    if layout is None:
        return None, table.rows
    _check_header(layout, needs)
    rows = table.rows
    if layout.keys[0] == "label":  # then a row may start with # and be no comment
        labelled = [row for row in table.comments if row.value_count > 1]
        rows = sorted(rows + labelled, key=lambda row: row.line)
    return _without_picture_size(layout, rows), rows


def check_pixels(path: Path, boxes: Iterable[Box | None]) -> None:
    """Refuse boxes that are shares of the frame, which would pass for targets under a pixel wide."""
    sized = [box for box in boxes if box and min(box.w, box.h) > 0]
    if all(max(map(abs, box)) <= 1 for box in sized) and any(min(box.w, box.h) < 1 for box in sized):
        raise InputError(
            f"the boxes in {path} run from 0 to 1, as shares of the frame: "
            "multiply them by its width and height to get pixels"
        )


def _readings(row: Row) -> Iterator[Layout]:
    """The ways to take a row as a header. One typed by hand may be in a remark, or have its own separator."""
    if row.value_count:
        return
    first, *rest = row.cells
    if not rest:
        yield Layout(column_keys(re.findall(r"\w+", first.rpartition(":")[2])), row)
        return
    yield Layout(column_keys(row.cells), row)
    if first in ("#", "%"):
        yield Layout(column_keys(rest), row)
    elif " " in first and (row.is_comment or ":" in first):
        yield Layout(column_keys([first.split()[-1], *rest[:-1], rest[-1].split()[0]]), row)


def _find_header(table: Table) -> Layout | None:
    """The best header, understood or not, or None if there are only titles and remarks."""
    width = max((len(row.cells) for row in table.rows or table.comments), default=0)

    def is_header(layout: Layout, row: Row) -> bool:
        fits, known = layout.width == width, len(layout.known)
        if len(row.cells) == 1:  # any sentence falls into words
            return known > 1 and (fits or known == layout.width)
        if layout.width < len(_RECTANGLE) and known < 2:
            return False
        if row.is_comment:
            return bool(layout.shape) or (fits and (known > 1 or table.separator != " "))
        if table.separator == " ":
            return bool(layout.shape) or fits or 2 * known > layout.width
        return known > 1 or layout.width >= width - 1

    headers = [layout for row in table.headings for layout in _readings(row) if is_header(layout, row)]
    return max(
        reversed(headers),
        key=lambda layout: (bool(layout.shape), len(layout.known), -abs(layout.width - width)),
        default=None,
    )


def _check_header(layout: Layout, needs: Sequence[str]) -> None:
    assert layout.header
    nearest = max((_RECTANGLE, _CORNERS, _CENTERED), key=lambda shape: len(set(shape) & layout.known))
    missing = [key for key in (*needs, *(layout.shape or nearest)) if layout.column(key) is None]
    if missing:
        names = textwrap.shorten(", ".join(layout.header.cells), 120)
        raise layout.header.error(
            f"the header has no column for {', '.join(missing)} among {names!r}: "
            f"name them {','.join((*needs, *_RECTANGLE))}, or give the box as x1,y1,x2,y2 or cx,cy,w,h"
        )


def _without_picture_size(layout: Layout, rows: list[Row]) -> Layout:
    """Beside corners, a width and a height are the box's if they agree with them, and else the picture's."""
    if layout.shape != _RECTANGLE:
        return layout
    axes = [keys for keys in (("x", "right", "w"), ("y", "bottom", "h")) if keys[1] in layout.known]
    by_corners, differs = layout.without("w", "h"), False
    for row, keys in itertools.product(rows, axes):
        low, high, size = (row.number(layout.keys.index(key)) for key in keys)
        if abs(high - low - size) > 1.5:  # some tools count the last pixel in, and round
            differs = True
            if high - low > size or not by_corners.shape:
                raise row.error("the width and height disagree with the corners: remove one or the other")
    return by_corners if differs else layout
