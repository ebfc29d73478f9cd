"""A coarse map of where a wide area has the target's colours, to choose the windows worth searching."""

import numpy as np

from tracker.maths.compute.jit import f32, index, kernel
from tracker.maths.features.frame import Picture
from tracker.maths.features.patch import Pose, sample
from tracker.maths.filters.histogram import Histogram, quantise

POINTS_A_SIDE = 3  # Of the target, each way.
_RING = 2  # Points round a box whose colours count against it.
_RARE = f32(2e-3)


@kernel
def likely_places(
    picture: Picture, area: Pose, patch: np.ndarray, histogram: Histogram, places: np.ndarray
) -> None:
    """Fill rows of `places` with (x, y, merit) above 0, best first, and then with zeros.

    `patch` is room for the area, at `POINTS_A_SIDE` points to a side of the target.
    """
    _, rows, columns = patch.shape
    sample(picture, area, patch, 0, columns)
    bins, odds = np.empty((rows, columns), np.uint32), np.zeros(histogram.target.size, f32)
    quantise(patch, 1, bins)
    for row in range(rows):
        for column in range(columns):
            odds[bins[row, column]] += f32(1 / bins.size)
    for i in range(odds.size):  # A colour counts by how much commoner it is on the target than anywhere else.
        odds[i] = histogram.target[i] / (histogram.target[i] + histogram.around[i] + f32(2) * odds[i] + _RARE)
    pad = _RING + POINTS_A_SIDE // 2
    stride = columns + 2 * pad
    padded = np.zeros((rows + 2 * pad + 1) * stride, f32)
    for row in range(rows):
        for column in range(columns):
            padded[index((row + pad) * stride + column + pad)] = odds[bins[row, column]]
    merit = np.zeros(rows * stride, f32)
    inner, outer = POINTS_A_SIDE**2, (2 * pad + 1) ** 2
    _add_box_sums(
        padded[_RING * stride + _RING :], stride, POINTS_A_SIDE, 1 / inner + 0.5 / (outer - inner), merit
    )
    _add_box_sums(padded, stride, 2 * pad + 1, -0.5 / (outer - inner), merit)
    for k in range(len(places)):
        best, top = -1, f32(0)
        for i in range(merit.size):
            if merit[i] > top:
                best, top = i, merit[i]
        if best < 0:
            places[k, 0] = places[k, 1] = places[k, 2] = 0
            continue
        row, column = best // stride, best % stride
        places[k, 0] = area.x + ((min(column, columns - 1) + 0.5) / columns - 0.5) * area.w
        places[k, 1] = area.y + ((row + 0.5) / rows - 0.5) * area.h
        places[k, 2] = top
        for y in range(max(row - pad, 0), min(row + pad + 1, rows)):
            for x in range(max(column - pad, 0), min(column + pad + 1, stride)):
                merit[y * stride + x] = 0


@kernel
def _add_box_sums(values: np.ndarray, stride: int, side: int, weight: float, out: np.ndarray) -> None:
    tall = np.zeros(out.size + side, f32)
    for k in range(side):
        for i in range(index(tall.size)):
            tall[i] += values[index(k * stride) + i]
    for k in range(side):
        for i in range(index(out.size)):
            out[i] += f32(weight) * tall[index(k) + i]
