"""Smoothing a value that each frame has."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def running_mean(values: np.ndarray, width: int) -> np.ndarray:
    """Over an odd number of frames round each."""
    return np.convolve(np.pad(values, width // 2, "edge"), np.full(width, 1 / width), "valid")


def trailing_mean(values: np.ndarray, most: int) -> np.ndarray:
    """Over up to so many frames that end with each."""
    sums, stops = np.append(0, values.cumsum()), np.arange(1, len(values) + 1)
    starts = np.maximum(stops - most, 0)
    return (sums[stops] - sums[starts]) / (stops - starts)


def running_least(values: np.ndarray, before: int, after: int) -> np.ndarray:
    """The least of each frame's value and those of so many frames before and after it."""
    return sliding_window_view(np.pad(values, (before, after), "edge"), before + after + 1).min(axis=1)


def mostly(flags: np.ndarray, width: int) -> np.ndarray:
    """Whether most of an odd number of frames round each have a flag, which takes out flicker."""
    return running_mean(flags, width) > 0.5


def filled(values: np.ndarray) -> np.ndarray:
    """With a straight line in place of each run of NaN."""
    frames, known = np.arange(len(values)), ~np.isnan(values)
    return np.interp(frames, frames[known], values[known])


def latest(flags: np.ndarray) -> np.ndarray:
    """For each frame, the last one up to it that has a flag, or else 0."""
    return np.maximum.accumulate(np.arange(len(flags)) * flags)
