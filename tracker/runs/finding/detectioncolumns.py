"""Which columns of a detector's file hold what: by its header or, without one, by what its values prove."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tracker.base.tables.boxtable import Layout, check_pixels, without_picture_size
from tracker.base.tables.delimited import Row, numbers
from tracker.base.tables.unnamed import is_flag, is_share, is_whole, needs_header, values_of
from tracker.results.formats.imports import MOT, MOT_SCORE
from tracker.results.table import runs

_SCORE = re.compile(r"(?i)score|conf|prob")
_CLASS_NUMBER = re.compile(r"(?i)cls|(class|cls|category|label)[\W_]?(id|idx|index)")
_BOX = ("x", "y", "w", "h")
_EXAMPLES = "frame,x,y,w,h,score,class or frame,class,x1,y1,x2,y2"
_MOT_TRUTH_WIDTH, _MOT_WIDTH = 9, 10


@dataclass(frozen=True)
class Columns:
    """Where the frame and the box are, and the score and the label if the file has them.

    Attributes:
        is_mot: Whether they are MOTChallenge's, which counts frames and pixels from 1.
        flag: In ground truth, the column that is 0 for a row to be ignored.
    """

    layout: Layout
    score: int | None = None
    label: int | None = None
    is_mot: bool = False
    flag: int | None = None


def named_columns(header: Layout, rows: list[Row]) -> Columns:
    """Those of a file with a header, from its first rows."""
    names = header.names
    score = next((column for column, name in enumerate(names) if _SCORE.search(name)), None)
    label = header.column("label")
    if label is None:
        label = next((column for column, name in enumerate(names) if _CLASS_NUMBER.fullmatch(name)), None)
    is_mot = header.keys[: MOT.width] == MOT.keys and not any(row.holds_text(1) for row in rows)
    is_mot = is_mot and bool((numbers(rows, 1) == -1).all())
    return Columns(without_picture_size(header, rows), score, label, is_mot)


def proven_columns(rows: list[Row], size: Sequence[int]) -> Columns:
    """Those of a file without a header, from its first rows and the picture's size.

    Raises:
        InputError: The values allow more than one reading.
    """
    if (width := max(len(row.cells) for row in rows)) <= len(_BOX):
        raise rows[0].error(f"a detection needs a frame and a box, but this table has only {width} columns")
    values = values_of(rows)
    columns = _as_mot(values) or _round_a_box(rows, values)
    x, y, w, h = columns.layout.boxes(rows).T
    could_be_corners = not ((w <= x) | (h <= y)).any()
    if columns.is_mot:  # It says what its sizes are, so they are doubted only if they do not fit the picture.
        could_be_corners &= bool(np.mean((x + w > size[0] + 1) | (y + h > size[1] + 1)) > 0.25)
        could_be_corners &= not ((w > size[0] + 1) | (h > size[1] + 1)).any()
    if could_be_corners:
        raise needs_header(
            rows[0],
            "its boxes could be a corner and a size, or two corners",
            "frame,x,y,w,h or frame,x1,y1,x2,y2",
        )
    return columns


def _as_mot(values: np.ndarray) -> Columns | None:
    """MOTChallenge's detections have the id -1. Its tracks are told by the columns after the box."""
    width = values.shape[1]
    if width >= MOT.width and (values[:, 1] == -1).all():
        return Columns(MOT, MOT_SCORE if width > MOT_SCORE else None, is_mot=True)
    if width not in (_MOT_TRUTH_WIDTH, _MOT_WIDTH) or not is_whole(values[:, :2]):
        return None
    flags, last = values[:, MOT_SCORE], values[:, -1]
    has_own_ids = len(np.unique(values[:, :2], axis=0)) == len(values)
    if has_own_ids and is_flag(flags) and flags.any() and (abs(last) <= 1).all():
        return Columns(MOT, is_mot=True, flag=MOT_SCORE)
    return Columns(MOT, MOT_SCORE, is_mot=True) if (last == -1).all() else None


def _round_a_box(rows: list[Row], values: np.ndarray) -> Columns:
    """A frame, and then four columns in pixels that scores or words set apart from any others."""
    others = range(1, values.shape[1])
    words = [column for column in others if np.isnan(values[:, column]).all()]
    shares = [column for column in others if is_share(values[:, column])]
    if len(shares) >= len(_BOX):
        check_pixels(rows[0].path, values[:, shares[: len(_BOX)]])
    # Where a height could stand, 0 or 1 is none.
    flags = [column for column in others[len(_BOX) :] if is_flag(values[:, column])]
    in_pixels = ~np.isin(np.arange(values.shape[1]), [0, *words, *shares, *flags])
    spans = [range(first, last + 1) for first, last in runs(in_pixels) if last + 1 - first >= len(_BOX)]
    if [len(span) for span in spans] != [len(_BOX)]:
        raise needs_header(rows[0], "its values do not show which columns are the box", _EXAMPLES)
    if not is_whole(values[:, 0]) or (np.diff(values[:, 0]) < 0).any():
        raise needs_header(rows[0], "its first column does not count up as frames do", _EXAMPLES)
    (box,) = spans
    keys = ("frame", *[""] * (box.start - 1), *_BOX, *[""] * (values.shape[1] - box.stop))
    rest = [column for column in others if column not in (*box, *words, *shares)]
    if len(rest) > 1 or len(shares) > 1 or (rest and not shares and not flags):
        raise needs_header(rows[0], "its values do not show what the columns beside the box are", _EXAMPLES)
    # Beside a score, one column of whole numbers is the class.
    classes = [column for column in rest if shares and is_whole(values[:, column])]
    labels = [column for column in words if any(row.text(column) for row in rows)] + classes
    return Columns(Layout(keys), shares[0] if shares else None, labels[0] if labels else None)
