"""Sources of candidates that go by the last given box, and not by what tracking has learned since."""

import math

from tracker.base.box import box_round, iou
from tracker.engine.decide import Candidate, best_of, resemblance
from tracker.engine.query import Query, colourful_places, search_window, with_context
from tracker.engine.steering import outline, trust_in
from tracker.maths.features.patch import Pose, sizes_apart
from tracker.maths.filters.anchor import recognise

_SAME_BOX = 0.75  # The overlap from which the anchor's usual pull is enough.
_COLOUR_PLACES = 2  # Searched for a second opinion.


def given_picture(query: Query, candidates: list[Candidate]) -> list[Candidate]:
    """A lost target may have turned since the filter last saw it, and the anchor knows it at any angle."""
    tuning = query.rig.parts.tuning
    places = [one for one in candidates if not one.evidence.distractor]
    if not places or not _is_anchored(query) or best_of(tuning, candidates)[1] >= tuning.lost_below:
        return candidates
    likeliest = max(places, key=lambda one: one.evidence.likeness + one.evidence.standout)
    if tuning.known_score * likeliest.evidence.likeness < tuning.lost_below:
        return candidates
    pose, trust = _recognised_near(query, likeliest.window)
    if not trust:
        return candidates
    return [*candidates, with_context(query, _exactly_at(query, pose).noting(recognised=trust))]


def given_place(query: Query, candidates: list[Candidate]) -> list[Candidate]:
    """The given box's picture is back in its own place, as a pendulum's is, or a person's at a desk.

    If the target has been followed all the way to somewhere else, that is a look-alike, such as the next
    bottle on a belt.
    """
    first, memory = candidates[0], query.state.memory.parts
    if not (first.evidence.reappeared and _is_anchored(query)):
        return candidates
    place = Pose(*memory.anchor.pose.tolist())
    elsewhere = sizes_apart(place, first.pose) > query.rig.parts.tuning.near
    if elsewhere and not (memory.check["strayed"][0] and query.rig.config.recover):
        return candidates
    pose, trust = _recognised_near(query, place)
    on_it = iou(box_round(*pose[:4]), box_round(*first.pose[:4])) > _SAME_BOX
    if trust < 1 or (on_it and not query.state.lost_for):
        return candidates
    return [*candidates, _exactly_at(query, pose).noting(overrules=True)]


def second_opinion(query: Query, candidates: list[Candidate]) -> list[Candidate]:
    """After a weak match, the filter may have learned another object. The given box's filter has not."""
    tuning, given = query.rig.parts.tuning, query.state.given
    if not (given and candidates[0].evidence.suspect and _is_anchored(query) and query.rig.config.recover):
        return candidates
    chosen, top = best_of(tuning, candidates)
    if query.hinted or not tuning.lost_below <= top < math.inf:
        return candidates
    asked = query._replace(state=given)
    held = search_window(asked, chosen.pose, False)
    least = max(resemblance(tuning, held.evidence) + tuning.rival_lead, tuning.rival_score)
    rival = _best_rival(asked, chosen.pose) if least < 1 else None
    if not rival or resemblance(tuning, rival.evidence) < least or _likeness(rival) < _likeness(held):
        return candidates
    match = with_context(query, _exactly_at(query, rival.pose).noting(recognised=1.0))
    return candidates if match.evidence.misplaced else [*candidates, match.noting(overrules=True)]


def _best_rival(asked: Query, held: Pose) -> Candidate | None:
    """The best match that the given box's filter has round the `held` place, but not at it."""
    tuning, (x, y, w, h, _) = asked.rig.parts.tuning, held
    area = Pose(x, y, 2 * tuning.rival_reach * w, 2 * tuning.rival_reach * h)
    places, _ = colourful_places(asked, area, _COLOUR_PLACES + 1)
    places = [place for place in places if sizes_apart(held, place) > tuning.near]
    matches = [search_window(asked, place, False) for place in places[:_COLOUR_PLACES]]
    others = [one for one in matches if sizes_apart(held, one.pose) > tuning.near / 2]
    best = max(others, key=lambda one: resemblance(tuning, one.evidence), default=None)
    if best is None or resemblance(tuning, best.evidence) < tuning.faint:
        return None
    return search_window(asked, best.pose, False)


def _is_anchored(query: Query) -> bool:
    """A first box out of which a part has moved was mostly background, and so is its picture."""
    return query.rig.config.anchored and not query.state.memory.parts.notes["masked"][0]


def _recognised_near(query: Query, pose: Pose) -> tuple[Pose, float]:
    """Where the anchor's picture fits, and how far that is believed."""
    parts, memory = query.rig.parts, query.state.memory.parts
    size = float(memory.check["size"][0])
    fit, correlation, *_ = recognise(query.picture, pose, memory.anchor, size, parts.tuning.well_known)
    return outline(fit, pose, parts.scale, parts.aspect), trust_in(parts.tuning, correlation)


def _exactly_at(query: Query, pose: Pose) -> Candidate:
    return search_window(query, pose, False)._replace(pose=pose)


def _likeness(candidate: Candidate) -> float:
    """Of its colours to the given box's. The evidence has it only as a share of the usual, cut off at 1."""
    return float(candidate.sample.parts.match["likeness"][0])
