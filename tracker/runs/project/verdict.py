"""Which frames of a pass are sure, in doubt or without the target.

A pass is sure up to its first *event*: a loss, or signs of a slip. What follows a slip stays in doubt, unless
its colours match the mark's, or its pixels those of a sure frame, and nothing else does.
"""

from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from tracker.results.table import CONFIDENCE, FOUND, runs

# What a pass notes on each frame, besides its row. See `Lookout`.
SIGNS = LIKENESS, CHANGE, RIVAL, BROKEN, CUT, KNOWN, PAN = range(7)

CLEAR, LEAD = 0.6, 0.2  # The likeness of a clear match, and its lead over the best rival.
_FAIR, UNLIKE = 0.45, 0.25  # A box with less likeness may be on something else, and is taken to be.
_UNTROUBLED = 0.95  # No crossing leaves the tracker's confidence above this.
_FEWEST = 8  # Frames that must match before they can vouch for a pass.
_PATIENCE = 15  # Frames without the target, after which its track ends.
_OUT = 0.4  # The share of a box that has gone past the picture's edge, for it to be leaving.
# A slip is where these sum to more than 1. They were chosen on streets and field clips, to err towards doubt.
_NO_RETURN, _COLOUR_CHANGE, _SWERVE = 0.7, 3.0, 1.6
_CHANGE_LAG, _STRIDE = 4, 16  # Frames.
_SLOW_SLIP = 12  # Frames by which a slip may begin before its signs.
_UNCHANGED = 0.9  # The likeness that a target which never moves should keep.
AFTER_A_CUT = "there is a cut"


class Status(IntEnum):
    SURE, DOUBTED, ABSENT = range(3)


class Question(NamedTuple):
    """Doubted frames, both ends included, the one to look at, and why. `weight` says how much hangs on it."""

    first: int
    last: int
    frame: int
    why: str
    weight: float = 0.0


def judge(
    rows: np.ndarray, signs: np.ndarray, strayed: np.ndarray, size: tuple[int, int], arrived: bool = False
) -> tuple[np.ndarray, list[Question]]:
    """The status of each frame of a pass, in its own order and from its mark, and what to ask about them.

    Args:
        strayed: For each frame, from 0 if tracking back from nearby returns to 1 if it does not.
        size: The picture's width and height.
        arrived: Whether it ends on another mark, which vouches for every turn that it took.
    """
    lost, frames = rows[:, FOUND] == 0, np.arange(len(rows))
    like, depth = np.interp(frames, frames[~lost], signs[~lost, LIKENESS]), _depth(rows, size)
    unseen, leaving, still = lost | (like < UNLIKE), depth < -_OUT, _never_moves(rows) and not arrived
    swerve = _swerve(rows, like, signs[:, RIVAL]) * (not arrived)
    slipped = _signs_of_slips(signs, strayed, swerve) | (like < (_UNCHANGED if still else UNLIKE))
    events = runs((slipped | lost | leaving) & (frames > 0))
    status, asked = np.zeros(len(rows), int), []
    state, may_vouch, has_left, since = Status.SURE, True, False, 0
    for (first, last), (stop, _) in zip(events, [*events[1:], (len(rows), 0)], strict=False):
        during, after = slice(first, last + 1), slice(last + 1, stop)
        why = _reason(signs[during], np.maximum(strayed, 2 * swerve)[during], lost[during], like[during])
        at_edge = np.where(lost[during], depth[during], np.inf)
        # Colour cannot vouch for a return, nor for the target's size in another shot.
        may_vouch &= why != AFTER_A_CUT and at_edge.min() > 0
        harmless = state is Status.SURE and stop > last + 1 and not slipped[during].any()
        since = first if state is Status.SURE else since
        known = not still and _recognised(signs[after, KNOWN], status[: max(first - _SLOW_SLIP, 1)])
        if state is Status.SURE and at_edge[:_PATIENCE].min() < -_OUT / 4 and why != AFTER_A_CUT:
            status[during] = _exit(rows[: last + 1], signs[: last + 1, PAN], (unseen | leaving)[during])
            why = "the camera may have turned away from it" if Status.DOUBTED in status[during] else why
            state, has_left = Status.ABSENT, True
        elif known and not has_left:
            # A box that is on the target now, and got there with no break, has been on it all along.
            if not (lost | (signs[:, BROKEN] > 0))[since : last + 1].any():
                during = slice(since, last + 1)
            status[during], state, may_vouch = (lost | (like < _FAIR))[during], Status.SURE, True
        elif may_vouch and (harmless or _matches(like[after], signs[1:, RIVAL], CLEAR, LEAD)):
            status[during], state = (lost | (like < _FAIR))[during], Status.SURE
        else:
            missing = np.cumsum(unseen[during])
            ended = np.maximum.accumulate(missing > np.where(at_edge <= 0, 2, _PATIENCE))
            status[during] = np.where(ended, Status.ABSENT, max(state, Status.DOUBTED))
            state = Status(status[last])
            may_vouch &= state is not Status.ABSENT
        # No doubt warns of an exit, so whatever is then most like the target may be its return.
        proposal = (_FAIR, 0.0) if has_left else (CLEAR, LEAD)
        if state is Status.ABSENT and (known or _matches(like[after], signs[after, RIVAL], *proposal)):
            asked.append((first, last, last + 1, why))
            state, first, why = Status.DOUBTED, last + 1, "it may have come back"
        status[after] = state
        asked.append((first, last, stop, why))
    return status, [question for event in asked for question in _questions(status, *event)]


def _signs_of_slips(signs: np.ndarray, strayed: np.ndarray, swerve: np.ndarray) -> np.ndarray:
    change = np.pad(np.nan_to_num(signs[:, CHANGE]), (0, _CHANGE_LAG), "edge")[_CHANGE_LAG:]
    return (_NO_RETURN * strayed + _COLOUR_CHANGE * change + _SWERVE * swerve > 1) | (signs[:, BROKEN] > 0)


def _exit(rows: np.ndarray, pan: np.ndarray, gone: np.ndarray) -> np.ndarray:
    """The status of the last few rows, on which a target is `gone` past the picture's edge from some on.

    The first of those is doubted if the camera's motion was a good part of the box's.
    """
    status, end = Status.ABSENT * np.maximum.accumulate(gone), len(rows) - len(gone) + int(gone.argmax())
    if 3 * pan[:end][-2:].sum() > np.linalg.norm(np.diff(rows[:end][-3:, :2], axis=0), axis=1).sum():
        status[gone.argmax()] = Status.DOUBTED
    return status


def _questions(status: np.ndarray, first: int, last: int, stop: int, why: str) -> Iterator[Question]:
    """About an event from `first` to `last`, and what follows it up to the next."""
    for start, end in np.add(runs(status[first:stop] == Status.DOUBTED), first).tolist():
        # A slip shows once the two objects have parted. A loss that is not made good shows in its middle.
        parted = min(last + 1 + _STRIDE * (why != AFTER_A_CUT), end)
        yield Question(start, end, parted if start <= last + 1 <= end else (start + end) // 2, why)


def _recognised(known: np.ndarray, earlier: np.ndarray) -> bool:
    """Whether two frames or more match snapshots that are sure, by the `earlier` frames' status."""
    taken = known[known < len(earlier)].astype(int)
    return bool((earlier[taken] == Status.SURE).sum() >= 2)


def _never_moves(rows: np.ndarray) -> bool:
    """Such a box may hold the background of a target that has left, or the thing that it stood behind."""
    centres = (rows[:, :2] + rows[:, 2:4] / 2) / rows[0, 2:4]
    # A target that the camera follows keeps its place too, but sways about it.
    sway = np.median(abs(centres - np.median(centres, axis=0)), axis=0)
    return len(rows) > _PATIENCE and sway.max() < 0.01 and abs(centres - centres[0]).max() < 0.25


def _swerve(rows: np.ndarray, like: np.ndarray, rivals: np.ndarray) -> np.ndarray:
    """How sharply the box changes course, from 0 to 1, where colour cannot tell the target from another.

    A box that goes over to a look-alike keeps its colours, but takes on the other's motion.
    """
    frames, centres = np.arange(len(rows)), rows[:, :2] + rows[:, 2:4] / 2
    searched = ~np.isnan(rivals) & (frames > 0)
    if not searched.any():
        return np.zeros(len(rows))
    path = np.pad(centres, ((_STRIDE, _STRIDE), (0, 0)), "reflect", reflect_type="odd")
    before, after = centres - path[: -2 * _STRIDE], path[2 * _STRIDE :] - centres
    # A turn says less of a target that sways anyway, so it is a share of the whole way round it.
    way = np.append(0, np.hypot(*(np.diff(running_mean(line, 5)) for line in path.T)).cumsum())
    turn = np.linalg.norm(after - before, axis=1)
    turn /= way[2 * _STRIDE :] - way[: -2 * _STRIDE] + np.sqrt(rows[:, 2] * rows[:, 3])
    lead = running_mean(like, 9) - running_mean(np.interp(frames, frames[searched], rivals[searched]), 31)
    alike = np.interp(lead, (LEAD / 2, LEAD), (1, 0))
    troubled = running_mean(rows[:, CONFIDENCE] < _UNTROUBLED, 2 * _STRIDE + 1) > 0
    return alike * troubled * turn


def running_mean(values: np.ndarray, width: int) -> np.ndarray:
    """Over an odd number of frames round each."""
    return np.convolve(np.pad(values, width // 2, "edge"), np.full(width, 1 / width), "valid")


def _depth(rows: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """How far inside the picture each box is, in its own sides. It is under 0 only on the way out."""
    corners, sides = rows[:, :2], rows[:, 2:4]
    depths = np.hstack([corners, size - corners - sides]) / np.tile(sides, 2)
    return (depths - np.minimum(np.maximum.accumulate(depths) - _OUT / 4, 0)).min(axis=1)


def _matches(like: np.ndarray, rivals: np.ndarray, least: float, lead: float) -> bool:
    """Whether some frames are that like the mark, and lead whatever else is like it by that much."""
    rivals = rivals[~np.isnan(rivals)]
    return len(like) >= _FEWEST and len(rivals) > 0 and like.mean() > max(least, rivals.mean() + lead)


def _reason(signs: np.ndarray, astray: np.ndarray, lost: np.ndarray, like: np.ndarray) -> str:
    reasons = {
        AFTER_A_CUT: signs[:, CUT].any(),
        "it was lost": lost.any(),
        "the picture jumped": signs[:, BROKEN].any(),
        "it may have changed to a look-alike": astray.max() > 0.5 and like.min() > CLEAR,
    }
    return next((why for why, holds in reasons.items() if holds), "it looks different")
