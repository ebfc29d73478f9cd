"""The network as a source of candidates. It knows an object's outline, and the filter which object it is."""

from tracker.engine.decide import Candidate, strongest
from tracker.engine.outline import NEAR_SIDE, WIDE_SIDE, overlap
from tracker.engine.query import Query, look_at


def network(query: Query, candidates: list[Candidate]) -> list[Candidate]:
    """Ask the network at the filter's best place. It backs that candidate, or doubts it and adds its own."""
    state = query.state
    if not (outline := state.outline):
        return candidates
    tuning = query.rig.parts.tuning
    best, merit = strongest(state.phase, candidates, tuning)
    assert best
    clear = not state.loss and best.score >= tuning.above(tuning.clear_margin)
    if best.scenery is not None or (clear and outline.wait > 0):
        return candidates
    if state.loss and state.loss.age > tuning.coast and merit < tuning.worth_asking and state.loss.age % 2:
        return candidates
    plausible = merit >= tuning.worth_asking
    near = outline.around(best.pose if plausible else query.expected)
    side = NEAR_SIDE if merit >= 1 else WIDE_SIDE
    found, odds = outline.ask(query.picture, near, side, tuning.vote * min(best.score, 1.0) * plausible)
    backing = min(max((odds - outline.undecided(tuning)) / tuning.decisive, -1.0), 1.0)
    others = [candidate for candidate in candidates if candidate is not best]
    if plausible and overlap(found, near) > tuning.same_object:
        own = best
    else:
        others.insert(
            0, best._replace(score=max(min(best.score, 1.0) - tuning.doubt * plausible * abs(backing), 0.0))
        )
        own = look_at(query, found._replace(angle=best.pose.angle))
    if backing <= 0:
        return [own._replace(score=max(own.score + tuning.doubt * backing, 0.0), odds=odds), *others]
    boost = tuning.backing * backing * (tuning.lost_backing if state.loss else 1.0)
    backed = own._replace(
        score=min(own.score + boost, max(own.score, tuning.above(tuning.most_margin))),
        outline=found,
        odds=odds,
    )
    restart = outline.strain >= tuning.patience and not own.leaving
    if (
        restart
        or own.score < tuning.lost_below
        or (own is not best and overlap(own.pose, found) < tuning.strained)
    ):
        pose = found._replace(angle=own.pose.angle)
        backed = backed._replace(pose=pose, teach=tuning.correction_rate * restart)
    return [backed, *others]
