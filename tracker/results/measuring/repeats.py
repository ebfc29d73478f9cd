"""Frames that repeat a picture, as those of a video do that was converted to a higher rate.

They show in a moving target's path as abrupt halts. So does a target that really moves in jerks, and only the
pictures can tell the two apart. A target that rests gives no sign, and needs none.
"""

from collections.abc import Callable

import numpy as np

_LONGEST_RUN = 5  # repeats in a row, as from 10 frames a second to 60
_LEAST_STEP = 1.0  # pixels; a halt between shorter steps could be the tracker's jitter
_HALT = 0.3  # of the steps on either side
_CLEARLY_SMOOTHER = 0.6
_FEWEST_PICTURES = 8  # fewer can lie on a smooth path by chance
_OVERSAMPLING = 16

_Path = tuple[np.ndarray, np.ndarray]  # times and places


def distinct_moments(times: np.ndarray, places: np.ndarray, repeated: Callable[[], np.ndarray]) -> _Path:
    """The times and the (N, 2) places, in pixels, without the repeats and timed as they were filmed.

    `repeated` says whether each frame's picture is the one before it again. That may take a reading of the
    video, so it is asked only where the answer could matter.
    """
    halts = _halts(places)
    if not (halts.any() and _retimed(times, places, halts, np.ones(len(times), bool))):
        return times, places
    same = repeated()
    # Compression wipes out a camera's noise on some frames, so a few pictures that agree prove nothing.
    retimed = same[halts].mean() > 0.5 and _retimed(times, places, halts & same, same)
    return retimed or (times, places)


def _retimed(times: np.ndarray, places: np.ndarray, repeats: np.ndarray, same: np.ndarray) -> _Path | None:
    """The path without the `repeats`, which are the halts on the `same` picture, if it is clearly smoother.

    A camera that stalls leaves the other frames' times right, while a conversion shifts them all. The reading
    is taken under which the path is smoothest.
    """
    # A step is made up at each end, so that a halt there shows. The first may have begun earlier.
    reach = min(_LONGEST_RUN + 1, len(places) - 1)
    made_up = np.vstack([2 * places[0] - places[reach], places, 2 * places[-1] - places[-1 - reach]])
    new = ~(_halts(made_up)[1:-1] & same)
    new[0] = new[1]
    best = _as_converted(times, places, repeats, new)
    numbers = np.arange(new.sum())
    evenly = np.polyval(np.polyfit(numbers, times[new], 1), numbers) if len(numbers) > 1 else times[new]
    for other in ((evenly, places[new]), (times[~repeats], places[~repeats])):
        best = other if _is_smoother(other, best) else best
    return best if _is_smoother(best, (times, places)) else None


def _is_smoother(path: _Path, other: _Path) -> bool:
    return _roughness(*path) < _CLEARLY_SMOOTHER * _roughness(*other)


def _halts(places: np.ndarray) -> np.ndarray:
    """Whether each frame is in a short halt between two steps that go the same way. A turn is no halt."""
    steps = np.diff(places, axis=0)
    lengths = np.hypot(*steps.T)
    halted = np.zeros(len(places), bool)
    if not (lengths[1:] < _HALT * lengths[:-1]).any():
        return halted
    for run in range(1, min(_LONGEST_RUN, len(steps) - 2) + 1):
        around = np.minimum(lengths[: -run - 1], lengths[run + 1 :])
        within = np.lib.stride_tricks.sliding_window_view(lengths[1:-1], run).max(axis=1)
        onwards = (steps[: -run - 1] * steps[run + 1 :]).sum(axis=1) > 0
        for before in np.flatnonzero((around > _LEAST_STEP) & (within < _HALT * around) & onwards):
            halted[before + 2 : before + 2 + run] = True
    return halted


def _as_converted(times: np.ndarray, places: np.ndarray, repeats: np.ndarray, new: np.ndarray) -> _Path:
    """Frame i shows picture ⌊ri + φ⌋, so the repeats come round with the frequency r.

    That tells them also where the target is too slow to, as at the top of a throw.
    """
    frames = np.arange(len(times))
    starts = np.diff(repeats * 1, prepend=0) > 0
    spectrum = np.abs(np.fft.rfft(starts - starts.mean(), _OVERSAMPLING * len(times)))
    loudest = spectrum.argmax() / (_OVERSAMPLING * len(times))
    # That may be an overtone, and no frequency can be told from 1 less itself.
    shares = {loudest, loudest / 2, loudest / 3, 1 / np.diff(np.flatnonzero(starts)).min(initial=len(times))}
    readings = []
    for rate in {rate for share in shares for rate in (share, 1 - share) if 0 < rate < 1}:
        # The repeats lie where ri + φ has a fraction between r and 1.
        middle = np.angle(np.exp(2j * np.pi * rate * frames[repeats]).sum()) / (2 * np.pi)
        shown = rate * frames + (1 + rate) / 2 - middle
        pictures, firsts, which = np.unique(np.floor(shown)[new], return_index=True, return_inverse=True)
        taken = (pictures + 0.5 - shown[0]) / rate * (times[-1] - times[0]) / frames[-1] + times[0]
        kept = places[new][firsts]
        # Too low a rate gives a smooth path too, but joins frames between which the target has moved.
        if np.quantile(np.hypot(*(kept[which] - places[new]).T), 0.9) < _LEAST_STEP:
            readings.append((taken, kept))
    return min(readings, key=lambda reading: _roughness(*reading), default=(times, places))


def _roughness(times: np.ndarray, places: np.ndarray) -> float:
    """How far a place is from the parabola through three others beside it, as a root mean square."""
    if len(times) < _FEWEST_PICTURES:
        return np.inf
    at, where = (np.lib.stride_tricks.sliding_window_view(each, 4, axis=0) for each in (times, places))
    apart = at[:, :, None] - at[:, None, :] + np.eye(4)
    weights = 1 / apart.prod(axis=2)  # of the third divided difference
    weights /= np.linalg.norm(weights, axis=1, keepdims=True)
    return float(np.sqrt(np.square((where * weights[:, None, :]).sum(axis=2)).mean()))
