"""The boxes that a detector has written to a file."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tracker.base.errors import InputError
from tracker.base.limits import MAX_TARGETS
from tracker.base.tables.boxtable import check_pixels, stream_box_table
from tracker.base.tables.delimited import Row, numbers, whole_numbers
from tracker.results.formats.marks import from_cell
from tracker.runs.finding.detectioncolumns import Columns, named_columns, proven_columns
from tracker.runs.finding.detectors import Look
from tracker.runs.finding.found import Detections

_MOST_BYTES = 2**30  # An hour of a busy street takes about a tenth of this.
_BATCH = 5_000  # Rows that are held as text at a time. The first batch shows what the columns are.


class _Listing(NamedTuple):
    """An array for each value of the file's rows. A label is a number, by order of appearance."""

    lines: np.ndarray
    frames: np.ndarray
    boxes: np.ndarray
    scores: np.ndarray
    labels: np.ndarray


def from_file(path: Path, frames: int, size: tuple[int, ...]) -> tuple[Look, int]:
    """The detections of a MOT det.txt or of a table with frames, and the usual step between their frames."""
    listing, names = _read(path, frames, size)
    seen, counts = np.unique(listing.frames, return_counts=True)
    if counts.max(initial=0) > MAX_TARGETS:
        line = listing.lines[listing.frames == seen[counts.argmax()]][MAX_TARGETS]
        raise InputError(
            f"{path}, line {line}: this is past the limit of {MAX_TARGETS:,} detections in a frame"
        )
    corners, sides = listing.boxes[:, :2], listing.boxes[:, 2:]
    sized = (sides > 0).all(axis=1)
    check_pixels(path, listing.boxes)
    inside = sized & ((corners < size) & (corners + sides > 0)).all(axis=1)
    if 2 * inside.sum() < sized.sum():
        raise InputError(
            f"most boxes in {path} lie outside the {size[0]}x{size[1]} picture: is it of another video?"
        )
    if 2 * (sides < 0).any(axis=1).sum() > sized.sum():
        raise InputError(
            f"many boxes in {path} have a negative size: does its header name the right columns?"
        )
    kept = np.flatnonzero(inside)[np.argsort(listing.frames[inside], kind="stable")]
    _, indices, boxes, scores, labels = (column[kept] for column in listing)

    def look(index: int, image: np.ndarray) -> Detections | None:
        here = np.arange(*np.searchsorted(indices, (index, index + 1)))
        if not len(here):
            return None
        return Detections(boxes[here], scores[here], tuple(names[label] for label in labels[here]))

    return look, int(np.median(np.diff(seen))) if len(seen) > 1 else 1


def _read(path: Path, frames: int, size: tuple[int, ...]) -> tuple[_Listing, list[str]]:
    """The file's rows, with frames and pixels from 0, and the text of each label."""
    header, rows = stream_box_table(path, needs=("frame",), limit=_MOST_BYTES)
    batches: Iterator[list[Row]] = iter(lambda: list(islice(rows, _BATCH)), [])
    first = next(batches, None)
    if first is None:
        raise InputError(f"{path} holds no detections")
    columns = named_columns(header, first) if header else proven_columns(first, size)
    cells: dict[str, int] = {}
    parts = [_listed(batch, columns, cells) for batch in chain([first], batches)]
    listing = _Listing(*map(np.concatenate, zip(*parts, strict=True)))
    # A frame 0 shows that a file counts from 0, and a frame just past the video's last that it counts from 1.
    from_one = listing.frames.min() > 0 and (columns.is_mot or listing.frames.max() == frames)
    listing.frames[:] -= from_one
    listing.boxes[:, :2] -= from_one and columns.is_mot
    if len(late := listing.lines[listing.frames >= frames]):
        raise InputError(
            f"{path}, line {late[0]}: the video has only {frames:,} frames, counted from {from_one:d}"
        )
    if np.isin(listing.scores, (-1, 0)).all():  # That is how MOTChallenge's files leave a column blank.
        listing.scores[:] = 1
    # A table of floats spells the class 2 as 2.0.
    return listing, [re.sub(r"^(\d+)[.,]0+(e\+00)?$", r"\1", from_cell(cell)) for cell in cells]


def _listed(rows: list[Row], columns: Columns, cells: dict[str, int]) -> _Listing:
    """Some rows as arrays. `cells` gathers the labels, each with its number."""
    layout, score, label = columns.layout, columns.score, columns.label
    longest = max(rows, key=lambda row: len(row.cells))
    if len(longest.cells) > layout.width and not columns.is_mot:
        raise longest.error(
            f"expected at most {layout.width} values, found {len(longest.cells)}; "
            "give the file a header that names them all, and quote a label with commas"
        )
    boxes = layout.boxes(rows)
    if columns.flag is not None:
        boxes[numbers(rows, columns.flag) == 0] = np.nan
    return _Listing(
        np.array([row.line for row in rows]),
        whole_numbers(rows, layout.keys.index("frame"), "frame"),
        boxes,
        np.ones(len(rows)) if score is None else np.nan_to_num(numbers(rows, score), nan=1.0),
        np.array([cells.setdefault("" if label is None else row.text(label), len(cells)) for row in rows]),
    )
