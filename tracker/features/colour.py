"""Nine colour channels for each cell: six hues and three brightnesses, or nine brightnesses on grey video."""

import math

import numpy as np

from tracker.compute.jit import f32, helper, index, kernel
from tracker.features.hog import CELL

CHANNELS = 9
_HALF_SATURATED = f32(0.15)  # The chroma at which a hue channel reaches half its height.
_SHADOW = f32(0.2)  # Added to the brightness that divides chroma, so that dark noise has no colour.
_BRIGHTNESS_WEIGHT = f32(0.7)
_AMPLITUDE = 0.18  # Root mean square of the result: about 1.5 times that of fHOG.
_FLAT = 1e-3  # A window with less variance than this is not amplified to match.


@kernel
def colour_channels(patch: np.ndarray, taper: np.ndarray, out: np.ndarray) -> None:
    """Write the channels of `patch` into (9, cells), less their mean under `taper`, at a fixed strength."""
    means = _cell_means(patch)
    if len(means) == 1:
        for k in range(CHANNELS):
            centre = f32((k + 0.5) / CHANNELS)
            for i in range(taper.size):
                out[k, i] = f32(0.6) * max(f32(1) - abs(means[0, i] - centre) * f32(CHANNELS / 2), f32(0))
    else:
        _hues_and_brightnesses(means, out)
    _standardise(out, taper)


@helper
def _cell_means(patch: np.ndarray) -> np.ndarray:
    planes, height, width = patch.shape
    rows, columns = height // CELL, width // CELL
    sums, means = np.empty(rows * width, f32), np.empty((planes, rows * columns), f32)
    for plane in range(planes):
        for row in range(rows):
            y = CELL * row
            for x in range(width):
                upper = patch[plane, y, x] + patch[plane, y + 1, x]
                sums[index(row * width + x)] = upper + patch[plane, y + 2, x] + patch[plane, y + 3, x]
        for i in range(rows * columns):
            means[plane, i] = (sums[4 * i] + sums[4 * i + 1] + sums[4 * i + 2] + sums[4 * i + 3]) * f32(
                1 / 16
            )
    return means


@helper
def _hues_and_brightnesses(means: np.ndarray, out: np.ndarray) -> None:
    """Turns `means` from BGR into brightness and two opponent colours on the way."""
    cells = means.shape[1]
    for i in range(cells):
        blue, green, red = means[0, i], means[1, i], means[2, i]
        brightness = (blue + green + red) * f32(1 / 3)
        light = f32(1) / (abs(brightness) + _SHADOW)
        a, b = (red - green) * f32(2**-0.5) * light, (red + green - blue - blue) * f32(6**-0.5) * light
        squash = f32(1) / np.sqrt(a * a + b * b + _HALF_SATURATED * _HALF_SATURATED)
        means[0, i], means[1, i], means[2, i] = (
            min(max(brightness, f32(0.1)), f32(0.9)),
            a * squash,
            b * squash,
        )
    for k in range(6):
        cos, sin = f32(math.cos((k + 0.5) * math.pi / 3)), f32(math.sin((k + 0.5) * math.pi / 3))
        for i in range(cells):
            along = max(means[1, i] * cos + means[2, i] * sin, f32(0))
            out[k, i] = along * along
    for k in range(3):
        centre = f32(0.1 + 0.4 * k)
        for i in range(cells):
            out[6 + k, i] = _BRIGHTNESS_WEIGHT * max(f32(1) - abs(means[0, i] - centre) * f32(2.5), f32(0))


@helper
def _standardise(out: np.ndarray, taper: np.ndarray) -> None:
    weight, energy = f32(0), f32(0)
    for i in range(taper.size):
        weight += taper[i]
    for k in range(CHANNELS):
        mean = f32(0)
        for i in range(taper.size):
            mean += out[k, i] * taper[i]
        mean /= weight
        for i in range(taper.size):
            out[k, i] -= mean
            energy += out[k, i] * out[k, i]
    gain = f32(_AMPLITUDE / math.sqrt(energy / (CHANNELS * taper.size) + _FLAT))
    for k in range(CHANNELS):
        for i in range(taper.size):
            out[k, i] *= gain
