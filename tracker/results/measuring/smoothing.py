"""Derivatives of a jittery path, by local regression whose model and window suit each moment.

Each axis takes the longest window in which a parabola fits it (a Savitzky-Golay filter) or, if longer,
in which a whole period of a sinusoid does. One smoothing spline for a whole track would follow the jitter in
flight or ring after a bounce, and would flatten a quick turn.
"""

import math
from functools import lru_cache

import numpy as np

from tracker.results.measuring.swings import swings
from tracker.results.measuring.windows import Window

_WINDOWS = (5, 7, 11, 15, 21, 31, 45, 65, 91, 129)  # frames
_LEAST_JITTER = 0.3  # pixels; a tracker's error also wanders too slowly to be measured from the path
_BOX_ERROR = 0.02  # of its size, by which a box may wander unseen
_TOLERANCE = 1.5  # times the jitter, by which a parabola may miss the path and still describe it
_SAME_MOMENT = 1e-6  # of a frame
_MEDIAN_FOURTH_DIFFERENCE = 0.6745 * math.sqrt(70)  # in size, of white noise with a deviation of 1


def smooth(times: np.ndarray, places: np.ndarray, at: np.ndarray, size: float = 0.0) -> np.ndarray:
    """Position, velocity and acceleration `at` M times, as (3, M, 2), from (N, 2) pixels at rising `times`.

    Velocity needs two places and acceleration three. They are NaN with fewer. `size` is the box's.
    """
    count = len(times)
    result = np.full((3, count, 2), np.nan)
    result[0] = places
    if count == 1:
        return result
    # The filters need even steps. Going there and back by parabolas leaves a free fall exact.
    degree = min(2, count - 1)
    grid, step = np.linspace(times[0], times[-1], count, retstep=True)
    path = _resampled(times, places, grid, degree)
    jitter = _jitter(path)
    tolerance = max(_TOLERANCE * jitter, _BOX_ERROR * size)
    for axis, line in enumerate(path.T - path.mean(axis=0)[:, None]):
        windows = _choose_windows(line, tolerance)
        for window in np.unique(windows).tolist():
            here = windows == window
            # A cubic's acceleration is noisy at a track's ends, so it is kept for where it changes quickly.
            for order, fit in enumerate((3, 3, 3 if window < min(count, _WINDOWS[2]) else 2)[: degree + 1]):
                values = _savitzky_golay(line, window, min(fit, window - 1), order)
                result[order, here, axis] = values[here] / step**order
        for window, fits, values in swings(line, tolerance, windows.min()):
            better = fits & (window > windows)
            result[:, better, axis], windows[better] = (
                (values / step ** np.arange(3)[:, None])[:, better],
                window,
            )
    result[0] += path.mean(axis=0)
    wanted = np.full((3, len(at), 2), np.nan)
    wanted[: degree + 1] = _resampled(grid, result[: degree + 1], at, degree)
    seen = _resampled(times, places, at, degree)
    wanted[0] = wanted[0].clip(seen - 3 * jitter, seen + 3 * jitter)  # or a bounce would miss the floor
    return wanted


def _resampled(times: np.ndarray, values: np.ndarray, at: np.ndarray, degree: int) -> np.ndarray:
    """(..., N, 2) values at other times, by a spline."""
    if len(at) == len(times) and abs(at - times).max() < _SAME_MOMENT * (times[1] - times[0]):
        return values
    from scipy.interpolate import make_interp_spline  # slow to import

    return make_interp_spline(times, values, degree, axis=values.ndim - 2)(at)


@lru_cache(maxsize=1024)
def _polynomial(window: int, degree: int) -> tuple[Window, np.ndarray]:
    """Its fit, and what turns the coefficients into the value and two derivatives on each of its frames."""
    along, unit = np.linspace(-1, 1, window, retstep=True)
    powers = [np.polynomial.Polynomial.basis(power) for power in range(degree + 1)]
    values = np.array([[power.deriv(order)(along) * unit**order for power in powers] for order in range(3)])
    return Window(values[0].T), values.transpose(0, 2, 1)


def _savitzky_golay(line: np.ndarray, window: int, degree: int, order: int) -> np.ndarray:
    """As SciPy's filter, which takes longer to prepare a window than to filter a short track."""
    sliding, values = _polynomial(window, degree)
    offsets = np.arange(len(line)) - sliding.starts(len(line))
    return np.einsum("ij,ij->i", sliding.fit(line)[0], values[order, offsets])


def _jitter(path: np.ndarray) -> float:
    """The deviation of the tracker's noise, in pixels. Fourth differences hold little of any real motion."""
    differences = np.abs(np.diff(path, 4, axis=0))
    measured = np.median(differences) / _MEDIAN_FOURTH_DIFFERENCE if len(path) > _WINDOWS[0] else 0
    return max(float(measured), _LEAST_JITTER)


def _choose_windows(line: np.ndarray, tolerance: float) -> np.ndarray:
    """For each place, the longest window in which a parabola misses by less than the tolerance."""
    windows = np.zeros(len(line), int)
    *longer, shortest = sorted({min(window, len(line)) for window in _WINDOWS}, reverse=True)
    for window in longer:
        _, misfit = _polynomial(window, 2)[0].fit(line)
        windows[(misfit < tolerance) & (windows == 0)] = window
        if windows.all():
            break
    windows[windows == 0] = shortest
    return windows
