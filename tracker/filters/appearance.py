"""A second opinion on a match: do the features inside its box correlate with the target's?

A filter's peak also answers to the target's surroundings, and to any strong contrast. This score does not.
"""

import math

import numpy as np

from tracker.compute.jit import f32, helper, index, kernel
from tracker.filters.response import dot

_SIDE = 8
_POINTS = _SIDE * _SIDE


class Appearance:
    """Two running templates: a recent one, which notices sudden change, and a lasting one."""

    def __init__(self, channels: np.ndarray, rows: int, columns: int, height: float, width: float) -> None:
        """The target is `height` by `width` cells of `channels`."""
        self.channels = channels
        self.geometry = rows, columns, height, width
        self.sample = np.zeros((len(channels), _POINTS), f32)
        self.templates = np.zeros((2, self.sample.size), f32)

    def compare(self, down: float, right: float) -> tuple[float, float]:
        """Sample the box that many cells from the middle, and correlate it with each template."""
        return _compare(self.channels, *self.geometry, down, right, self.sample, self.templates)

    def learn(self, recent_rate: float, lasting_rate: float) -> None:
        """Blend the last sample into the templates."""
        _blend(self.sample, recent_rate, lasting_rate, self.templates)


@kernel
def _compare(
    channels: np.ndarray,
    rows: int,
    columns: int,
    height: float,
    width: float,
    down: float,
    right: float,
    sample: np.ndarray,
    templates: np.ndarray,
) -> tuple[float, float]:
    one, stride = index(1), index(columns)
    for row in range(_SIDE):
        top, lower = _between(rows, down + ((row + 0.5) / _SIDE - 0.5) * height)
        for column in range(_SIDE):
            left, further = _between(columns, right + ((column + 0.5) / _SIDE - 0.5) * width)
            upper = index(top * columns + left)
            under = upper + stride
            for k in range(len(channels)):
                above = channels[k, upper] + further * (channels[k, upper + one] - channels[k, upper])
                below = channels[k, under] + further * (channels[k, under + one] - channels[k, under])
                sample[k, row * _SIDE + column] = above + lower * (below - above)
    for k in range(len(sample)):
        total = f32(0)
        for i in range(sample.shape[1]):
            total += sample[k, i]
        for i in range(sample.shape[1]):
            sample[k, i] -= total * f32(1 / _POINTS)
    return _cosine(sample.reshape(-1), templates[0]), _cosine(sample.reshape(-1), templates[1])


@helper
def _between(size: int, offset: float) -> tuple[int, f32]:
    position = min(max((size - 1) / 2 + offset, 0.0), size - 1.001)
    return int(position), f32(position - int(position))


@helper
def _cosine(a: np.ndarray, b: np.ndarray) -> float:
    return dot(a, b) / math.sqrt((dot(a, a) + 1e-9) * (dot(b, b) + 1e-9))


@kernel
def _blend(sample: np.ndarray, recent_rate: float, lasting_rate: float, templates: np.ndarray) -> None:
    flat = sample.reshape(-1)
    for k in range(2):
        rate = f32(lasting_rate if k else recent_rate)
        for i in range(flat.size):
            templates[k, i] += rate * (flat[i] - templates[k, i])
