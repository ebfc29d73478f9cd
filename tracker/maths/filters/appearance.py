"""A second opinion on a match: do the features inside its box correlate with the target's?

A filter's peak also answers to the target's surroundings, and to any strong contrast. This score does not.
"""

import math

import numpy as np

from tracker.maths.compute.jit import f32, helper, index, kernel
from tracker.maths.compute.native import rolled
from tracker.maths.features.channels import Features
from tracker.maths.filters.response import dot

_SIDE = 8
POINTS = _SIDE * _SIDE


@kernel
def describe(
    features: Features, height: float, width: float, down: float, right: float, template: np.ndarray
) -> None:
    """Write into `template` the channels, less their means, at 8×8 points of a box.

    The box is `height` by `width` cells, and `down` and `right` of the middle by that many.
    """
    channels, one, stride = features.channels, index(1), index(features.columns)
    for row in range(rolled(_SIDE)):
        top, lower = _between(features.rows, down + ((row + 0.5) / _SIDE - 0.5) * height)
        for column in range(rolled(_SIDE)):
            left, further = _between(features.columns, right + ((column + 0.5) / _SIDE - 0.5) * width)
            upper = index(top * features.columns + left)
            under = upper + stride
            for k in range(len(channels)):
                above = channels[k, upper] + further * (channels[k, upper + one] - channels[k, upper])
                below = channels[k, under] + further * (channels[k, under + one] - channels[k, under])
                template[index(k * POINTS + row * _SIDE + column)] = above + lower * (below - above)
    for k in range(len(channels)):
        points, total = template[k * POINTS : (k + 1) * POINTS], f32(0)
        for i in range(points.size):
            total += points[i]
        for i in range(points.size):
            points[i] -= total * f32(1 / POINTS)


@helper
def _between(size: int, offset: float) -> tuple[int, f32]:
    position = min(max((size - 1) / 2 + offset, 0.0), size - 1.001)
    return int(position), f32(position - int(position))


@kernel
def similarity(a: np.ndarray, b: np.ndarray) -> float:
    """The correlation of two templates."""
    return dot(a, b) / math.sqrt((dot(a, a) + 1e-9) * (dot(b, b) + 1e-9))
