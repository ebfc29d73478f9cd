"""Derivatives of a jittery path, by Savitzky-Golay filters whose window suits each moment.

One window or one spline for a whole track would either follow the jitter in flight, or ring after a bounce.
"""

import math

import numpy as np

_WINDOWS = (5, 7, 11, 15, 21, 31, 45, 65, 91, 129)  # frames
_LEAST_JITTER = 0.3  # pixels; a tracker's error also wanders too slowly to be measured from the path
_TOLERANCE = 1.5  # times the jitter, by which a parabola may miss the path and still describe it
_MEDIAN_FOURTH_DIFFERENCE = 0.6745 * math.sqrt(70)  # in size, of white noise with a deviation of 1


def smooth(times: np.ndarray, places: np.ndarray, at: np.ndarray) -> np.ndarray:
    """Position, velocity and acceleration `at` M times, as (3, M, 2), from (N, 2) pixels at rising `times`.

    Velocity needs two places and acceleration three. They are NaN with fewer.
    """
    from scipy.interpolate import make_interp_spline  # slow to import
    from scipy.signal import savgol_filter

    count = len(times)
    result = np.full((3, count, 2), np.nan)
    result[0] = places
    if count == 1:
        return result
    # The filters need even steps. Going there and back by parabolas leaves a free fall exact.
    degree = min(2, count - 1)
    grid, step = np.linspace(times[0], times[-1], count, retstep=True)
    raw = make_interp_spline(times, places, degree)
    path = raw(grid)
    jitter = _jitter(path)
    windows = _choose_windows(path, jitter)
    for window in np.unique(windows):
        # A cubic's acceleration is noisy at a track's ends, so it is kept for where it changes quickly.
        for order, fit in enumerate((3, 3, 3 if window < min(count, _WINDOWS[2]) else 2)[: degree + 1]):
            values = savgol_filter(path, window, min(fit, window - 1), order, step, axis=0)
            result[order, windows == window] = values[windows == window]
    wanted = np.full((3, len(at), 2), np.nan)
    wanted[: degree + 1] = make_interp_spline(grid, result[: degree + 1], degree, axis=1)(at)
    seen = raw(at)
    wanted[0] = wanted[0].clip(seen - 3 * jitter, seen + 3 * jitter)  # or a bounce would miss the floor
    return wanted


def _jitter(path: np.ndarray) -> float:
    """The deviation of the tracker's noise, in pixels. Fourth differences hold little of any real motion."""
    differences = np.abs(np.diff(path, 4, axis=0))
    measured = np.median(differences) / _MEDIAN_FOURTH_DIFFERENCE if len(path) > _WINDOWS[0] else 0
    return max(float(measured), _LEAST_JITTER)


def _choose_windows(path: np.ndarray, jitter: float) -> np.ndarray:
    """For each place, the longest window in which a parabola misses by little more than the jitter."""
    shortest, *longer = np.unique(np.minimum(_WINDOWS, len(path)))
    windows = np.full(len(path), shortest)
    for window in longer:
        windows[_misfit(path, window) < _TOLERANCE * jitter] = window
    return windows


def _misfit(path: np.ndarray, window: int) -> np.ndarray:
    """The deviation from the best parabola in the window round each place, or in the nearest whole window."""
    parabolas = np.linalg.qr(np.vander(np.linspace(-1, 1, window), 3))[0].T
    squares = np.correlate(np.square(path).sum(axis=1), np.ones(window))
    squares -= sum(np.correlate(axis, parabola) ** 2 for axis in path.T for parabola in parabolas)
    return np.pad(np.sqrt(squares.clip(0) / (2 * (window - 3))), (window // 2, (window - 1) // 2), "edge")
