"""The middle of the frame step: evidence becomes a score, and the best score a decision.

Nothing here has side effects. Kernels run the helpers too, so a frame gets one decision on either path.
"""

import math
from enum import IntEnum
from typing import Any, NamedTuple

from tracker.engine.tuning import Tuning
from tracker.maths.compute.bundle import Bundle
from tracker.maths.compute.jit import helper
from tracker.maths.features.patch import Pose


class Evidence(NamedTuple):
    """What is known of one place. The first five are shares of their usual values, so 1 is normal."""

    peak: float = 0.0  # Of the filter's response.
    similarity: float = 0.0  # Of the features in the box to the target's templates.
    lasting: float = 1.0  # Of those to the lasting template alone, which a slow occluder is not like.
    likeness: float = 1.0  # Of its colours to those of the last given box.
    presence: float = 0.0  # How much of the box is not background.
    distance: float = 0.0  # In sizes, from where the target was expected or, while lost, last found.
    leaving: bool = False  # It is on its way out of the frame.
    crossing: bool = False  # A distractor may be passing over it.
    at_rest: bool = False  # It has neither moved nor changed since it was last learned.
    stirring: bool = False  # It is time to look at what has changed in the first box.
    misplaced: bool = False  # It is at the frame's rim, or deep inside after the target left by an edge.
    misshapen: bool = False  # The box has collapsed, swollen or gone blank.
    reappeared: bool = False  # The place of the given box looks as it did then, and has not for a while.
    suspect: bool = False  # It is time to ask whether the filter has gone over to another object.
    # The rest is added by the sources of candidates.
    distractor: bool = False  # It was in view together with the target, or is another target.
    standout: float = 0.0  # By how much it has the target's colours more than any other place, up to 1.
    moved_out: bool = False  # It is a part that has moved out of the first box.
    recognised: float = 0.0  # How well it shows the anchor's picture, from 0 to 1.
    overrules: bool = False  # The given box speaks for it, against what the filter has learned since.


class Candidate(NamedTuple):
    """A place where the target may be."""

    pose: Pose
    evidence: Evidence
    window: Pose  # The pose round which it was searched for.
    sample: Bundle[Any]  # What that window showed.

    def noting(self, **evidence: Any) -> "Candidate":
        """The same candidate, with more evidence."""
        return self._replace(evidence=self.evidence._replace(**evidence))


class Lesson(IntEnum):
    """What is learned from the chosen candidate. Up to `FILTER`, each includes those before it."""

    PATH = 0
    TEMPLATES = 1
    SIZE = 2
    FILTER = 3
    RESTART = 4  # The candidate's pose is taken as a first box.


class Decision(NamedTuple):
    """The candidate that is the target, or None if the target is lost."""

    chosen: Candidate | None
    confidence: float
    lesson: Lesson


@helper
def resemblance(tuning: Tuning, evidence: Evidence) -> float:
    """How much a match looks like the target, wherever it is."""
    if not evidence.recognised:
        return _to_learned(tuning, evidence)
    to_anchor = tuning.known_score * evidence.recognised * evidence.likeness
    return max(_to_learned(tuning, evidence), to_anchor)


@helper
def _to_learned(tuning: Tuning, evidence: Evidence) -> float:
    peak, similarity = min(evidence.peak, 1.0), min(evidence.similarity, 1.0)
    if peak <= 0 or similarity <= 0:
        return 0.0
    return (
        math.sqrt(peak * similarity)
        * (evidence.lasting * evidence.likeness) ** tuning.likeness_power
        * min(evidence.presence, 1.0)
    )


@helper
def score(tuning: Tuning, evidence: Evidence) -> float:
    """The one number by which candidates are compared. Cut off at 1, it is the confidence."""
    if evidence.distractor:
        return 0.0
    if evidence.moved_out or evidence.overrules:
        return math.inf
    if evidence.misshapen:
        return 0.0
    by_colour = tuning.standout * evidence.standout * evidence.likeness**2 * min(evidence.presence, 1.0)
    support = max(resemblance(tuning, evidence) + by_colour, 0.0)
    doubts = min(evidence.distance, 1.0) + (1.0 if evidence.misplaced else 0.0)
    # The less its colours are the target's, the more a doubt about its place counts.
    return support / (1 + tuning.doubt_cost * doubts / evidence.likeness**2)


@helper
def lesson_from(tuning: Tuning, evidence: Evidence) -> Lesson:
    """What a candidate that is accepted should teach."""
    cautious = tuning.lost_below > 0  # A tracker that may not be lost may not refuse to learn either.
    if evidence.moved_out or evidence.overrules:
        return Lesson.RESTART
    if evidence.recognised and _to_learned(tuning, evidence) < tuning.lost_below:
        return Lesson.RESTART
    if evidence.leaving and cautious:  # It would learn the frame's edge.
        return Lesson.PATH
    if evidence.crossing and cautious:  # It would learn the pair.
        return Lesson.TEMPLATES
    return Lesson.SIZE if evidence.at_rest else Lesson.FILTER


def best_of(tuning: Tuning, candidates: list[Candidate]) -> tuple[Candidate, float]:
    """The first candidate with the highest score, and that score."""
    scores = [score(tuning, candidate.evidence) for candidate in candidates]
    top = max(scores)
    return candidates[scores.index(top)], top


def decide(tuning: Tuning, candidates: list[Candidate]) -> Decision:
    """The best candidate is the target, if it scores `lost_below` or more."""
    best, top = best_of(tuning, candidates)
    if top < tuning.lost_below:
        return Decision(None, top, Lesson.PATH)
    return Decision(best, min(top, 1.0), lesson_from(tuning, best.evidence))
