"""Delimited text as people save it: any common encoding, line end and separator."""

import csv
import math
import re
import reprlib
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import charset_normalizer
import numpy as np

from tracker.base.errors import InputError, SourceError
from tracker.base.limits import MAX_ANNOTATION_BYTES
from tracker.base.tables.nested import spread_boxes

_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_MISSING = frozenset({"nan", "-nan", "na", "n/a", "#n/a", "null", "none"})
# A spreadsheet's #N/A, #DIV/0! or ##### is a cell, not a comment.
_COMMENT = re.compile(r"```|#(?![A-Z/0]+[!?]?$|#+$)")
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)
_SEPARATORS = ";\t,|"
_SNIFFED_LINES = 50
_OPENING_ROWS = 1_000  # among which the header and the first data must be
_LARGEST_COUNT = 2**31 - 1
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


class Row(NamedTuple):
    """One row's stripped cells, without trailing blank ones, and where it stands."""

    path: Path
    line: int
    cells: tuple[str, ...]
    decimal_comma: bool = False

    def error(self, cause: str) -> InputError:
        """An error, to raise, that names the file and the line."""
        return InputError(f"{self.path}, line {self.line}: {cause}")

    def text(self, column: int) -> str:
        """A cell's text, which is blank past the end of the row."""
        return self.cells[column] if column < len(self.cells) else ""

    def number(self, column: int) -> float:
        """A cell as a finite number, or NaN where it is blank or says NaN, n/a or the like."""
        text = self.text(column)
        if not text or text.lower() in _MISSING:
            return math.nan
        if not _NUMBER.fullmatch(text):
            problem = "is not a plain number"
        elif ("." if self.decimal_comma else ",") in text:
            problem = "is ambiguous: use one decimal mark in the file, and no thousands separator"
        elif math.isfinite(value := float(text.replace(",", "."))):
            return value
        else:
            problem = "is too large"
        raise self.error(f"{reprlib.repr(text)} in column {column + 1} {problem}")

    def whole_number(self, column: int, name: str, least: int = 0) -> int:
        """A cell that counts something, such as a frame or an id."""
        value, text = self.number(column), self.text(column)
        if not (value.is_integer() and least <= value <= _LARGEST_COUNT):
            raise self.error(f"the {name} must be a whole number from {least}, not {text[:20]!r}")
        if re.fullmatch(r"\d{1,3}[.,]000", text) and value:
            raise self.error(f"the {name} {text!r} is ambiguous: write it without a separator")
        return int(value)

    def holds_text(self, column: int) -> bool:
        """Whether a cell has a word in it, and not a number, however badly typed."""
        return any(map(str.isalpha, self.text(column))) and not _is_value(self.text(column))

    @property
    def is_comment(self) -> bool:
        """Whether it starts with # or is a code fence."""
        return bool(_COMMENT.match(self.cells[0]))

    @property
    def value_count(self) -> int:
        """How many cells hold a number, or say that one is missing."""
        return sum(map(_is_value, self.cells))


def numbers(rows: Sequence[Row], column: int) -> np.ndarray:
    """A column of many rows, each cell as `Row.number` reads it."""
    with suppress(ValueError, IndexError):  # Plain numbers are read many times faster all at once.
        cells = [row.cells[column] for row in rows]
        values = np.array(cells, float)
        if np.isfinite(values).all() and "_" not in "".join(cells) and not rows[0].decimal_comma:
            return values
    return np.array([row.number(column) for row in rows])


def whole_numbers(rows: Sequence[Row], column: int, name: str) -> np.ndarray:
    """A column of many rows, each cell as `Row.whole_number` reads it."""
    values = numbers(rows, column)
    for row, plain in zip(rows, (values >= 0) & (values <= _LARGEST_COUNT), strict=True):
        if not (plain and row.cells[column].isdecimal()):
            row.whole_number(column, name)
    return values.astype(int)


@dataclass(frozen=True, slots=True)
class Table:
    """A file's text, which is split as it is read, so that a long one is never held as cells.

    Attributes:
        headings: The titles, the header and the like, above the data.
        opening: The first rows under those, comments included.
    """

    path: Path
    text: str
    separator: str
    decimal_comma: bool
    headings: list[Row]
    opening: list[Row]

    def body(self) -> Iterator[Row]:
        """Every row under the headings, comments included."""
        rows = _split(self.path, self.text, self.separator, self.decimal_comma)
        return islice(rows, len(self.headings), None)

    @property
    def rows(self) -> list[Row]:
        """Every row of data."""
        rows = [row for row in self.body() if not row.is_comment]
        check_no_total(rows)
        return rows


def read_table(
    path: Path,
    is_header: Callable[[Row], bool] = lambda row: False,
    member: str | None = None,
    limit: int = MAX_ANNOTATION_BYTES,
) -> Table:
    """Read a table. Its data start at the first row of numbers, or under a row that `is_header` accepts."""
    text = decode(path, read_bytes(path, member, limit))
    separator = _choose_separator(text)
    rows = list(islice(_split(path, text, separator), _OPENING_ROWS))
    start = _start_of_data(rows, is_header)
    # Between commas, a number can hold a comma only if it is quoted.
    possible = re.search(r'"\s*[+-]?\d*,\d' if separator == "," else ",", text)
    decimal_comma = bool(possible) and any(
        map(_has_decimal_comma, islice(_split(path, text, separator), start, None))
    )
    opening = [row._replace(decimal_comma=decimal_comma) for row in rows[start:]]
    return Table(path, text, separator, decimal_comma, rows[:start], opening)


def check_no_total(rows: list[Row]) -> None:
    """Refuse a last row of sums."""
    if len(rows) > 2 and _is_total(rows[-1], rows[:-1]):
        raise rows[-1].error("this row is the total of those above, and not a box: delete it")


def read_bytes(path: Path, member: str | None = None, limit: int = MAX_ANNOTATION_BYTES) -> bytes:
    """A file of annotations, or a `member` of a zip file of them, of at most `limit` bytes."""
    try:
        with (zipfile.Path(path, member) if member else path).open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise SourceError(f"cannot read {path}: {error.strerror or f'it holds no {member}'}") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise SourceError(f"cannot read {path} as a zip file: {error}") from error
    if len(data) > limit:
        raise InputError(f"{path} is larger than the limit of {limit // 2**20} MiB")
    return data


def decode(path: Path, data: bytes) -> str:
    """A file's text, with plain line ends."""
    # Tables are not prose, so the library is kept from judging the text: any that decodes will do.
    match = charset_normalizer.from_bytes(
        data, cp_isolation=_ENCODINGS, steps=1, chunk_size=1, threshold=math.inf, preemptive_behaviour=False
    ).best()
    if match is None or "\0" in str(match):
        raise InputError(f"{path} is not text in a known encoding: save it in UTF-8")
    return str(match).replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n")


def _has_decimal_comma(row: Row) -> bool:
    """A cell of 1,234 could be either kind of number. One of 1,5 settles it for the file."""
    return not row.is_comment and any(
        "," in cell and _NUMBER.fullmatch(cell) and not _MAYBE_THOUSANDS.fullmatch(cell) for cell in row.cells
    )


def _start_of_data(rows: list[Row], is_header: Callable[[Row], bool]) -> int:
    """How many rows are titles, the header, units and the like."""
    first = None  # the first row that is data, unless a header turns up under it
    for index, row in enumerate(rows):
        if is_header(row):
            return next((i for i in range(index + 1, len(rows)) if _has_figures(rows[i])), len(rows))
        if row.is_comment or not row.value_count or _is_note(row):
            continue
        first = index if first is None else first
        if row.value_count >= 4:  # enough for a box
            break
    return len(rows) if first is None else first


def _has_figures(row: Row) -> bool:
    """Whether a row under a header is meant as data, however badly typed, and is not a row of units."""
    return row.value_count > 0 or sum(cell[:1].isdigit() for cell in row.cells) > 1


def _is_note(row: Row) -> bool:
    """Whether a row names what it holds, as `fps,30` does."""
    return (
        row.cells[0][:1].isalpha()
        and not _is_value(row.cells[0])
        and row.value_count <= max(2, len(row.cells) / 2)
    )


def _is_total(last: Row, rows: list[Row]) -> bool:
    """Whether a spreadsheet's sums close the table. A target that is merely called Total does not add up."""

    def figure(row: Row, column: int) -> float:
        return row.number(column) if _NUMBER.fullmatch(row.text(column)) else 0.0

    if not any(map(_TOTAL.fullmatch, last.cells)):
        return False
    sums = [
        column
        for column in range(len(last.cells))
        if (total := figure(last, column))
        and math.isclose(total, sum(figure(row, column) for row in rows), rel_tol=0.01)
    ]
    return len(sums) >= 4  # enough for a box


def _is_value(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell)) or cell.lower() in _MISSING


def _choose_separator(text: str) -> str:
    """The separator that cuts the first lines into the most numbers, or a space if none cuts them."""
    lines = list(islice(filter(str.strip, _lines(text)), _SNIFFED_LINES))

    def merit(separator: str) -> tuple[int, int]:
        cells = [cell for line in lines if separator in line for cell in line.split(separator)]
        return sum(_is_value(cell.strip().strip('"')) for cell in cells), len(cells)

    best = max(_SEPARATORS, key=merit)
    return best if merit(best)[0] or not merit(" ")[0] else " "


def _lines(text: str) -> Iterator[str]:
    return (line[0] for line in re.finditer(r".*\n|.+", text))


def _split(path: Path, text: str, separator: str, decimal_comma: bool = False) -> Iterator[Row]:
    """Each row that is not blank."""
    for line, cells in spread_boxes(_cells(path, text, separator), text):
        yield Row(path, line, tuple(cells), decimal_comma)


def _cells(path: Path, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """The number of each row's first line, and its cells."""
    reader = csv.reader(_lines(text), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for raw in reader:
            if reader.line_num > line and any(_holds_rows(cell, separator) for cell in raw):
                raise InputError(
                    f"{path}, line {line}: a quotation mark is left open, and takes in later rows"
                )
            cells = list(map(str.strip, raw))
            while cells and not cells[-1]:
                cells.pop()
            # Files joined from several tools change separator part-way.
            if len(cells) == 1 and not _is_value(cells[0]):
                pieces = re.split(r"\s*[;,]\s*|\s+", cells[0])
                cells = pieces if all(map(_is_value, pieces)) else cells
            if cells:
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}; is a quotation mark left open?") from error


def _holds_rows(cell: str, separator: str) -> bool:
    """Whether a quoted cell runs on over rows of numbers. A label may well have two lines of text."""
    lines = (line.split(separator) for line in cell.split("\n")[1:])
    return any(sum(_is_value(piece.strip()) for piece in pieces) > 1 for pieces in lines)
