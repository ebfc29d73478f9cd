"""Answers as rows of numbers, and the named columns that users get of them."""

from array import array
from typing import Any

import numpy as np

from tracker.base.box import Box
from tracker.engine.result import Result
from tracker.results.answers import TrackedFrame
from tracker.results.measuring.sameness import PictureLog, Repeated

COLUMNS = ("x", "y", "w", "h", "confidence", "found", "doubt", "turn")
BOX = slice(0, 4)
# A doubt is 0, or up to 1 for how much the frame needs a look. A turn is in degrees since the frame before,
# so that a stretch does not depend on those before it.
CONFIDENCE, FOUND, DOUBT, TURN = range(4, len(COLUMNS))
_BLANK_UNLESS = np.array([np.nan, 0.0])


def blank_rows(count: int) -> np.ndarray:
    """Rows of NaN, which stand for frames without the target and for those not yet tracked."""
    return np.full((count, len(COLUMNS)), np.nan)


def mark_row(box: Box) -> np.ndarray:
    """The row of a frame on which the user gave the box."""
    return np.array([*box, 1.0, 1.0, 0.0, 0.0])


def row_of(result: Result, doubt: float = 0.0) -> tuple[float, ...]:
    """An answer as a row, whose last value is the whole angle."""
    return *result.box, result.confidence, result.found, doubt, result.angle


def columns(frame: Any, time: Any, id: Any, row: Any, *, doubt: bool, angle: bool) -> dict[str, Any]:
    """Those of the CSV, for one row or for an array of each of its values. Not every run has the last two.

    The box is NaN while a target is lost, since a held one would read as a resting target.
    """
    *box, confidence, found, doubted, turn = row
    blank = _BLANK_UNLESS[(found > 0) * 1]
    x, y, w, h = (side + blank for side in box)
    named = {"frame": frame, "time": time, "id": id, "x": x, "y": y, "w": w, "h": h}
    named |= {"cx": x + w / 2, "cy": y + h / 2, "confidence": confidence, "found": found > 0}
    return named | ({"doubt": doubted > 0} if doubt else {}) | ({"angle": turn + blank} if angle else {})


class TableBuilder:
    """Gathers the answers of a run's frames, and what they say of `repeated` pictures."""

    def __init__(self) -> None:
        self._values, self._ids = array("d"), array("q")
        self.repeated: Repeated = PictureLog().repeated

    def add(self, frame: TrackedFrame) -> None:
        self.repeated = frame.repeated or self.repeated
        for target in frame.targets:
            self._values.extend((frame.index, frame.time, *row_of(target, target.doubt)))
            self._ids.append(target.id)

    def columns(self) -> dict[str, np.ndarray]:
        frames, times, *rows = np.array(self._values).reshape(-1, 2 + len(COLUMNS)).T
        return columns(frames.astype(int), times, np.array(self._ids), rows, doubt=True, angle=False)


def overlaps(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Intersection over union, row by row. A box that is NaN or empty overlaps nothing."""
    ends = np.minimum(a[:, :2] + a[:, 2:4], b[:, :2] + b[:, 2:4])
    shared = np.maximum(ends - np.maximum(a[:, :2], b[:, :2]), 0).prod(axis=1)
    union = a[:, 2:4].prod(axis=1) + b[:, 2:4].prod(axis=1) - shared
    return np.minimum(np.divide(shared, union, out=np.zeros(len(union)), where=union > 0), 1)


def runs(flags: np.ndarray) -> list[tuple[int, int]]:
    """The first and last index of each run of true values."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return [(first, stop - 1) for first, stop in zip(edges[::2], edges[1::2], strict=True)]
