"""Labels and peaks: the small maps that every filter shares. Index (0, 0) means no motion."""

import math

import numpy as np

from tracker.maths.compute.jit import f32, helper, index, kernel


def shifts(size: int) -> np.ndarray:
    """The cyclic shift that each index stands for: 0, 1, 2, ..., -2, -1."""
    return (np.arange(size) + size // 2) % size - size // 2


def label_spectrum(rows: int, columns: int, sigma: float) -> np.ndarray:
    """The (real) spectrum of a Gaussian of `sigma` cells that peaks at no motion, flat."""
    down, across = (np.fft.fft(np.exp(-0.5 * (shifts(size) / sigma) ** 2)).real for size in (rows, columns))
    return np.outer(down, across).ravel()


@kernel
def find_peak(flat: np.ndarray, columns: int, falloff: float, refine: bool) -> tuple[float, float, float]:
    """The best peak of a flat map: its shift (down, right) in cells, and its height.

    Heights fall by exp(-falloff · shift²).
    """
    rows = flat.size // columns
    response, highest = flat.reshape(rows, columns), flat[0]
    for i in range(flat.size):
        highest = max(highest, flat[i])
    row = column = 0
    top, least = -np.inf, min(highest, f32(0.5) * highest)
    for i in range(flat.size):
        if flat[i] < least:
            continue
        r, c = i // columns, i % columns
        around = flat[i]
        for k in range(9):
            around = max(around, response[(r + k // 3 - 1) % rows, (c + k % 3 - 1) % columns])
        if around > flat[i]:
            continue
        height = flat[i] * math.exp(-falloff * (_shift(r, rows) ** 2 + _shift(c, columns) ** 2))
        if height > top:
            row, column, top = r, c, height
    down, right = _shift(row, rows), _shift(column, columns)
    if refine:
        lower, further = (
            _vertex_of_line(response.T, column, row, 0.0),
            _vertex_of_line(response, row, column, 0.0),
        )
        # A slanting peak lies elsewhere on the next line, so each is found again through the other.
        down += _vertex_of_line(response.T, column, row, further)
        right += _vertex_of_line(response, row, column, lower)
    return down, right, max(top, 0.0)


@helper
def _shift(place: int, size: int) -> float:
    return float(place if 2 * place < size else place - size)


@helper
def _vertex_of_line(response: np.ndarray, line: int, place: int, aside: float) -> float:
    """The peak near `place` on a row that is `aside` of `line`."""
    other, size, share = (line + (1 if aside > 0 else -1)) % len(response), response.shape[1], abs(aside)
    before = response[line, place - 1] * (1 - share) + response[other, place - 1] * share
    top = response[line, place] * (1 - share) + response[other, place] * share
    after = response[line, (place + 1) % size] * (1 - share) + response[other, (place + 1) % size] * share
    return _vertex(before, top, after)


@helper
def _vertex(before: float, top: float, after: float) -> float:
    """Where a peak lies between its neighbours, from -0.5 to 0.5.

    Filters are trained to answer with a Gaussian, so fit one (a parabola in logarithms) where possible.
    """
    left, right = float(top - before), float(top - after)
    if min(before, after) > 0.05 * top > 0:
        left, right = math.log(top / before), math.log(top / after)
    return min(max(0.5 * (left - right) / (left + right), -0.5), 0.5) if left + right > 0 else 0.0


@kernel
def dot(a: np.ndarray, b: np.ndarray) -> float:
    """The scalar product of two lines of float32."""
    total = f32(0)
    for i in range(a.size):
        total += a[i] * b[i]
    return float(total)


@kernel
def blend(mean: np.ndarray, new: np.ndarray, rate: float) -> None:
    """Move a line of float32 towards another by `rate`."""
    for i in range(mean.size):
        mean[i] += f32(rate) * (new[i] - mean[i])


@kernel
def box_mean(
    cells: np.ndarray, columns: int, down: float, right: float, height: float, width: float
) -> float:
    """The mean of a flat map over a box of that many cells, and at least one, that far from the middle."""
    rows, total = cells.size // columns, f32(0)
    top, bottom = _span(rows, down, height)
    left, end = _span(columns, right, width)
    for row in range(top, bottom):
        for column in range(left, end):
            total += cells[index(row * columns + column)]
    return float(total) / ((bottom - top) * (end - left))


@helper
def _span(size: int, offset: float, extent: float) -> tuple[int, int]:
    first = min(max(int((size - extent + 1) / 2 + offset), 0), size - 1)
    return first, min(max(int((size + extent + 1) / 2 + offset), first + 1), size)
