"""Ground-truth files, and the OTB folders that pair them with images."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tracker.errors import InputError
from tracker.formats.table import Row, read_table
from tracker.limits import MAX_COORDINATE
from tracker.media.images import list_images

# Subtract this from a box whose pixels count from 1, and add it on the way back.
ONE_BASED = np.array([1.0, 1.0, 0.0, 0.0])

_COLUMN_NAMES = {
    "frame": ("frame", "frameid", "frameindex", "framenumber"),
    "x": ("x", "left", "x1", "xmin", "xtl"),
    "y": ("y", "top", "y1", "ymin", "ytl"),
    "w": ("w", "width"),
    "h": ("h", "height"),
    "right": ("right", "x2", "xmax", "xbr"),
    "bottom": ("bottom", "y2", "ymax", "ybr"),
    "cx": ("cx", "xc", "centerx", "centrex", "xcenter", "xcentre"),
    "cy": ("cy", "yc", "centery", "centrey", "ycenter", "ycentre"),
    **{name: (name,) for name in ("x3", "y3", "x4", "y4")},
}
_RECTANGLE = ("x", "y", "w", "h")
_CENTERED = ("cx", "cy", "w", "h")
_POLYGON = ("x", "y", "right", "bottom", "x3", "y3", "x4", "y4")
_CORNERS = _POLYGON[:4]
_ABSENT = (math.nan,) * 4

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

    A row is x, y, w, h, or the eight numbers of a polygon, which gives its bounding box. A header
    may put the columns in any order, among others, and may name corners or a centre instead.
    A negative size is refused unless `any_size` is set, as it is for the output of other trackers.
    """
    table = read_table(path)
    if not table.rows:
        raise InputError(f"{path} holds no boxes: expected one row of x, y, w, h for each frame")
    columns = table.columns(_COLUMN_NAMES)
    shapes = (_RECTANGLE, _POLYGON, _CORNERS, _CENTERED)
    shape = next((shape for shape in shapes if columns.keys() >= set(shape)), None)
    if shape is None and not columns.items() <= {name: i for i, name in enumerate(_RECTANGLE)}.items():
        missing = ", ".join(name for name in _RECTANGLE if name not in columns)
        raise table.headings[-1].error(f"the header has no column for {missing}")
    if "frame" in columns:
        first = table.rows[0].number(columns["frame"])
        for offset, row in enumerate(table.rows):
            if row.number(columns["frame"]) != first + offset:
                raise row.error("the frame numbers must rise by 1 a row; write NaN for an absent target")
    width = max((len(heading.cells) for heading in table.headings), default=0)
    boxes = []
    for row in table.rows:
        if shape and len(row.cells) > width:
            raise row.error(f"{len(row.cells)} values stand under a header of {width} columns")
        box = _to_box(row, shape, [columns[name] for name in shape]) if shape else _read_unnamed(row)
        if min(box[2:]) < 0 and not any_size:
            raise row.error(f"the box has a negative size, {box[2]:g} by {box[3]:g}")
        boxes.append(box)
    return np.array(boxes)


def _read_unnamed(row: Row) -> tuple[float, ...]:
    count = len(row.cells)
    if re.fullmatch(r"m\d+", row.cells[0]):
        raise row.error("this is a segmentation mask; only rectangles and polygons are read")
    if count == 1 and math.isnan(row.number(0)):
        return _ABSENT
    if count not in (4, 8):
        raise row.error(
            f"expected 4 values (x, y, w, h) or 8 (a polygon), found {count}; "
            "other columns need a header that names x, y, w and h"
        )
    return _to_box(row, _RECTANGLE if count == 4 else _POLYGON, list(range(count)))


def _to_box(row: Row, shape: tuple[str, ...], columns: list[int]) -> tuple[float, ...]:
    values = [row.number(column) for column in columns]
    missing = [column for column, value in zip(columns, values, strict=True) if math.isnan(value)]
    if len(missing) == len(values):
        return _ABSENT
    if missing:
        raise row.error(f"column {missing[0] + 1} has no number; for an absent target make them all NaN")
    if max(map(abs, values)) > MAX_COORDINATE:
        raise row.error(f"a value is past the limit of {MAX_COORDINATE:,.0f} pixels")
    x, y, w, h = values[:4]
    if shape == _POLYGON:
        x, y = min(values[::2]), min(values[1::2])
        w, h = max(values[::2]) - x, max(values[1::2]) - y
    elif shape == _CORNERS:
        w, h = w - x, h - y
    elif shape == _CENTERED:
        x, y = x - w / 2, y - h / 2
    return _ABSENT if w == h == -1 else (x, y, w, h)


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
