"""Colour statistics of the target against its surroundings, as in Staple (Bertinetto et al., 2016).

They know nothing of shape, so they hold when the target bends or turns and a template does not.
"""

import numpy as np

from tracker.compute.fourier import Fourier, Workspace, execute
from tracker.compute.jit import f32, index, kernel
from tracker.features.window import box_window

_STRIDE = 2  # Every second pixel each way is enough.
_COLOUR_LEVELS, _GREY_LEVELS = 16, 32
_RATE = 0.03
_UNSEEN = f32(1e-4)  # A colour that is rarer than this on both sides scores about one half.
_SHARE, _BONUS = f32(0.7), f32(0.05)


class Histogram:
    """Scores each shift by the mean odds that the pixels in a box there belong to the target."""

    def __init__(self, fourier: Fourier, patch: np.ndarray, height: float, width: float) -> None:
        """The target is `height` by `width` cells."""
        rows, columns = fourier.work[:2]
        self.fourier, self.patch = fourier, patch
        self.bins = np.zeros((patch.shape[1] // _STRIDE, patch.shape[2] // _STRIDE), np.uint32)
        self.counts = np.zeros((2, _GREY_LEVELS if len(patch) == 1 else _COLOUR_LEVELS**3), f32)
        self.extent = height / rows, width / columns
        box = box_window(rows, columns, height, width).reshape(rows, columns)
        self.box_mean = (np.fft.fft2(box / box.sum()).conj().ravel() / self.bins.size).astype(np.complex64)

    def start(self) -> None:
        """Learn the current patch, whose target is in the middle."""
        _quantise(self.patch, self.bins)
        _count(self.bins, 0.0, 0.0, *self.extent, 1.0, self.counts)

    def weigh(self, response: np.ndarray) -> None:
        """Raise or lower the filter's response to the current patch."""
        _weigh(self.fourier.work, self.patch, self.bins, self.counts, self.box_mean, response)

    def learn(self, down: float, right: float, rate: float = _RATE) -> None:
        """Learn the patch last weighed, whose target is that many cells from the middle."""
        work = self.fourier.work
        _count(self.bins, down / work.rows, right / work.columns, *self.extent, rate, self.counts)


@kernel
def _quantise(patch: np.ndarray, bins: np.ndarray) -> None:
    levels = f32(_GREY_LEVELS if len(patch) == 1 else _COLOUR_LEVELS)
    rows, columns = bins.shape
    line = np.empty(patch.shape[2], f32)
    for row in range(rows):
        for x in range(line.size):
            line[x] = 0
        for plane in range(len(patch)):
            for x in range(line.size):
                level = np.floor(patch[plane, _STRIDE * row, x] * levels)
                line[x] = line[x] * levels + min(max(level, f32(0)), levels - f32(1))
        for column in range(columns):
            bins[row, column] = np.int32(line[_STRIDE * column])


@kernel
def _weigh(
    work: Workspace,
    patch: np.ndarray,
    bins: np.ndarray,
    counts: np.ndarray,
    box_mean: np.ndarray,
    response: np.ndarray,
) -> None:
    _quantise(patch, bins)
    odds = np.empty(counts.shape[1], f32)
    for i in range(odds.size):
        odds[i] = (counts[0, i] + f32(0.5) * _UNSEEN) / (counts[0, i] + counts[1, i] + _UNSEEN)
    height, width = bins.shape
    cell_of = np.empty(width, np.uint32)
    for x in range(width):
        cell_of[x] = x * work.columns // width
    plane, spectrum, sums = work.plane, work.plane_spectrum, np.zeros(work.plane.size, f32)
    for y in range(height):
        first = index(y * work.rows // height * work.columns)
        for x in range(width):
            sums[first + cell_of[x]] += odds[bins[y, x]]
    for i in range(plane.size):
        plane[i] = sums[i]
    execute(work.plane_forward)
    for i in range(plane.size):
        spectrum[i] *= box_mean[i]
    execute(work.plane_inverse)
    scores = response.reshape(-1)
    for i in range(plane.size):
        score = plane[i].real
        scores[i] = scores[i] * (f32(1) + _SHARE * (score + score - f32(1))) + _BONUS * score


@kernel
def _count(
    bins: np.ndarray, down: float, right: float, height: float, width: float, rate: float, counts: np.ndarray
) -> None:
    """Offsets and sizes are shares of the patch. The target's corners count least, being least sure."""
    rows, columns = bins.shape
    middle_y, middle_x = (0.5 + down) * rows - 0.25, (0.5 + right) * columns - 0.25
    half_y, half_x = max(height * rows / 2, 1.0), max(width * columns / 2, 1.0)
    margin = (half_y + half_x) / 2
    fresh, totals = np.zeros(counts.shape, f32), np.full(2, 1e-6)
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
    for side in range(2):
        share = f32(rate / totals[side])
        for i in range(counts.shape[1]):
            # Left to fade for ever, an absent colour would reach the denormal numbers, which are slow.
            counts[side, i] = max(f32(1 - rate) * counts[side, i] + share * fresh[side, i], f32(1e-12))
