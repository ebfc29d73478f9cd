"""Sinusoids fitted along one axis of a path, for wheels and pendulums. Time is in frames."""

from collections.abc import Iterator

import numpy as np

from tracker.results.measuring.windows import Window

_PERIODS = 1, 1.5, 2, 3  # The windows that are tried.
_SHORTEST_PERIOD, _LONGEST_PERIOD, _SHORTEST_WINDOW = 4, 600, 9
_ERROR = 0.03  # Of the amplitude. A box on a turning thing wanders with it, by more than its jitter.
_MOST_PARTS = 8  # Of a long track, each with a frequency of its own, since a wheel slows down.
_TRIALS = np.linspace(-1, 1, 9)  # The rates that are tried at once, as shares of the range that is left.
_NARROWINGS = 2


def swings(line: np.ndarray, tolerance: float, shortest: int) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """For each sinusoid and window past the `shortest`: its length, where it fits, and the value with its two
    derivatives.
    """
    if len(line) < _SHORTEST_WINDOW or np.ptp(_detrended(line)) < 4 * tolerance:
        return
    for rate in _rates(line):
        period = 2 * np.pi / rate
        for window in {min(max(round(period * turns), _SHORTEST_WINDOW), len(line)) for turns in _PERIODS}:
            if window > shortest and window >= 0.9 * period:  # Less of a sinusoid would pass for a throw.
                sliding = Window(_basis(np.arange(window), rate))
                weights, misfit = sliding.fit(line)
                level, drift, cos, sin = weights.T
                time = np.arange(len(line)) - sliding.starts(len(line))
                wave = (cos - 1j * sin) * np.exp(1j * rate * time)
                values = np.array(
                    [level + drift * time + wave.real, drift - rate * wave.imag, -(rate**2) * wave.real]
                )
                yield (
                    window,
                    (misfit < np.maximum(tolerance, _ERROR * abs(wave))) & (abs(wave) > 2 * tolerance),
                    values,
                )


def _detrended(lines: np.ndarray) -> np.ndarray:
    """What is left of a line, or of each row of several, without its best straight line."""
    count = lines.shape[-1]
    time = np.arange(count) - (count - 1) / 2
    level, slope = lines.sum(axis=-1) / count, lines @ time / (time @ time)
    return lines - level[..., None] - slope[..., None] * time


def _basis(time: np.ndarray, rate: float) -> np.ndarray:
    return np.column_stack([np.ones(len(time)), time, np.cos(rate * time), np.sin(rate * time)])


def _rates(line: np.ndarray) -> list[float]:
    """In radians a frame: that of the whole line, and of each of its parts that has another."""
    rates = [_rate(line)]
    parts = min(int(len(line) * rates[0] / (4 * np.pi)), _MOST_PARTS)
    for rate in map(_rate, np.array_split(line, parts) if parts > 1 else ()):
        rates += [rate] * all(abs(rate / other - 1) > 0.005 for other in rates)
    return [rate for rate in rates if _SHORTEST_PERIOD <= 2 * np.pi / rate <= _LONGEST_PERIOD]


def _rate(line: np.ndarray) -> float:
    """That of the sinusoid which fits best, near the peak of the spectrum."""
    line, step = _detrended(line), 2 * np.pi / len(line)
    rate, reach = step / 4 * (3 + abs(np.fft.rfft(line, 4 * len(line)))[3:].argmax()), step / 2
    for _ in range(_NARROWINGS):
        rates = rate + reach * _TRIALS
        explained = _explained(line, rates)
        best = explained.argmax()
        rate, reach = rates[best], rates[1] - rates[0]
    if 0 < best < len(rates) - 1:  # The top of the parabola through the best three.
        before, peak, after = explained[best - 1 : best + 2]
        rate += reach * (after - before) / (2 * (2 * peak - before - after))
    return float(rate)


def _explained(line: np.ndarray, rates: np.ndarray) -> np.ndarray:
    """The sum of squares of a detrended line that the best sinusoid of each rate explains."""
    # About the middle, the cosine is even and the sine odd, so each can be fitted alone.
    angles = np.outer(rates, np.arange(len(line)) - (len(line) - 1) / 2)
    waves = _detrended(np.array([np.cos(angles), np.sin(angles)]))
    return ((waves @ line) ** 2 / ((waves**2).sum(axis=-1) + 1e-12)).sum(axis=0)
