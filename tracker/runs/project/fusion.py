"""From the raw passes over a stretch to one path, and how far to doubt each frame of it."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from tracker.results.table import BOX, CONFIDENCE, DOUBT, FOUND, overlaps, runs
from tracker.runs.project.verdict import AFTER_A_CUT, Question, Status, running_mean

_ARRIVED = 0.3  # IoU with the far mark. A pass that ends under this has strayed, and not merely drifted.
_SLIGHT = 0.05  # the weight that is left to a pass that has strayed, or is lost
_DECISIVE = 8  # how sharply the heavier pass wins where the two are apart
_HANDOVER = 5  # frames over which the path goes from one pass to the other
_DISAGREE = 0.25  # IoU of two passes, under which one of them is on something else
_SHORTEST = 10  # frames of a question, or between two; with fewer, they are asked as one


class Judged(NamedTuple):
    """A path's rows, the `Status` of each, and its questions, whose frames count along the rows."""

    rows: np.ndarray
    status: np.ndarray
    questions: list[Question]

    def reversed(self) -> "Judged":
        """The same, in the other order of frames."""
        end = len(self.rows) - 1
        turned = [
            one._replace(first=end - one.last, last=end - one.first, frame=end - one.frame)
            for one in self.questions
        ]
        return Judged(self.rows[::-1], self.status[::-1], turned[::-1])

    def written(self) -> np.ndarray:
        """The rows with their doubts, and NaN where the target is absent."""
        rows = self.rows.copy()
        rows[:, DOUBT], rows[self.status == Status.ABSENT] = self.status == Status.DOUBTED, np.nan
        return rows


class _Vote(NamedTuple):
    """What one pass says of each frame between two marks."""

    rows: np.ndarray
    weight: np.ndarray
    arrival: float  # its IoU with the far mark


def fuse(forward: Judged, backward: Judged, size: tuple[int, int]) -> Judged:
    """One path from two passes, each in the order of frames, from one mark to the next with both included."""
    end, start = (
        _uncut(backward.rows[-1], forward.rows[-1], size),
        _uncut(forward.rows[0], backward.rows[0], size),
    )
    ahead, behind = _vote(forward, end, 1), _vote(backward, start, -1)
    # A pass from a mark that the picture's edge cuts follows only a part of the target.
    for vote, mark, whole in (ahead, forward.rows[0], start), (behind, backward.rows[-1], end):
        vote.weight[:] *= 1 if (mark == whole).all() else _SLIGHT**2
    # The mean of two boxes on one object is better than either, but that of two objects is on neither.
    power = 1 + _DECISIVE * (1 - overlaps(ahead.rows, behind.rows)) ** 2
    share = behind.weight**power / (ahead.weight**power + behind.weight**power)
    both_found = forward.rows[:, FOUND] * backward.rows[:, FOUND] > 0
    share = np.where(both_found, running_mean(share, _HANDOVER), share)
    rows = ahead.rows + share[:, None] * (behind.rows - ahead.rows)
    rows[:, FOUND] = rows[:, FOUND] >= 0.5
    rows[[0, -1]] = forward.rows[0], backward.rows[-1]

    agreed = both_found & (overlaps(forward.rows, backward.rows) >= _DISAGREE)
    sure = [one.status == Status.SURE for one in (forward, backward)]
    arrived = [vote.arrival >= _ARRIVED for vote in (ahead, behind)]
    clash = sure[0] & sure[1] & ~agreed
    status = np.where(agreed & (sure[0] | sure[1] | any(arrived)), Status.SURE, Status.DOUBTED)
    for one, its_sure, has_arrived in zip((forward, backward), sure, arrived, strict=True):
        # If the two are sure of different things, one has slipped unnoticed, and may be wrong anywhere.
        if has_arrived or not clash.any():
            status[its_sure & (overlaps(rows, one.rows) >= _DISAGREE)] = Status.SURE
    status[(clash & all(arrived)) | (rows[:, FOUND] == 0)] = Status.DOUBTED
    status[(forward.status == Status.ABSENT) & (backward.status == Status.ABSENT)] = Status.ABSENT
    status[[0, -1]] = Status.SURE  # The marks' own frames.
    questions = []
    for first, last in runs(status == Status.DOUBTED):
        why = "it was lost" if not rows[first : last + 1, FOUND].all() else "its marks lead different ways"
        asked = (one.why for one in forward.questions + backward.questions if first <= one.frame <= last)
        questions.append(
            Question(first, last, (first + last) // 2, AFTER_A_CUT if AFTER_A_CUT in asked else why)
        )
    return _merged(Judged(_bridged(rows), status, questions), cumulative=False)


def outward(one: Judged) -> Judged:
    """The path of a pass that leads away from a mark, in its own order."""
    return _merged(one._replace(rows=_bridged(one.rows)), cumulative=True)


def strayed(rows: np.ndarray, legs: Iterable[np.ndarray]) -> np.ndarray:
    """For each frame of a pass, one less the IoU with which tracking its leg back returns.

    `legs` are those passes back, in the outward order. Each begins on the frame where the last one ends.
    """
    misses, start = np.zeros(len(rows)), 0
    for back in legs:
        leg = rows[start : start + len(back)]
        agreement = overlaps(leg, back)[leg[:, FOUND] > 0]
        misses[start + 1 : start + len(back)] = 1 - agreement[0] if len(agreement) else 0
        start += len(back) - 1
    return misses


def apart(rows: np.ndarray, opposite: np.ndarray) -> tuple[np.ndarray, bool]:
    """As `strayed`, but 0 if a pass arrives at the `opposite` one's mark, and whether it does."""
    agreement = overlaps(rows, opposite[::-1])
    return (1 - agreement) * (agreement[-1] < _ARRIVED), bool(agreement[-1] >= _ARRIVED)


def _uncut(mark: np.ndarray, arriving: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """A mark's row. Where it ends on the picture's edge, it reaches past that to an arriving pass's size."""
    at_start, at_end = abs(mark[:2]) < 1, abs(mark[:2] + mark[2:4] - size) < 1
    overhang = np.where(at_start, -arriving[:2], arriving[:2] + arriving[2:4] - size)
    cut = (at_start != at_end) & (overhang > 0.1 * mark[2:4]) & (arriving[2:4] > 1.1 * mark[2:4])
    missing = (arriving[2:4] - mark[2:4]) * cut
    whole = np.concatenate([mark[:2] - missing * at_start, mark[2:4] + missing, mark[4:]])
    return whole if overlaps(whole[None], arriving[None])[0] >= _ARRIVED else mark


def _vote(one: Judged, goal: np.ndarray, step: int) -> _Vote:
    """A pass bent to end on the far mark, and its weight. `step` is the way in which it went."""
    rows, sure = one.rows[::step].copy(), one.status[::step] == Status.SURE
    along = np.linspace(0, 1, len(rows))[:, None]
    arrival = float(overlaps(rows[-1:], goal[None])[0])
    if not rows[-1, FOUND]:
        rows[-1, BOX] = goal[BOX]
    rows = _bridged(rows, to_end=True)
    centres = rows[:, :2] + rows[:, 2:4] / 2
    # A small miss has built up slowly, so each frame gets its share. A large one came from a single slip.
    if arrival >= _ARRIVED:
        centres += along * (goal[:2] + goal[2:4] / 2 - centres[-1])
    sizes = rows[:, 2:4] * (goal[2:4] / rows[-1, 2:4]) ** along
    rows[:, BOX] = np.hstack([centres - sizes / 2, sizes])
    nearness = np.sqrt(1 - along[:, 0]).clip(_SLIGHT)
    steadiness = np.minimum.accumulate(rows[:, CONFIDENCE]).clip(_SLIGHT)
    trust = np.where(sure, max(arrival, _ARRIVED), arrival) + _SLIGHT**2
    weight = nearness * steadiness * trust * rows[:, FOUND].clip(_SLIGHT)
    return _Vote(rows[::step], weight[::step], arrival)


def _bridged(rows: np.ndarray, *, to_end: bool = False) -> np.ndarray:
    """A copy in which the box goes straight through each loss, towards the last row if `to_end`."""
    known = rows[:, FOUND] > 0
    known[-1] |= to_end
    frames, bridged = np.arange(len(rows)), rows.copy()
    bridged[:, BOX] = np.transpose([np.interp(frames, frames[known], side) for side in rows[known, BOX].T])
    return bridged


def _merged(path: Judged, *, cumulative: bool) -> Judged:
    """Join short or close questions. Each weighs as its frames and, if `cumulative`, all later ones."""
    questions = path.questions[:1]
    for one in path.questions[1:]:
        before, between = questions[-1], path.status[questions[-1].last + 1 : one.first]
        touching = not len(between) and before.last - before.frame < _SHORTEST
        if touching or (0 < len(between) < _SHORTEST // 2 and not between.any()):
            between[:] = Status.DOUBTED
            why = one.why if one.why == AFTER_A_CUT else before.why
            questions[-1] = before._replace(last=one.last, frame=one.frame, why=why)
        else:
            questions.append(one)
    weights = np.array([one.last - one.first + 1.0 for one in questions])
    weights = weights[::-1].cumsum()[::-1] if cumulative else weights
    return path._replace(
        questions=[one._replace(weight=w) for one, w in zip(questions, weights.tolist(), strict=True)]
    )
