"""Ground-truth files, and the OTB folders that pair them with images."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tracker.base.box import Box
from tracker.base.errors import InputError
from tracker.base.tables.boxtable import POLYGON, Layout, check_pixels, read_box_table
from tracker.base.tables.delimited import Row, read_table
from tracker.base.tables.unnamed import is_share, needs_header, values_of
from tracker.media.images import list_images

# Subtract this from a box whose pixels count from 1, and add it on the way back.
ONE_BASED = np.array([1.0, 1.0, 0.0, 0.0])

_RECTANGLE = Layout(("x", "y", "w", "h"))
_POLYGON = Layout(POLYGON)
_TLP = Layout(("frame", "x", "y", "w", "h", "absent"))

# The numbers of the first and last annotated image, where a folder holds more.
_OTB_RANGES = {
    "david": (300, 770),
    "diving": (1, 215),
    "football1": (1, 74),
    "freeman3": (1, 460),
    "freeman4": (1, 283),
    "panda": (1, 1000),
    "tiger1": (6, 354),
}
_OTB_FILE = re.compile(r"groundtruth_rect(\.\d+)?\.(txt|csv)", re.IGNORECASE)


def read_ground_truth(path: Path, *, any_size: bool = False) -> np.ndarray:
    """Read one box a row, as (N, 4) x, y, w, h in the file's own origin, with NaN rows for absent.

    Without a header, a row is x, y, w, h, or the eight numbers of a polygon, or TLP's six columns.
    A negative size is refused unless `any_size` is set, as it is for the output of other trackers.
    """
    header, rows = read_box_table(path)
    if not rows:
        raise InputError(f"{path} holds no boxes: expected one row of x, y, w, h for each frame")
    layout = header or (_TLP if all(map(_is_tlp, rows)) else None)
    if layout and (column := layout.column("frame")) is not None:
        first = rows[0].number(column)
        for offset, row in enumerate(rows):
            if row.number(column) != first + offset:
                raise row.error("the frame numbers must rise by 1 a row; write NaN for an absent target")
    boxes = [_read_row(row, layout, any_size) for row in rows]
    if not any_size:
        check_pixels(path, boxes)
    if header is None:
        _check_unnamed(rows, layout)
    return np.array([box or [math.nan] * 4 for box in boxes])


def _is_tlp(row: Row) -> bool:
    return len(row.cells) == _TLP.width and row.number(_TLP.width - 1) in (0, 1)


def _check_unnamed(rows: list[Row], layout: Layout | None) -> None:
    """Refuse rows that have as many columns as TLP's or a polygon's, but whose values are not those."""
    example = "frame,x,y,w,h,score"
    if layout is _TLP and all(row.number(_TLP.width - 1) for row in rows):
        raise needs_header(rows[0], "its last column would make the target absent from every frame", example)
    if len(rows) > 2 and all(len(row.cells) == _POLYGON.width for row in rows):
        values = values_of(rows)
        counts_up = (np.diff(values, axis=0) == 1).all(axis=0)
        # A polygon that moves by a pixel a frame takes its other corners along.
        if (counts_up[0] and not counts_up[2::2].any()) or any(map(is_share, values.T)):
            raise needs_header(
                rows[0], "its eight columns hold a frame or a score, and not a polygon", example
            )


def _read_row(row: Row, layout: Layout | None, any_size: bool) -> Box | None:
    if re.fullmatch(r"m\d+", row.cells[0]) and not layout:
        raise row.error("this is a segmentation mask; only rectangles and polygons are read")
    count = len(row.cells)
    if layout is None:
        if count == 1 and (row.number(0) == 0 or math.isnan(row.number(0))):  # VOT writes a lone 0
            return None
        if count not in (_RECTANGLE.width, _POLYGON.width):
            raise row.error(
                f"expected 4 values (x, y, w, h) or 8 (a polygon), found {count}; "
                "other columns need a header that names x, y, w and h"
            )
        layout = _RECTANGLE if count == _RECTANGLE.width else _POLYGON
    if count > layout.width:
        raise row.error(f"{count} values stand under a header of {layout.width} columns")
    absent = layout.column("absent")
    if absent is not None and row.text(absent).lower() in ("1", "1.0", "true", "yes"):
        return None
    box = layout.box(row)
    if box is None or box.w == box.h == -1:
        return None
    if min(box.w, box.h) < 0 and not any_size:
        raise row.error(f"the box has a negative size, {box.w:g} by {box.h:g}")
    return box


def check_row_count(path: Path, rows: int, frames: int, source: Path) -> None:
    """Refuse ground truth that does not have one row for each frame."""
    if rows != frames:
        raise InputError(
            f"{path} has {rows} rows but {source} has {frames} frames "
            "(blank rows are skipped: write NaN for an absent target)"
        )


@dataclass(frozen=True, eq=False)
class OtbTarget:
    """One target of an OTB folder.

    Attributes:
        name: The folder's name, with `.1` or `.2` where it holds several targets.
        images: One for each box, or none where the folder holds ground truth alone.
        boxes: (N, 4) x, y, w, h, counted from 0.
    """

    name: str
    images: list[Path]
    boxes: np.ndarray


def otb_files(folder: Path) -> list[Path]:
    """The files in a folder that have the name of OTB ground truth."""
    return sorted(path for path in folder.glob("*") if _OTB_FILE.fullmatch(path.name))


def otb_targets(folder: Path) -> list[OtbTarget]:
    """The targets of an OTB sequence folder, in their annotated frame range; none for any other folder."""
    files = otb_files(folder)
    # Human4 comes with an empty file for a first target that was withdrawn.
    if len(files) > 1:
        files = [file for file in files if read_table(file).rows] or files
    name = folder.absolute().name if folder.name != ".." else folder.resolve().name
    targets = []
    for file in files:
        boxes = read_ground_truth(file) - ONE_BASED
        images = list_images(folder / "img") if (folder / "img").is_dir() else []
        if name.lower() in _OTB_RANGES:
            images, boxes = _cut_to_range(images, boxes, *_OTB_RANGES[name.lower()])
        if (folder / "img").is_dir():
            check_row_count(file, len(boxes), len(images), folder / "img")
        targets.append(OtbTarget(name + (Path(file.stem).suffix if len(files) > 1 else ""), images, boxes))
    return targets


def _cut_to_range(
    images: list[Path], boxes: np.ndarray, first: int, last: int
) -> tuple[list[Path], np.ndarray]:
    """Apply a built-in range where it explains the counts, and otherwise change nothing."""
    # Tiger1 has rows for the five frames that the original toolkit leaves out.
    rows = boxes[first - 1 :] if len(boxes) == last else boxes
    inside = [image for image in images if image.stem.isdecimal() and first <= int(image.stem) <= last]
    if len(rows) == last - first + 1 and len(inside) == (len(rows) if images else 0):
        return inside, rows
    return images, boxes
