"""Pairing a detector's boxes with the places where targets are expected."""

import numpy as np

MISMATCH = 0.5  # The cost of a side that is off by a factor of e, and of a box that is quite unlike.


def misfits(expected: np.ndarray, boxes: np.ndarray, reach: np.ndarray | float = 1.0) -> np.ndarray:
    """How badly rows of (x, y, w, h) fit others, by broadcasting. A box `reach` sizes away costs 1."""
    offsets = boxes[..., :2] + boxes[..., 2:4] / 2 - expected[..., :2] - expected[..., 2:4] / 2
    distance = np.sqrt(np.square(offsets).sum(axis=-1) / expected[..., 2:4].prod(axis=-1))
    return distance / reach + MISMATCH * np.abs(np.log(boxes[..., 2:4] / expected[..., 2:4])).sum(axis=-1)


def best_pairs(costs: np.ndarray, most: float) -> list[tuple[int, int]]:
    """The rows and columns whose pairing costs least in all. No pair costs `most` or more."""
    from scipy.optimize import linear_sum_assignment  # Slow to import, and most programs have no detector.

    pairs = zip(*linear_sum_assignment(costs.clip(max=most)), strict=True)
    return [(int(row), int(column)) for row, column in pairs if costs[row, column] < most]
