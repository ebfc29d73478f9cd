"""The one reader of tables of boxes: which row is the header, and which columns make a box."""

import itertools
import math
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from tracker.base.box import Box
from tracker.base.errors import InputError
from tracker.base.limits import MAX_ANNOTATION_BYTES, MAX_COORDINATE
from tracker.base.tables.delimited import Row, Table, check_no_total, numbers, read_table
from tracker.base.tables.headers import column_keys

POLYGON = ("x", "y", "right", "bottom", "x3", "y3", "x4", "y4")
_CORNERS = POLYGON[:4]
_RECTANGLE = ("x", "y", "w", "h")
_CENTERED = ("cx", "cy", "w", "h")
_SHAPES = (_RECTANGLE, POLYGON, _CORNERS, _CENTERED)


@dataclass(frozen=True)
class Layout:
    """What each column of a table holds, by the keys of `column_keys`, and the `header` that `names` them."""

    keys: tuple[str, ...]
    header: Row | None = None
    names: tuple[str, ...] = ()

    @classmethod
    def of(cls, names: Sequence[str], header: Row) -> "Layout":
        """From the columns' names, as they were found in a row."""
        return cls(column_keys(names), header, tuple(names))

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

    def boxes(self, rows: Sequence[Row]) -> np.ndarray:
        """The boxes of many rows, as (N, 4), each as `box` reads it. A blank one is NaN."""
        values = np.column_stack([numbers(rows, self.keys.index(key)) for key in self.shape])
        for index in np.flatnonzero(~(abs(values) <= MAX_COORDINATE).all(axis=1)).tolist():
            self.box(rows[index])  # It raises the error, unless the whole box is blank.
        first, second = values[:, :2], values[:, 2:4]
        if self.shape == POLYGON:
            corners = values.reshape(-1, 4, 2)
            return np.hstack([corners.min(axis=1), np.ptp(corners, axis=1)])
        if self.shape == _CORNERS:
            return np.hstack([first, second - first])
        return np.hstack([first - second / 2, second]) if self.shape == _CENTERED else values


def read_box_table(
    path: Path, needs: Sequence[str] = (), member: str | None = None
) -> tuple[Layout | None, list[Row]]:
    """A file's layout, or None if it has no header, and its rows.

    A header must name a box and the columns in `needs`. One that does not is refused, and never skipped.
    `member` names the table where `path` is a zip file.
    """
    layout, stream = stream_box_table(path, needs, member)
    rows = list(stream)
    check_no_total(rows)
    return layout and without_picture_size(layout, rows), rows


def stream_box_table(
    path: Path, needs: Sequence[str] = (), member: str | None = None, limit: int = MAX_ANNOTATION_BYTES
) -> tuple[Layout | None, Iterator[Row]]:
    """As `read_box_table`, for a long file of at most `limit` bytes. No row is checked against the others."""
    table = read_table(path, lambda row: any(layout.shape for layout in _readings(row)), member, limit)
    layout = _find_header(table)
    if layout is None:
        return None, (row for row in table.body() if not row.is_comment)
    _check_header(layout, needs)
    assert layout.header
    names = layout.header.cells  # A file that was written in parts repeats them.
    label_first = layout.keys[0] == "label"  # Then a row may start with # and be no comment.
    return layout, (
        row
        for row in table.body()
        if row.cells != names and (not row.is_comment or (label_first and row.value_count > 1))
    )


def check_pixels(path: Path, boxes: Iterable[Box | None] | np.ndarray) -> None:
    """Refuse boxes that are shares of the frame, which would pass for targets under a pixel wide."""
    table = boxes if isinstance(boxes, np.ndarray) else np.reshape([box for box in boxes if box], (-1, 4))
    sized = table[table[:, 2:].min(axis=1) > 0]
    if (abs(sized) <= 1).all() and (sized[:, 2:] < 1).any():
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
        yield Layout.of(re.findall(r"\w+", first.rpartition(":")[2]), row)
        return
    yield Layout.of(row.cells, row)
    if first in ("#", "%"):
        yield Layout.of(rest, row)
    elif " " in first and (row.is_comment or ":" in first):
        yield Layout.of([first.split()[-1], *rest[:-1], rest[-1].split()[0]], row)


def _find_header(table: Table) -> Layout | None:
    """The best header, understood or not, or None if there are only titles and remarks."""
    data = [row for row in table.opening if not row.is_comment] or table.opening
    width = max((len(row.cells) for row in data), default=0)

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
        advice = f"name them {','.join((*needs, *_RECTANGLE))}, or give the box as x1,y1,x2,y2 or cx,cy,w,h"
        if layout.shape:
            advice = f"add {' and '.join(missing)} as whole numbers, or rename what holds them"
        raise layout.header.error(
            f"the header has no column for {', '.join(missing)} among {names!r}: {advice}"
        )


def without_picture_size(layout: Layout, rows: list[Row]) -> Layout:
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
