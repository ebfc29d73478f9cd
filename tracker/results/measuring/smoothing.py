"""Derivatives of a jittery path, by local regression whose model and window suit each moment.

Each axis takes the longest window in which a parabola fits it (a Savitzky-Golay filter) or, if longer,
in which a whole period of a sinusoid does. One smoothing spline for a whole track would follow the jitter in
flight or ring after a bounce, and would flatten a quick turn.
"""

import math

import numpy as np

from tracker.results.measuring.swings import local_fit, swings

_WINDOWS = (5, 7, 11, 15, 21, 31, 45, 65, 91, 129)  # frames
_LEAST_JITTER = 0.3  # pixels; a tracker's error also wanders too slowly to be measured from the path
_BOX_ERROR = 0.02  # of its size, by which a box may wander unseen
_TOLERANCE = 1.5  # times the jitter, by which a parabola may miss the path and still describe it
_MEDIAN_FOURTH_DIFFERENCE = 0.6745 * math.sqrt(70)  # in size, of white noise with a deviation of 1


def smooth(times: np.ndarray, places: np.ndarray, at: np.ndarray, size: float = 0.0) -> np.ndarray:
    """Position, velocity and acceleration `at` M times, as (3, M, 2), from (N, 2) pixels at rising `times`.

    Velocity needs two places and acceleration three. They are NaN with fewer. `size` is the box's.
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
    tolerance = max(_TOLERANCE * jitter, _BOX_ERROR * size)
    for axis, line in enumerate(path.T - path.mean(axis=0)[:, None]):
        windows = _choose_windows(line, tolerance)
        for window in np.unique(windows):
            # A cubic's acceleration is noisy at a track's ends, so it is kept for where it changes quickly.
            for order, fit in enumerate((3, 3, 3 if window < min(count, _WINDOWS[2]) else 2)[: degree + 1]):
                values = savgol_filter(line, window, min(fit, window - 1), order, step)
                result[order, windows == window, axis] = values[windows == window]
        for window, fits, values in swings(line, tolerance):
            better = fits & (window > windows)
            result[:, better, axis], windows[better] = (
                (values / step ** np.arange(3)[:, None])[:, better],
                window,
            )
    result[0] += path.mean(axis=0)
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


def _choose_windows(line: np.ndarray, tolerance: float) -> np.ndarray:
    """For each place, the longest window in which a parabola misses by less than the tolerance."""
    shortest, *longer = np.unique(np.minimum(_WINDOWS, len(line)))
    windows = np.full(len(line), shortest)
    for window in longer:
        _, misfit = local_fit(line, np.vander(np.linspace(-1, 1, window), 3))
        windows[misfit < tolerance] = window
    return windows
