"""Sinusoids fitted along one axis of a path, for wheels and pendulums. Time is in frames."""

from collections.abc import Iterator

import numpy as np

_PERIODS = 1, 1.5, 2, 3  # The windows that are tried.
_SHORTEST_PERIOD, _LONGEST_PERIOD, _SHORTEST_WINDOW = 4, 600, 9
_ERROR = 0.03  # Of the amplitude. A box on a turning thing wanders with it, by more than its jitter.
_MOST_PARTS = 8  # Of a long track, each with a frequency of its own, since a wheel slows down.


def local_fit(line: np.ndarray, basis: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Least squares with the columns of `basis` in the window round each place, or the nearest whole window.

    Returns:
        The coefficients, (places, columns), and the deviation of what is left.
    """
    from scipy.signal import correlate  # slow to import

    (window, columns), (orthogonal, triangle) = basis.shape, np.linalg.qr(basis)
    parts = np.array([correlate(line, column, "valid") for column in orthogonal.T])
    squares = correlate(line**2, np.ones(window), "valid") - (parts**2).sum(axis=0)
    starts = _starts(len(line), window)
    return np.linalg.solve(triangle, parts).T[starts], np.sqrt(squares.clip(0) / (window - columns))[starts]


def swings(line: np.ndarray, tolerance: float) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """For each sinusoid and window: its length, where it fits, and the value with its two derivatives."""
    for rate in _rates(line):
        period = 2 * np.pi / rate
        for window in {min(max(round(period * turns), _SHORTEST_WINDOW), len(line)) for turns in _PERIODS}:
            if window >= 0.9 * period:  # Less of a sinusoid would pass for a throw.
                weights, misfit = local_fit(line, _basis(np.arange(window), rate))
                level, drift, cos, sin = weights.T
                time = np.arange(len(line)) - _starts(len(line), window)
                wave = (cos - 1j * sin) * np.exp(1j * rate * time)
                values = np.array(
                    [level + drift * time + wave.real, drift - rate * wave.imag, -(rate**2) * wave.real]
                )
                yield (
                    window,
                    (misfit < np.maximum(tolerance, _ERROR * abs(wave))) & (abs(wave) > 2 * tolerance),
                    values,
                )


def _starts(count: int, window: int) -> np.ndarray:
    return (np.arange(count) - window // 2).clip(0, count - window)


def _basis(time: np.ndarray, rate: float) -> np.ndarray:
    return np.column_stack([np.ones(len(time)), time, np.cos(rate * time), np.sin(rate * time)])


def _rates(line: np.ndarray) -> list[float]:
    """In radians a frame: that of the whole line, and of each of its parts that has another."""
    rates = [_rate(line)] if len(line) >= _SHORTEST_WINDOW else []
    parts = min(int(len(line) * rates[0] / (4 * np.pi)), _MOST_PARTS) if rates else 0
    for rate in map(_rate, np.array_split(line, parts) if parts > 1 else ()):
        rates += [rate] * all(abs(rate / other - 1) > 0.005 for other in rates)
    return [rate for rate in rates if _SHORTEST_PERIOD <= 2 * np.pi / rate <= _LONGEST_PERIOD]


def _rate(line: np.ndarray) -> float:
    """That of the sinusoid which fits best, near the peak of the spectrum."""
    from scipy.optimize import minimize_scalar
    from scipy.signal import detrend

    time, step = np.arange(len(line)), 2 * np.pi / len(line)
    peak = step / 4 * (3 + abs(np.fft.rfft(detrend(line), 4 * len(line)))[3:].argmax())

    def misfit(rate: float) -> float:
        basis = _basis(time, rate)
        return float(np.square(line - basis @ np.linalg.lstsq(basis, line)[0]).sum())

    return float(
        minimize_scalar(misfit, bounds=(peak - step / 2, peak + step / 2), options={"xatol": step / 1e3}).x
    )
