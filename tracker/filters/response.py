"""Labels and peaks: the small maps that every filter shares. Index (0, 0) means no motion."""

import math

import numpy as np

from tracker.compute.jit import f32, helper, kernel


def shifts(size: int) -> np.ndarray:
    """The cyclic shift that each index stands for: 0, 1, 2, ..., -2, -1."""
    return (np.arange(size) + size // 2) % size - size // 2


def label_spectrum(rows: int, columns: int, sigma: float) -> np.ndarray:
    """The (real) spectrum of a Gaussian of `sigma` cells that peaks at no motion, flat."""
    down, across = (np.fft.fft(np.exp(-0.5 * (shifts(size) / sigma) ** 2)).real for size in (rows, columns))
    return np.outer(down, across).ravel()


def nearness_weights(rows: int, columns: int, falloff: float) -> np.ndarray:
    """exp(-falloff · shift²), flat."""
    return np.outer(*(np.exp(-falloff * shifts(size) ** 2) for size in (rows, columns))).ravel().astype(f32)


@kernel
def find_peak(response: np.ndarray, weights: np.ndarray, refine: bool) -> tuple[float, float, float]:
    """Weigh a (rows, columns) map in place, and give its peak's shift (down, right) in cells, and height."""
    rows, columns = response.shape
    flat = response.reshape(-1)
    for i in range(flat.size):
        flat[i] *= weights[i]
    best, top = 0, flat[0]
    for i in range(flat.size):
        if flat[i] > top:
            best, top = i, flat[i]
    row, column = best // columns, best % columns
    down = float(row if 2 * row < rows else row - rows)
    right = float(column if 2 * column < columns else column - columns)
    if refine:
        down += vertex(response[row - 1, column], top, response[(row + 1) % rows, column])
        right += vertex(response[row, column - 1], top, response[row, (column + 1) % columns])
    return down, right, float(top)


@helper
def vertex(before: float, top: float, after: float) -> float:
    """Where a peak lies between its neighbours, from -0.5 to 0.5.

    Filters are trained to answer with a Gaussian, so fit one (a parabola in logarithms) where possible.
    """
    left, right = float(top - before), float(top - after)
    if min(before, after) > 0.05 * top > 0:
        left, right = math.log(top / before), math.log(top / after)
    return min(max(0.5 * (left - right) / (left + right), -0.5), 0.5) if left + right > 0 else 0.0


@helper
def dot(a: np.ndarray, b: np.ndarray) -> float:
    """The scalar product of two lines of float32."""
    total = f32(0)
    for i in range(a.size):
        total += a[i] * b[i]
    return float(total)
