"""Weights over the cells of a patch, each flat over rows × columns."""

import numpy as np

from tracker.maths.compute.jit import f32

_FADE_CELLS = 2.5


def cosine_window(rows: int, columns: int) -> np.ndarray:
    """The Hann window, which hides the seam where a cyclic shift wraps."""
    return np.outer(np.hanning(rows), np.hanning(columns)).ravel().astype(f32)


def flat_window(rows: int, columns: int) -> np.ndarray:
    """Fades only the rim, for searches in which the target may be anywhere in the patch."""
    down, across = (np.minimum((size / 2 - _from_middle(size)) / _FADE_CELLS, 1) for size in (rows, columns))
    return np.outer(down, across).ravel().astype(f32)


def box_window(rows: int, columns: int, height: float, width: float) -> np.ndarray:
    """The share of each cell that a centred box of that many cells covers."""
    down, across = (
        np.minimum(np.maximum(extent / 2 + 0.5 - _from_middle(size), 0), 1)
        for size, extent in ((rows, height), (columns, width))
    )
    return np.outer(down, across).ravel().astype(f32)


def _from_middle(size: int) -> np.ndarray:
    return np.abs(np.arange(size) - (size - 1) / 2)
