"""Nine channels that say which way the edges in each 4×4 cell run.

Nearly all that a filter uses of fHOG's 31 channels lies in the first harmonics of its histograms. So the sums
of m·exp(ikθ), for k from 0 to 4, are taken straight from the gradients. With no bins to scatter into, this is
quick, and the features change smoothly with the picture.
"""

import numpy as np

from tracker.maths.compute.jit import f32, helper, index, kernel
from tracker.maths.compute.lanes import LANES, Lanes, load, pair_sums, root, store
from tracker.maths.compute.native import rolled
from tracker.maths.features.hog import CELL, strongest_gradient

ORIENTATION_CHANNELS = 9
_RAMPS = np.array([1, 3, 5, 7] * 2 + [7, 5, 3, 1] * 2, f32) / 128
_FLAT = f32(4e-5)  # The square of a contrast that is mostly noise.
_TEXTURE = f32(0.6)  # Channel 0 is the contrast less this share of its oriented part, with this weight.
_HALF_EDGE = f32(0.15)  # The share of the energy nearby at which an edge reaches half its own.
_WEIGHTS = np.array([0.24, 0.36, 0.21, 0.3], f32)  # Even harmonics, which ignore an edge's sign, count more.


@kernel
def orientation_channels(patch: np.ndarray, out: np.ndarray) -> None:
    """Write the channels of `patch` (planes, height, width) into the first 9 rows of (channels, cells)."""
    _harmonics(patch, out)
    _normalise(out, patch.shape[1] // CELL, patch.shape[2] // CELL)


@kernel
def _harmonics(patch: np.ndarray, out: np.ndarray) -> None:
    """Each cell sums the 8×8 pixels round its centre, weighted 1, 3, 5, 7, 7, 5, 3, 1 eighths each way."""
    _, height, width = patch.shape
    rows, columns, stride = height // CELL, width // CELL, width + CELL * (LANES + 1)
    # A band is the four pixel rows between two rows of cell centres, and counts for just those two.
    carried, lines = (
        np.zeros((2, ORIENTATION_CHANNELS, stride), f32),
        np.zeros((ORIENTATION_CHANNELS, stride), f32),
    )
    for band in range(rows + 1):
        y, above, below = CELL * band - 2, carried[band % 2], carried[1 - band % 2]
        for start in range(0, width, LANES):
            x = min(start, width - LANES)
            a, b, c, d = (
                _waves(patch, y, x),
                _waves(patch, y + 1, x),
                _waves(patch, y + 2, x),
                _waves(patch, y + 3, x),
            )
            for k in range(ORIENTATION_CHANNELS):
                falling = 7 * a[k] + 5 * b[k] + 3 * c[k] + d[k]
                store(lines, k * stride + x + 2, load(above, k * stride + x) + falling, LANES)
                store(below, k * stride + x, 8 * (a[k] + b[k] + c[k] + d[k]) - falling, LANES)
        for k in range(ORIENTATION_CHANNELS):
            lines[k, 2] = lines[k, width + 1] = 0  # The outermost pixels have no central difference.
        for k in range(ORIENTATION_CHANNELS if band else 0):
            for column in range(0, columns, LANES):
                i = k * stride + CELL * column
                left = pair_sums(_two_cells(lines, i), _two_cells(lines, i + LANES))
                right = pair_sums(_two_cells(lines, i + 2 * LANES), _two_cells(lines, i + 3 * LANES))
                place = k * out.shape[1] + (band - 1) * columns + column
                store(out, place, pair_sums(left, right), columns - column)


@helper
def _waves(patch: np.ndarray, y: int, x: int) -> tuple[Lanes, ...]:
    """m, then m·cos kθ and m·sin kθ for each k, of eight pixels. Rows with no central difference give 0."""
    _, height, width = patch.shape
    dx, dy = strongest_gradient(patch, min(max(y, 1), height - 2) * width + x)
    if not 0 < y < height - 1:
        dx = dy = 0 * dx
    square = dx * dx + dy * dy
    inverse = 1 / root(square + 1e-12)
    m, twice_cos = square * inverse, (dx + dx) * inverse
    # Chebyshev: cos (n+1)θ = 2 cos θ cos nθ - cos (n-1)θ, and the same for sines.
    cos2, sin2 = twice_cos * dx - m, twice_cos * dy
    cos3, sin3 = twice_cos * cos2 - dx, twice_cos * sin2 - dy
    return m, dx, dy, cos2, sin2, cos3, sin3, twice_cos * cos3 - cos2, twice_cos * sin3 - sin2


@helper
def _two_cells(lines: np.ndarray, place: int) -> Lanes:
    """Four terms of the sum along a row for each of two cells."""
    return load(lines, place) * load(_RAMPS, 0) + load(lines, place + CELL) * load(_RAMPS, LANES)


@kernel
def _normalise(out: np.ndarray, rows: int, columns: int) -> None:
    """Divide by the contrast nearby, and level off a strong edge as fHOG's clipping does."""
    cells = rows * columns
    across, gain, edge = np.empty(cells, f32), np.empty(cells, f32), np.zeros(cells, f32)
    for row in range(rows):
        for column in range(columns):
            i = row * columns + column
            left, here, right = (
                out[0, index(i - (column > 0))],
                out[0, index(i)],
                out[0, index(i + (column < columns - 1))],
            )
            across[index(i)] = left * left + f32(2) * here * here + right * right
    for k in range(1, rolled(ORIENTATION_CHANNELS)):
        for i in range(cells):
            edge[i] += out[k, i] * out[k, i]
    for row in range(rows):
        start = index(row * columns)
        above, below = index(max(row - 1, 0) * columns), index(min(row + 1, rows - 1) * columns)
        for i in range(index(columns)):
            gain[start + i] = (across[above + i] + f32(2) * across[start + i] + across[below + i]) * f32(
                1 / 16
            ) + _FLAT
    for i in range(cells):
        strength = edge[i] * f32(1 / 4)
        out[0, i] = _TEXTURE * (out[0, i] - _TEXTURE * np.sqrt(strength)) / np.sqrt(gain[i])
        gain[i] = f32(1) / np.sqrt(strength + _HALF_EDGE * gain[i])
    for k in range(1, rolled(ORIENTATION_CHANNELS)):
        weight = _WEIGHTS[(k - 1) // 2]
        for i in range(cells):
            out[k, i] *= gain[i] * weight
