"""Colour statistics of the target against its surroundings, as in Staple (Bertinetto et al., 2016).

They know nothing of shape, so they hold when the target bends or turns and a template does not.
"""

from typing import NamedTuple

import numpy as np

from tracker.maths.compute.fourier import Workspace
from tracker.maths.compute.jit import f32, index, kernel
from tracker.maths.compute.native import execute
from tracker.maths.filters.path import Pair

STRIDE = 2  # Every second pixel each way is enough.
_COLOUR_LEVELS, _GREY_LEVELS = 12, 32
_UNSEEN = f32(1e-4)  # A colour that is rarer than this on both sides scores about one half.


class Histogram(NamedTuple):
    """The share of each colour in the target and round it, and the odds that it is the target's."""

    target: np.ndarray
    around: np.ndarray
    odds: np.ndarray


def empty_histogram(planes: int) -> Histogram:
    """For patches of 1 or 3 planes."""
    return Histogram(*np.zeros((3, _GREY_LEVELS if planes == 1 else _COLOUR_LEVELS**3), f32))


def box_mean_spectrum(box: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """What `weigh` multiplies by to average over a box, given as the share of each cell that it covers."""
    return np.fft.fft2(box.reshape(rows, columns) / box.sum()).conj().ravel().astype(np.complex64)


@kernel
def quantise(patch: np.ndarray, stride: int, bins: np.ndarray) -> None:
    """Write the colour bin of every `stride`th pixel each way."""
    levels = f32(_GREY_LEVELS if len(patch) == 1 else _COLOUR_LEVELS)
    rows, columns = bins.shape
    line = np.empty(patch.shape[2], f32)
    for row in range(rows):
        for x in range(line.size):
            line[x] = 0
        for plane in range(len(patch)):
            for x in range(line.size):
                level = np.floor(patch[plane, stride * row, x] * levels)
                line[x] = line[x] * levels + min(max(level, f32(0)), levels - f32(1))
        for column in range(columns):
            bins[row, column] = np.int32(line[index(stride * column)])


@kernel
def odds_map(bins: np.ndarray, odds: np.ndarray, columns: int, out: np.ndarray) -> None:
    """Write the mean odds of each cell. Cells that are finer than `bins` take the nearest bin's."""
    (height, width), rows = bins.shape, out.size // columns
    firsts, lasts = np.empty(columns, np.uint32), np.empty(columns, np.uint32)
    for column in range(columns):
        firsts[column] = column * width // columns
        lasts[column] = max((column + 1) * width // columns - 1, firsts[column])
    for row in range(rows):
        top = index(row * height // rows)
        bottom = index(max((row + 1) * height // rows - 1, row * height // rows))
        for column in range(columns):
            left, right = firsts[column], lasts[column]
            total = (
                odds[bins[top, left]]
                + odds[bins[top, right]]
                + odds[bins[bottom, left]]
                + odds[bins[bottom, right]]
            )
            out[index(row * columns + column)] = f32(0.25) * total


@kernel
def weigh(
    work: Workspace, odds: np.ndarray, box_mean: np.ndarray, response: np.ndarray, share: float
) -> None:
    """Raise or lower the response at each shift by the mean odds of the cells in a box there."""
    plane, spectrum = work.plane, work.plane_spectrum
    for i in range(plane.size):
        plane[i] = odds[i] * f32(1 / plane.size)
    execute(work.plane_forward)
    for i in range(plane.size):
        spectrum[i] *= box_mean[i]
    execute(work.plane_inverse)
    for i in range(plane.size):
        response[i] *= f32(1 - share) + f32(2 * share) * plane[i].real


@kernel
def count(bins: np.ndarray, offset: Pair, size: Pair, rates: Pair, histogram: Histogram) -> None:
    """Learn a box at one of `rates`, and its surroundings at the other. Its corners count least.

    The box's `offset` from the middle and its `size` are shares of the patch, down and across.
    """
    (rows, columns), (down, right), (height, width) = bins.shape, offset, size
    middle_y, middle_x = (0.5 + down) * rows - 0.25, (0.5 + right) * columns - 0.25
    half_y, half_x = max(height * rows / 2, 1.0), max(width * columns / 2, 1.0)
    margin = (half_y + half_x) / 2
    fresh, totals = np.zeros((2, histogram.odds.size), f32), np.zeros(2)
    for y in range(max(int(middle_y - half_y - margin), 0), min(int(middle_y + half_y + margin) + 1, rows)):
        v = (y - middle_y) / half_y
        inside = outside = 0.0
        for x in range(
            max(int(middle_x - half_x - margin), 0), min(int(middle_x + half_x + margin) + 1, columns)
        ):
            u = (x - middle_x) / half_x
            if abs(u) > 1 or abs(v) > 1:
                fresh[1, bins[y, x]] += f32(1)
                outside += 1
            else:
                weight = 1 - (u * u + v * v) / 2
                fresh[0, bins[y, x]] += f32(weight)
                inside += weight
        totals[0] += inside
        totals[1] += outside
    (target, around, odds), (rate, around_rate) = histogram, rates
    keep, to_target, to_around = (
        f32(1 - rate),
        f32(rate / (totals[0] + 1e-6)),
        f32(around_rate / (totals[1] + 1e-6)),
    )
    for i in range(odds.size):
        # Left to fade for ever, an absent colour would reach the denormal numbers, which are slow.
        target[i] = max(keep * target[i] + to_target * fresh[0, i], f32(1e-12))
        around[i] = max(f32(1 - around_rate) * around[i] + to_around * fresh[1, i], f32(1e-12))
        odds[i] = (target[i] + f32(0.5) * _UNSEEN) / (target[i] + around[i] + _UNSEEN)
