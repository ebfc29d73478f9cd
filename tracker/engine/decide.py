"""The middle of the frame step: which candidate, if any, is the target. It has no side effects."""

import math
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from tracker.engine.kernels import LEARN_ALL, LEARN_LOOK, LEARN_NOTHING
from tracker.engine.rig import Sample
from tracker.engine.tuning import Tuning
from tracker.maths.compute.bundle import Bundle
from tracker.maths.features.patch import Pose


class Phase(Enum):
    """docs/architecture.md has a diagram."""

    FOLLOWING = auto()
    LOST = auto()
    LEFT = auto()  # Lost by going out of the frame.


class Candidate(NamedTuple):
    """A place where the target may be, with its evidence."""

    pose: Pose
    window: Pose  # The pose round which it was searched for.
    score: float
    distance: float  # In target sizes, from where the target was expected.
    sample: Bundle[Sample] | None  # None for a glimpse, whose window was not centred on it.
    leaving: bool = False  # It is on its way out of the frame.
    clutter: float | None = None  # The best score turned down at this place. None until that is known.
    bystander: bool = False  # It was in view together with the target.
    stands_out: float = 0.0  # By how much its colours are more the target's than any other place's.
    teach: float | None = None  # It is not the filter's own match, and is taught at this rate if chosen.
    scenery: np.ndarray | None = None  # The plate's true colours, if this is the target.
    outline: Pose | None = None  # The network's box for it, if the network backs it,
    odds: float | None = None  # and its log odds, if it was asked.


class Decision(NamedTuple):
    """The next phase, the candidate that is the target, and how much to learn from it."""

    phase: Phase
    chosen: Candidate | None
    confidence: float
    lesson: int = LEARN_NOTHING


def decide(phase: Phase, candidates: list[Candidate], tuning: Tuning) -> Decision:
    """Take the candidate that most exceeds the score that it needs. With none, the target is lost."""
    best, merit = strongest(phase, candidates, tuning)
    lost_below = tuning.lost_below
    if best is None or (merit < 1 and lost_below):
        if phase is Phase.FOLLOWING:
            phase = Phase.LEFT if candidates[0].leaving else Phase.LOST
        # A lost frame's confidence says how near its best match came to being accepted.
        return Decision(phase, None, min(lost_below * min(merit, 0.99), math.nextafter(lost_below, 0)))
    if best.teach is not None or (best.leaving and lost_below):  # It would learn the frame's edge.
        lesson = LEARN_NOTHING
    else:
        lesson = LEARN_LOOK if best.score < tuning.above(tuning.learn_margin) and lost_below else LEARN_ALL
    return Decision(Phase.FOLLOWING, best, min(best.score, 1.0), lesson)


def strongest(phase: Phase, candidates: list[Candidate], tuning: Tuning) -> tuple[Candidate | None, float]:
    """The best candidate that is more than a glimpse, and its score as a share of the score that it needs."""
    best, merit = None, 0.0
    for candidate in candidates:
        share = candidate.score / needed(phase, candidate, tuning)
        if candidate.sample and (best is None or share > merit):
            best, merit = candidate, share
    return best, merit


def needed(phase: Phase, candidate: Candidate, tuning: Tuning) -> float:
    """The score at which a candidate is believed."""
    if candidate.bystander:
        return max(tuning.outdo * (candidate.clutter or 0.0), tuning.above(tuning.most_margin))
    if phase is Phase.FOLLOWING:
        margin = min(tuning.leap_margin * candidate.distance, tuning.clear_margin)
    elif candidate.distance < tuning.near:
        margin = tuning.near_margin
    elif candidate.clutter is None:
        margin = tuning.unknown_margin
    else:
        outdone = tuning.outdo * candidate.clutter - tuning.lost_below
        margin = min(max(tuning.far_margin, outdone), tuning.most_margin)
    return min(tuning.lost_below + margin * max(1 - candidate.stands_out / tuning.unique, 0.0), 1.0) or 1.0
