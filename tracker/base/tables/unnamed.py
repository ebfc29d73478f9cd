"""What the columns of a table without a header hold, as far as their values prove it."""

from collections.abc import Sequence

import numpy as np

from tracker.base.errors import InputError
from tracker.base.tables.delimited import Row, numbers


def values_of(rows: Sequence[Row]) -> np.ndarray:
    """The cells as (rows, columns) numbers. A blank cell is NaN, and so is a whole column of text."""
    values = np.full((len(rows), max(len(row.cells) for row in rows)), np.nan)
    for column in range(values.shape[1]):
        try:
            values[:, column] = numbers(rows, column)
        except InputError:
            # One slip among numbers is an error, and does not make them text.
            if 2 * sum(row.holds_text(column) for row in rows) <= sum(bool(row.text(column)) for row in rows):
                raise
    return values


def is_whole(column: np.ndarray) -> bool:
    """Whether it could be a count, an id or a class."""
    return bool((column % 1 == 0).all())


def is_flag(column: np.ndarray) -> bool:
    """Whether it holds only 0 and 1."""
    return bool(np.isin(column, (0, 1)).all())


def is_share(column: np.ndarray) -> bool:
    """Whether it runs from 0 to 1 with fractions, as a score does and no side of a box in pixels."""
    known = column[~np.isnan(column)]
    return bool(((known >= 0) & (known <= 1)).all()) and not is_whole(known)


def needs_header(row: Row, cause: str, example: str) -> InputError:
    """An error, to raise, for a table whose columns are not certain. `row` is one of its rows."""
    return InputError(
        f"{row.path} has no header, and {cause}: add a first line that names its columns, such as {example}"
    )
