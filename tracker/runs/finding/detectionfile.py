"""The boxes that a detector has written to a file."""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from tracker.base.box import Box, is_in_frame
from tracker.base.errors import InputError
from tracker.base.limits import MAX_TARGETS
from tracker.base.tables.boxtable import Layout, check_pixels, read_box_table
from tracker.base.tables.delimited import Row
from tracker.results.formats.marks import from_cell
from tracker.runs.finding.detectors import Look
from tracker.runs.finding.found import Detections

_MOT, _PLAIN = Layout(("frame", "id", "x", "y", "w", "h")), Layout(("frame", "x", "y", "w", "h"))
_SCORE = re.compile(r"(?i)score|conf|prob")


def from_file(path: Path, frames: int, size: tuple[int, ...]) -> tuple[Look, int]:
    """The detections of a MOT det.txt or of a table without ids, and the usual step between their frames."""
    header, rows = read_box_table(path, needs=("frame",))
    if not rows:
        raise InputError(f"{path} holds no detections")
    layout = header or (_MOT if all(len(row.cells) > 6 or row.text(1) == "-1" for row in rows) else _PLAIN)
    if not header and layout is _PLAIN and any(len(row.cells) > 6 for row in rows):
        raise InputError(
            f"{path} has rows of different lengths: give it a header, such as frame,x,y,w,h,score"
        )
    cells = header.header.cells if header and header.header else ()
    score = (
        next((column for column, name in enumerate(cells) if _SCORE.search(name)), None)
        if header
        else layout.width
    )
    id = layout.column("id")
    # MOTChallenge counts frames and pixels from 1.
    origin = int(layout is _MOT or (id is not None and all(row.text(id) == "-1" for row in rows)))
    by_frame: dict[int, list[tuple[Box, float, str]]] = defaultdict(list)
    for row in rows:
        frame = row.whole_number(layout.keys.index("frame"), "frame", least=origin) - origin
        if frame >= frames:
            raise row.error(f"the video has only {frames:,} frames, counted from {origin}")
        listed, box = by_frame[frame], layout.box(row)
        if box and box.w > 0 and box.h > 0:
            listed.append(
                (box._replace(x=box.x - origin, y=box.y - origin), _score(row, score), _label(row, layout))
            )
        if len(listed) > MAX_TARGETS:
            raise row.error(f"this is past the limit of {MAX_TARGETS:,} detections in a frame")
    boxes = [box for listed in by_frame.values() for box, _, _ in listed]
    check_pixels(path, boxes)
    if 2 * sum(not is_in_frame(box, *size) for box in boxes) > len(boxes):
        raise InputError(
            f"most boxes in {path} lie outside the {size[0]}x{size[1]} picture: is it of another video?"
        )

    def look(index: int, image: np.ndarray) -> Detections | None:
        if not (listed := by_frame.get(index)):
            return None
        listed = [detection for detection in listed if is_in_frame(detection[0], *size)]
        places = np.reshape([box for box, _, _ in listed], (-1, 4))
        scores = np.array([score for _, score, _ in listed])
        return Detections(places, scores, tuple(label for _, _, label in listed))

    return look, int(np.median(np.diff(sorted(by_frame)))) if len(by_frame) > 1 else 1


def _score(row: Row, column: int | None) -> float:
    return 1.0 if column is None else float(np.nan_to_num(row.number(column), nan=1.0))


def _label(row: Row, layout: Layout) -> str:
    column = layout.column("label")
    return "" if column is None else from_cell(row.text(column))
