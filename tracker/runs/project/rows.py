"""A target's path as an array, with one row a frame."""

import numpy as np

from tracker.base.box import Box

COLUMNS = ("x", "y", "w", "h", "confidence", "found", "doubt", "turn")
BOX = slice(0, 4)
# A doubt is 0, or up to 1 for how much the frame needs a look. A turn is in degrees since the frame before,
# so that a stretch does not depend on those before it.
CONFIDENCE, FOUND, DOUBT, TURN = range(4, len(COLUMNS))


def blank_rows(count: int) -> np.ndarray:
    """Rows of NaN, which stand for frames without the target and for those not yet tracked."""
    return np.full((count, len(COLUMNS)), np.nan)


def mark_row(box: Box) -> np.ndarray:
    """The row of a frame on which the user gave the box."""
    return np.array([*box, 1.0, 1.0, 0.0, 0.0])


def runs(flags: np.ndarray) -> list[tuple[int, int]]:
    """The first and last index of each run of true values."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return [(first, stop - 1) for first, stop in zip(edges[::2], edges[1::2], strict=True)]
