"""Nine channels that say which way the edges in each 4×4 cell run.

Nearly all that a filter uses of fHOG's 31 channels lies in the first harmonics of its histograms. So the sums
of m·exp(ikθ), for k from 0 to 4, are taken straight from the gradients. With no bins to scatter into, every
loop vectorises, and the features change smoothly with the picture.
"""

import numpy as np

from tracker.maths.compute.jit import f32, index, kernel
from tracker.maths.features.hog import CELL, strongest_gradient

ORIENTATION_CHANNELS = 9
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
    planes, height, width = patch.shape
    rows, columns, pixels = height // CELL, width // CELL, patch.reshape(planes, -1)
    # A band is the four pixel rows between two rows of cell centres, and counts for just those two.
    size = CELL * width
    dx, dy, terms = np.empty(size, f32), np.empty(size, f32), np.empty((ORIENTATION_CHANNELS, size), f32)
    carried, line = np.zeros((ORIENTATION_CHANNELS, width), f32), np.zeros(width + 2 * CELL, f32)
    second, third, fourth = index(width), index(2 * width), index(3 * width)
    for band in range(rows + 1):
        first, last = max(CELL * band - 2, 1), min(CELL * band + 2, height - 1)
        skipped = (first - (CELL * band - 2)) * width
        if last - first < CELL:
            for i in range(size):
                dx[i] = dy[i] = 0
        strongest_gradient(pixels, first * width, (last - first) * width, width, dx[skipped:], dy[skipped:])
        for i in range(size):
            x, y = dx[i], dy[i]
            square = x * x + y * y
            inverse = f32(1) / np.sqrt(square + f32(1e-12))
            cos, sin = x * inverse, y * inverse
            terms[0, i], terms[1, i], terms[2, i] = square * inverse, x, y
            terms[3, i], terms[4, i] = x * cos - y * sin, x * sin + y * cos
            dx[i] = cos + cos
        for k in range(5, ORIENTATION_CHANNELS):  # Chebyshev: cos (n+1)θ = 2 cos θ cos nθ - cos (n-1)θ.
            new, previous, before = terms[k], terms[k - 2], terms[k - 4]
            for i in range(size):
                new[i] = dx[i] * previous[i] - before[i]
        for k in range(ORIENTATION_CHANNELS):
            term, above = terms[k], carried[k]
            for i in range(index(width)):
                a, b, c, d = term[i], term[second + i], term[third + i], term[fourth + i]
                falling = f32(7) * a + f32(5) * b + f32(3) * c + d
                line[index(2) + i] = above[i] + falling
                above[i] = f32(8) * (a + b + c + d) - falling
            line[2] = line[width + 1] = 0  # The outermost pixels have no central difference.
            if band:
                cells = out[k, (band - 1) * columns :]
                for i in range(columns):
                    left = (
                        line[4 * i]
                        + f32(3) * line[4 * i + 1]
                        + f32(5) * line[4 * i + 2]
                        + f32(7) * line[4 * i + 3]
                    )
                    right = f32(7) * line[4 * i + 4] + f32(5) * line[4 * i + 5] + f32(3) * line[4 * i + 6]
                    cells[i] = (left + right + line[4 * i + 7]) * f32(1 / 128)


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
    for k in range(1, ORIENTATION_CHANNELS):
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
    for k in range(1, ORIENTATION_CHANNELS):
        weight = _WEIGHTS[(k - 1) // 2]
        for i in range(cells):
            out[k, i] *= gain[i] * weight
