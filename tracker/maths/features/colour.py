"""Five colour channels for each cell: chroma, hue and brightness, or on grey video five of brightness."""

import math

import numpy as np

from tracker.maths.compute.jit import f32, index, kernel
from tracker.maths.compute.native import rolled
from tracker.maths.features.hog import CELL

COLOUR_CHANNELS = 5
_HALF_SATURATED = f32(0.15)  # The chroma at which a hue channel reaches half its height.
_SHADOW = f32(0.2)  # Added to the brightness that divides chroma, so that dark noise has no colour.
_AMPLITUDE = 0.22  # Root mean square of the result, which sets its weight beside the edges.
_FLAT = 1.5e-3  # A window with less variance than this is not amplified to match.


@kernel
def colour_channels(patch: np.ndarray, taper: np.ndarray, out: np.ndarray) -> None:
    """Write the channels of `patch` into (5, cells), less their mean under `taper`, at a fixed strength."""
    means = np.empty((len(patch), taper.size), f32)
    _cell_means(patch, means)
    if len(means) == 1:
        for k in range(rolled(COLOUR_CHANNELS)):
            centre = f32((k + 0.5) / COLOUR_CHANNELS)
            for i in range(taper.size):
                out[k, i] = f32(0.6) * max(f32(1) - abs(means[0, i] - centre) * f32(4), f32(0))
    else:
        _hues_and_brightnesses(means, out)
    _standardise(out, taper)


@kernel
def _cell_means(patch: np.ndarray, means: np.ndarray) -> None:
    planes, height, width = patch.shape
    rows, columns = height // CELL, width // CELL
    sums = np.empty(rows * width, f32)
    for plane in range(planes):
        for row in range(rows):
            y = CELL * row
            for x in range(width):
                upper = patch[plane, y, x] + patch[plane, y + 1, x]
                sums[index(row * width + x)] = upper + patch[plane, y + 2, x] + patch[plane, y + 3, x]
        for i in range(rows * columns):
            total = sums[4 * i] + sums[4 * i + 1] + sums[4 * i + 2] + sums[4 * i + 3]
            means[plane, i] = total * f32(1 / 16)


@kernel
def _hues_and_brightnesses(means: np.ndarray, out: np.ndarray) -> None:
    for i in range(means.shape[1]):
        blue, green, red = means[0, i], means[1, i], means[2, i]
        brightness = (blue + green + red) * f32(1 / 3)
        light = f32(1) / (abs(brightness) + _SHADOW)
        a, b = (red - green) * f32(2**-0.5) * light, (red + green - blue - blue) * f32(6**-0.5) * light
        chroma = np.sqrt(a * a + b * b)
        squash = chroma / (chroma * chroma + _HALF_SATURATED * _HALF_SATURATED)
        out[0, i], out[1, i], out[2, i] = (
            f32(0.6) * chroma * squash,
            f32(0.75) * a * squash,
            f32(0.75) * b * squash,
        )
    for i in range(means.shape[1]):
        level = min(
            max((means[0, i] + means[1, i] + means[2, i]) * f32(2.5 / 3) - f32(1.25), f32(-1)), f32(1)
        )
        out[3, i], out[4, i] = f32(0.5) * level, f32(0.85) * abs(level)


@kernel
def _standardise(out: np.ndarray, taper: np.ndarray) -> None:
    weight, energy = f32(0), f32(0)
    for i in range(taper.size):
        weight += taper[i]
    for k in range(rolled(COLOUR_CHANNELS)):
        mean = f32(0)
        for i in range(taper.size):
            mean += out[k, i] * taper[i]
        mean /= weight
        for i in range(taper.size):
            out[k, i] -= mean
            energy += out[k, i] * out[k, i]
    gain = f32(_AMPLITUDE / math.sqrt(energy / (COLOUR_CHANNELS * taper.size) + _FLAT))
    for k in range(rolled(COLOUR_CHANNELS)):
        for i in range(taper.size):
            out[k, i] *= gain
