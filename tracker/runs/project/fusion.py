"""From the raw passes over a stretch to one path, and how far to doubt each frame of it."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tracker.results.table import BOX, CONFIDENCE, DOUBT, FOUND, runs

_ARRIVED = 0.2  # IoU with the far mark. A pass that ends under this has strayed, and not merely drifted.
_SLIGHT = 0.05  # the weight that is left to a pass that has strayed, or is lost
_DECISIVE = 8  # how sharply the heavier pass wins where the two are apart
_HANDOVER = 5  # frames over which the path goes from one pass to the other
_DISAGREE = 0.25  # IoU of two passes, under which one of them is on something else
_RETURNED = 0.3  # IoU with where a leg began, which tracking back must reach
_LOSS_DOUBT = 0.5  # a known loss misleads less than a wrong box
_SHORTEST_CALM = 5  # frames between two doubts; any closer, and they are one


class _Vote(NamedTuple):
    """What one pass says of each frame between two marks."""

    rows: np.ndarray
    weight: np.ndarray
    arrival: float  # its IoU with the far mark


def fuse(forward: np.ndarray, backward: np.ndarray) -> np.ndarray:
    """One path from two passes, each in the order of frames, from one mark to the next with both included."""
    ahead, behind = _vote(forward, backward[-1], 1), _vote(backward, forward[0], -1)
    # The mean of two boxes on one object is better than either, but that of two objects is on neither.
    power = 1 + _DECISIVE * (1 - overlap(ahead.rows, behind.rows)) ** 2
    share = behind.weight**power / (ahead.weight**power + behind.weight**power)
    share = np.where(forward[:, FOUND] * backward[:, FOUND], _running_mean(share, _HANDOVER), share)
    rows = ahead.rows + share[:, None] * (behind.rows - ahead.rows)
    rows[:, FOUND] = rows[:, FOUND] >= 0.5
    rows[[0, -1]] = forward[0], backward[-1]
    rows = _bridged(rows)
    # A pass that arrives well is probably the right one, which makes a disagreement less urgent.
    urgency = max(1 - max(ahead.arrival, behind.arrival), _SLIGHT)
    rows[:, DOUBT] = _doubts(urgency * (overlap(forward, backward) < _DISAGREE), rows)
    return rows


def checked(outward: np.ndarray, legs: Iterable[np.ndarray]) -> np.ndarray:
    """A pass that leads away from a mark, doubted on each leg where tracking back does not return.

    `legs` are those passes back, in the outward order. Each begins on the frame where the last one ends.
    A whole leg is doubted: the two passes differ before a slip, and the wrong boxes come after it.
    """
    rows, astray, start = _bridged(outward), np.zeros(len(outward)), 0
    for back in legs:
        leg = outward[start : start + len(back)]
        agreement = overlap(leg, back)[leg[:, FOUND] > 0]
        astray[start + 1 : start + len(back)] = (agreement[:1] < _RETURNED).any()
        start += len(back) - 1
    rows[:, DOUBT] = _doubts(astray, rows)
    return rows


def overlap(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The IoU of two paths on each frame."""
    sides = np.minimum(a[:, :2] + a[:, 2:4], b[:, :2] + b[:, 2:4]) - np.maximum(a[:, :2], b[:, :2])
    shared = sides.clip(0).prod(axis=1)
    return shared / (a[:, 2:4].prod(axis=1) + b[:, 2:4].prod(axis=1) - shared)


def _vote(rows: np.ndarray, goal: np.ndarray, step: int) -> _Vote:
    """A pass bent to end on the far mark, and its weight. `step` is the way in which it went."""
    rows = rows[::step].copy()
    along = np.linspace(0, 1, len(rows))[:, None]
    arrival = float(overlap(rows[-1:], goal[None])[0])
    if not rows[-1, FOUND]:
        rows[-1, BOX] = goal[BOX]
    rows = _bridged(rows, to_end=True)
    centres = rows[:, :2] + rows[:, 2:4] / 2
    # Drift builds up, so it is shared among the frames. Straying happens at once, and says nothing of them.
    if arrival >= _ARRIVED:
        centres += along * (goal[:2] + goal[2:4] / 2 - centres[-1])
    sizes = rows[:, 2:4] * (goal[2:4] / rows[-1, 2:4]) ** along
    rows[:, BOX] = np.hstack([centres - sizes / 2, sizes])
    nearness = np.sqrt(1 - along[:, 0])
    steadiness = np.minimum.accumulate(rows[:, CONFIDENCE]).clip(_SLIGHT)
    weight = nearness * steadiness * (arrival + _SLIGHT) * rows[:, FOUND].clip(_SLIGHT)
    return _Vote(rows[::step], weight[::step], arrival)


def _bridged(rows: np.ndarray, *, to_end: bool = False) -> np.ndarray:
    """A copy in which the box goes straight through each loss, towards the last row if `to_end`."""
    known = rows[:, FOUND] > 0
    known[-1] |= to_end
    frames, bridged = np.arange(len(rows)), rows.copy()
    bridged[:, BOX] = np.transpose([np.interp(frames, frames[known], side) for side in rows[known, BOX].T])
    return bridged


def _running_mean(values: np.ndarray, width: int) -> np.ndarray:
    return np.convolve(np.pad(values, width // 2, "edge"), np.full(width, 1 / width), "valid")


def _doubts(doubt: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Adds the losses, and joins doubts that are close."""
    doubt = np.maximum(doubt, _LOSS_DOUBT * (rows[:, FOUND] == 0))
    for (_, last), (first, _) in pairwise(runs(doubt > 0)):
        if first - last <= _SHORTEST_CALM:
            doubt[last + 1 : first] = _SLIGHT
    return doubt
