"""Cutting a path into segments that each stay on one object, and choosing those to ask about."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise, takewhile

import numpy as np

from tracker.results.table import DOUBT, FOUND
from tracker.runs.solving.series import mostly
from tracker.runs.solving.signs import ALIKE, SIGNS
from tracker.runs.tracks.track import AFTER_A_CUT, Segment

_SHORTEST = 10  # Frames for which a change must last, to begin a segment.
_UNLIKE = 0.45  # The likeness under which the mark's colours have left.
_PLAUSIBLE = 0.4  # The chance from which a segment is always asked about.
_PATIENCE = 15  # Frames that a track goes on after it is lost for good.
_LEAST_DOUBT = 0.01


@dataclass(frozen=True)
class Path:
    """Rows that lead away from a mark, or from one mark to the next, and what is known of each frame.

    Attributes:
        chances: Gives the chance that each box is on the target, if it is on the frames that are given.
        shortfalls: How much each of the `SIGNS` takes from that chance.
        likeness: To the mark's colours.
        parted: Whether the trackers disagree.
        leaps, cuts: Whether the box came onto the frame by a leap, or through a cut.
        gone: Whether it is leaving by the picture's edge, or has left.
        turning: Whether the camera moves.
        between_marks: Whether it ends on a mark too.
    """

    rows: np.ndarray
    chances: Callable[[np.ndarray | bool], np.ndarray]
    shortfalls: np.ndarray
    likeness: np.ndarray
    parted: np.ndarray
    leaps: np.ndarray
    cuts: np.ndarray
    gone: np.ndarray
    turning: np.ndarray
    between_marks: bool = False


class _Fate(Enum):
    SURE, ASKED, DROPPED = auto(), auto(), auto()


def segmented(path: Path, sure_from: float) -> tuple[np.ndarray, list[Segment]]:
    """A path's rows with their doubts and without its unlikely segments, and the segments to ask about."""
    found = path.rows[:, FOUND] > 0
    chances = path.chances(False) * found
    parts = list(_parts(path, found, chances >= sure_from))
    fates = list(_fates(path, parts, chances, sure_from))
    rows, doubts = path.rows.copy(), []
    rows[:, DOUBT] = 0
    for number, (part, fate) in enumerate(zip(parts, fates, strict=True)):
        if fate is _Fate.DROPPED:
            rows[part] = np.nan
        elif fate is _Fate.ASKED:
            rows[part, DOUBT] = (1 - chances[part].clip(max=chances[part].mean())).clip(_LEAST_DOUBT)
            why = _why(path, part, parts[number - 1], fates[number - 1])
            vouches = _vouched(path, parts, fates, number, sure_from)
            frame = part.start if path.gone[part].all() else (part.start + part.stop - 1) // 2
            doubts.append(Segment(part.start, part.stop - 1, frame, why, part.stop - part.start, vouches))
    if not path.between_marks:  # An answer may settle all that follows, so the nearest comes first.
        weights = np.cumsum([doubt.weight for doubt in reversed(doubts)])[::-1].tolist()
        doubts = [doubt._replace(weight=weight) for doubt, weight in zip(doubts, weights, strict=True)]
    return rows, doubts


def _parts(path: Path, found: np.ndarray, sure: np.ndarray) -> Iterator[slice]:
    """The frames of each segment. A mark's frame is a segment of its own."""
    count, width = len(found), 2 * _SHORTEST - 1
    lost = ~found & (mostly(sure, width) | mostly(~found, width))  # A brief loss may lie inside a doubt.
    starts = {
        0,
        1,
        count - path.between_marks,
        count,
        *np.flatnonzero(path.leaps & found | path.cuts).tolist(),
    }
    starts |= {*_changes(lost), *_changes(path.gone & ~sure)}
    for leap in np.flatnonzero(path.leaps & found).tolist():  # A box may take a few frames to settle.
        starts.add(leap + int(sure[leap : leap + _SHORTEST].argmax()))
    if not path.between_marks and not found[-1]:
        starts.add(min(int(np.flatnonzero(found)[-1]) + 1 + _PATIENCE, count))
    for flags in (path.parted, path.likeness < _UNLIKE, sure):
        for frame in _changes(mostly(flags, width)):
            if found[frame] and starts.isdisjoint(range(frame - _SHORTEST + 1, frame + _SHORTEST)):
                starts.add(frame)
    return (slice(*ends) for ends in pairwise(sorted(starts)))


def _changes(flags: np.ndarray) -> list[int]:
    return (np.flatnonzero(flags[1:] != flags[:-1]) + 1).tolist()


def _fates(path: Path, parts: list[slice], chances: np.ndarray, sure_from: float) -> Iterator[_Fate]:
    """A track that is probably on the target never ends without a doubt, but by a plain exit."""
    was_plausible = True
    for part in parts:
        chance, is_lost = chances[part].mean(), not path.rows[part, FOUND].any()
        is_mark = part.start == 0 or (path.between_marks and part.stop == len(chances))
        is_long = part.stop - part.start >= _SHORTEST
        is_stray = not is_long and path.leaps[part.start] and path.leaps[part.stop : part.stop + 1].any()
        if is_mark or (chance >= sure_from and not is_stray):
            yield _Fate.SURE
        elif path.gone[part].all():
            # What a turning camera takes out of the picture, it may bring back.
            yield _Fate.ASKED if was_plausible and path.turning[part.start] else _Fate.DROPPED
            chance = 0.0
        elif path.between_marks or was_plausible:
            yield _Fate.ASKED
        else:
            # No doubt warns of an exit, so a return needs less to be proposed.
            least = _UNLIKE if path.gone[part.start - 1] else ALIKE
            is_likely = chance >= _PLAUSIBLE or path.likeness[part].mean() >= least
            yield _Fate.ASKED if is_likely and is_long and not is_lost else _Fate.DROPPED
        was_plausible = is_mark or chance >= _PLAUSIBLE


def _vouched(
    path: Path, parts: list[slice], fates: list[_Fate], number: int, sure_from: float
) -> tuple[int, int] | None:
    """The frames round a segment that would be sure if it were a mark."""
    vouched = np.zeros(len(path.rows), bool)
    vouched[parts[number]] = path.rows[parts[number], FOUND] > 0
    if not vouched.any():
        return None
    chances = path.chances(vouched) * path.rows[:, FOUND]

    def is_sure(other: int) -> bool:
        return fates[other] is _Fate.ASKED and chances[parts[other]].mean() >= sure_from

    first = min(takewhile(is_sure, range(number - 1, 0, -1)), default=number)
    last = max(takewhile(is_sure, range(number + 1, len(parts))), default=number)
    return (parts[first].start, parts[last].stop - 1) if first < last else None


def _why(path: Path, part: slice, before: slice, its_fate: _Fate) -> str:
    """The first reason that is true of a segment, given the one before it."""
    reasons = {
        AFTER_A_CUT: path.cuts[part.start],
        "the camera may have turned away from it": path.gone[part].all(),
        "it was lost": not path.rows[part, FOUND].any(),
        "it may have come back": its_fate is _Fate.DROPPED,
        "the box has leapt": path.leaps[part.start],
        "it was found again after a loss": not path.rows[before.stop - 1, FOUND],
        "the trackers disagree": path.parted[part].mean() > 0.5,
        "it follows another doubt": its_fate is _Fate.ASKED and path.likeness[part].mean() >= ALIKE,
    }
    weakest = list(SIGNS.values())[path.shortfalls[part].sum(axis=0).argmax()]
    return next((why for why, holds in reasons.items() if holds), weakest.reason)
