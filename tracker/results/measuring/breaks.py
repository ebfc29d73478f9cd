"""Where a target's path breaks, and which of its boxes lie off it. Places are (N, 2), in pixels."""

from itertools import pairwise

import numpy as np

_AROUND = 6  # Steps on each side with which one is compared. Repeated pictures make the nearest short.
# A step is a leap if it is this many times those beside it and longer by this share of the box's size.
_LEAP, _UNSURE_LEAP = (3.0, 0.5), (1.5, 0.25)
_MOST_STRAYS = 3  # Boxes in a row. More make a path of their own.
_MISS = 0.5  # Of the box's size and the way foreseen, by which a box may miss where the path was heading.


def leaps(places: np.ndarray, frames: np.ndarray, sizes: np.ndarray, doubt: np.ndarray) -> np.ndarray:
    """Which steps are far too long for the motion round them, as at a cut or a slip."""
    gaps, count = np.diff(frames), len(frames) - 1
    if count < 3:
        return np.zeros(count, bool)
    steps = np.diff(places, axis=0) / gaps[:, None]
    speeds = np.hypot(*steps.T)
    times, share = np.where((doubt[:-1] | doubt[1:] | (gaps > 1))[:, None], _UNSURE_LEAP, _LEAP).T
    result = np.zeros(count, bool)
    for step in np.flatnonzero(speeds > share * sizes[1:]).tolist():
        others = [*range(max(step - _AROUND, 0), step), *range(step + 1, min(step + _AROUND + 1, count))]
        *_, second, fastest = sorted(others, key=speeds.item)
        # A leap away and the leap back must not excuse each other.
        usual = speeds[second if steps[fastest] @ steps[step] < 0 else fastest]
        result[step] = speeds[step] > times[step] * usual + share[step] * sizes[step + 1]
    return result


def strays(places: np.ndarray, frames: np.ndarray, sizes: np.ndarray, leaps: np.ndarray) -> np.ndarray:
    """Which boxes are among a few in a row that lie on something else."""
    return _cut_off(places, frames, sizes, leaps) | _detours(places, frames, sizes)


def _cut_off(places: np.ndarray, frames: np.ndarray, sizes: np.ndarray, leaps: np.ndarray) -> np.ndarray:
    """Boxes between losses or leaps, to which the path on neither side leads."""
    cuts = np.flatnonzero(leaps | (np.diff(frames) > 1)) + 1
    result = np.zeros(len(frames), bool)
    for start, stop in pairwise([0, *cuts.tolist(), len(frames)]):
        if stop - start > _MOST_STRAYS or 2 * (stop - start) >= len(frames):
            continue
        sides = [(start - 1, start)] if start >= 2 else []
        sides += [(stop, stop - 1)] if stop + 2 <= len(frames) else []
        result[start:stop] = bool(sides) and not any(_leads(places, frames, sizes, *side) for side in sides)
    return result


def _detours(places: np.ndarray, frames: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Boxes that go a box's size out of the way and back, while the path before leads to the path after."""
    along = np.r_[0, np.hypot(*np.diff(places, axis=0).T).cumsum()]
    result = np.zeros(len(frames), bool)
    for count in range(1, _MOST_STRAYS + 1):  # The fewest boxes that explain a detour take the blame.
        befores = np.arange(1, len(frames) - count - 2)
        afters = befores + count + 1
        extra = along[afters] - along[befores] - np.hypot(*(places[afters] - places[befores]).T)
        for before in befores[extra > 2 * sizes[befores]].tolist():
            after = before + count + 1
            onwards = _leads(places, frames, sizes, before, after)
            backwards = _leads(places, frames, sizes, after, before)
            if onwards and backwards and not result[before : after + 1].any():
                result[before + 1 : after] = True
    return result


def _leads(places: np.ndarray, frames: np.ndarray, sizes: np.ndarray, near: int, box: int) -> bool:
    """Whether the path, going on from the box `near` as it came there, would reach this box."""
    far = near - 1 if near < box else near + 1
    onward = (places[near] - places[far]) * (frames[box] - frames[near]) / (frames[near] - frames[far])
    return bool(np.hypot(*(places[near] + onward - places[box])) <= _MISS * (sizes[near] + np.hypot(*onward)))
