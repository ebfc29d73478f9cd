"""Tables that hold a whole box in one cell, as Ultralytics writes {'x1': 73.0, 'y1': 98.0, ...}."""

import re
from collections.abc import Iterator

Lines = Iterator[tuple[int, list[str]]]  # The number of each row's line, and its cells.

_BOX = re.compile(r"""\{['"]+x1['"]+:""")
_ENTRY = re.compile(r"""['"](\w+)['"]: *([^,}]*)""")


def spread_boxes(rows: Lines, text: str) -> Lines:
    """The `rows` of a `text`, with a column for each value of such a box, under that value's name."""
    return _spread(rows) if _BOX.search(text) else rows


def _spread(rows: Lines) -> Lines:
    above = []
    for line, cells in rows:
        above.append((line, cells))
        if columns := [column for column, cell in enumerate(cells) if _BOX.match(cell)]:
            break
    else:
        yield from above
        return
    column = columns[0]
    names = [name for name, _ in _ENTRY.findall(cells[column])]
    for part in (above, rows):
        for line, cells in part:
            if column < len(cells):
                entries = dict(_ENTRY.findall(cells[column]))
                is_heading = cells[column] and not entries
                cells[column : column + 1] = (
                    names if is_heading else [entries.get(name, "") for name in names]
                )
            yield line, cells
