"""Delimited text as people save it: any common encoding, line end and separator."""

import codecs
import csv
import io
import math
import re
import reprlib
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from tracker.errors import InputError, SourceError
from tracker.limits import MAX_ANNOTATION_BYTES

_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_MISSING = frozenset({"nan", "-nan", "na", "n/a", "#n/a", "null", "none"})
# A spreadsheet's #N/A, #DIV/0! or ##### is a cell, not a comment.
_COMMENT = re.compile(r"```|#(?![A-Z/0]+[!?]?$|#+$)")
_SEPARATORS = ";\t,|"
_SNIFFED_LINES = 50
# UTF-32 comes first because its little-endian mark starts with that of UTF-16.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


@dataclass(frozen=True, slots=True)
class Row:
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


@dataclass(frozen=True, slots=True)
class Table:
    """A file's `rows`, from the first that holds a number, and the titles and `headings` above them."""

    path: Path
    headings: list[Row]
    rows: list[Row]

    def columns(self, names: Mapping[str, Collection[str]]) -> dict[str, int]:
        """Find the columns that the header names, given each one's lower-case spellings.

        Case, punctuation and a unit in brackets are ignored. Without a header the result is empty.
        """
        keys = {spelling: key for key, spellings in names.items() for spelling in spellings}
        best: dict[str, int] = {}
        for heading in self.headings:
            found: dict[str, int] = {}
            for column, cell in enumerate(heading.cells):
                key = keys.get(re.sub(r"[(\[].{0,20}[)\]]|[\W_]", "", cell.lower()))
                if key is not None and found.setdefault(key, column) != column:
                    raise heading.error(f"the header has two columns for {key}")
            best = max(best, found, key=len)
        return best


def read_table(path: Path) -> Table:
    """Read a table, skipping blank rows, code fences and comments that start with #."""
    text = _read_text(path)
    headings: list[Row] = []
    body: list[tuple[int, tuple[str, ...]]] = []
    for line, cells in _split(path, text):
        if not _COMMENT.match(cells[0]) and (body or any(map(_is_value, cells))):
            body.append((line, cells))
        elif not body:
            headings.append(Row(path, line, cells))
    # "1,234" alone could be either kind of number. One "1,5" settles it for the file.
    decimal_comma = any(
        "," in cell and _NUMBER.fullmatch(cell) and not _MAYBE_THOUSANDS.fullmatch(cell)
        for _, cells in body
        for cell in cells
    )
    return Table(path, headings, [Row(path, line, cells, decimal_comma) for line, cells in body])


def _read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_ANNOTATION_BYTES + 1)
    except OSError as error:
        raise SourceError(f"cannot read {path}: {error.strerror}") from error
    if len(data) > MAX_ANNOTATION_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_ANNOTATION_BYTES // 2**20} MiB")
    marked = [encoding for mark, encoding in _MARKS.items() if data.startswith(mark)]
    for encoding in marked[:1] or ["utf-8", "cp1252"]:
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return text.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n")
    raise InputError(f"{path} is not text in a known encoding: save it as CSV in UTF-8")


def _is_value(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell)) or cell.lower() in _MISSING


def _choose_separator(text: str) -> str:
    """The separator that cuts the first lines into the most numbers, or a space if none cuts them."""
    lines = list(islice(filter(str.strip, io.StringIO(text)), _SNIFFED_LINES))

    def merit(separator: str) -> tuple[int, int]:
        cells = [cell for line in lines if separator in line for cell in line.split(separator)]
        return sum(_is_value(cell.strip().strip('"')) for cell in cells), len(cells)

    best = max(_SEPARATORS, key=merit)
    return best if merit(best)[0] or not merit(" ")[0] else " "


def _split(path: Path, text: str) -> Iterator[tuple[int, tuple[str, ...]]]:
    """Each row that is not blank, with the number of its first line."""
    reader = csv.reader(io.StringIO(text), delimiter=_choose_separator(text), skipinitialspace=True)
    line = 1
    try:
        for raw in reader:
            cells = [cell.strip() for cell in raw]
            while cells and not cells[-1]:
                cells.pop()
            # Files joined from several tools change separator part-way.
            if len(cells) == 1 and not _is_value(cells[0]):
                pieces = re.split(r"\s*[;,]\s*|\s+", cells[0])
                cells = pieces if all(map(_is_value, pieces)) else cells
            if cells:
                yield line, tuple(cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}; is a quotation mark left open?") from error
