"""The tables in which `batch` sums up all its videos."""

import contextlib
import csv
import io
from collections.abc import Mapping

import numpy as np

from tracker.base.files import FileDraft
from tracker.results.formats.marks import as_cell
from tracker.results.formats.measures import as_csv, write_for_spreadsheets
from tracker.results.measuring.summary import Table

_Row = dict[str, str]


def write_together(file: FileDraft, tables: Mapping[str, Table | None]) -> list[str]:
    """Write each source's table. One that has none keeps its rows from the earlier file.

    Returns the names of those that kept any. A zone that only some have is blank in the others.
    """
    earlier: list[_Row] = []
    if file.target and None in tables.values():
        with contextlib.suppress(OSError, csv.Error):  # A file that is not ours is kept beside the new one.
            earlier = _rows_of(file.target.read_text("utf-8-sig", "replace"))
    rows, kept = [], []
    for name, table in tables.items():
        if table is not None:
            rows += _rows_of(as_csv(table | {"source": np.full(len(table["source"]), name)}))
        elif old := [row for row in earlier if row.get("source") == as_cell(name)]:
            rows += old
            kept.append(name)
    headers = [list(table) for table in tables.values() if table] + [list(row) for row in rows]
    columns = dict.fromkeys(column for header in headers for column in header)
    writer = csv.DictWriter(text := io.StringIO(), list(columns), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    write_for_spreadsheets(file, text.getvalue())
    return kept


def _rows_of(text: str) -> list[_Row]:
    return list(csv.DictReader(io.StringIO(text, newline="")))
