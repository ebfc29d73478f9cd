"""One target's question to one frame, and the search of one window that every source of candidates uses."""

from typing import NamedTuple

from tracker.engine.decide import Candidate, Phase
from tracker.engine.kernels import search
from tracker.engine.loss import Loss
from tracker.engine.rig import Rig
from tracker.engine.state import State
from tracker.maths.features.frame import Picture
from tracker.maths.features.patch import Pose, sizes_apart


class Query(NamedTuple):
    """Where the target is `expected` comes from its motion or, if `hinted`, from the user."""

    rig: Rig
    state: State
    picture: Picture
    expected: Pose
    hinted: bool


def look_at(query: Query, pose: Pose, *, anywhere: bool = False) -> Candidate:
    """The best match near `pose`, or a glimpse of the best `anywhere` in the window round it."""
    rig, state, picture, expected, hinted = query
    tuning, sample = rig.parts.tuning, rig.take_sample()
    x, y, score = search(rig.handle, state.memory.handle, sample.handle, picture, pose, anywhere)
    found = Pose(x, y, pose.w, pose.h, pose.angle)
    leaving = state.motion.is_leaving(found, tuning.leaving)
    candidate = Candidate(
        found, pose, score, sizes_apart(expected, found), None if anywhere else sample, leaving
    )
    if state.loss:
        candidate = _with_history(query, state.loss, candidate)
    if candidate.distance < tuning.near or hinted or not tuning.lost_below:
        return candidate
    if state.motion.depth(found) < tuning.leaving:  # The smear past the frame's edge can look like anything.
        return candidate._replace(score=candidate.score * tuning.first_drop)
    # A match that falls short is tested too, as the snapshot may be too old by the time that it passes.
    if anywhere or candidate.bystander or candidate.score < tuning.lost_below:
        return candidate
    trusted = not state.loss or state.loss.is_young(tuning.snapshot_grace)
    if trusted and state.snapshot.showed(picture, found, tuning.same_scene):
        return candidate._replace(bystander=True, clutter=max(score, 1.0))
    return candidate


def _with_history(query: Query, loss: Loss, candidate: Candidate) -> Candidate:
    """Add what the search so far says about a candidate's place."""
    state, tuning, pose, distance = query.state, query.rig.parts.tuning, candidate.pose, candidate.distance
    if query.hinted and distance < tuning.near:
        return candidate
    distance = min(distance, sizes_apart(loss.last, pose))
    rivals = loss.rivals_at(pose, tuning)
    bystander = any(rival.bystander and sizes_apart(rival.pose, pose) < distance for rival in rivals)
    if state.phase is Phase.LEFT and not rivals:  # What went out by an edge comes back by one.
        bystander = state.motion.depth(pose) > tuning.entrance
    clutter = max((rival.score for rival in rivals), default=0.0) if bystander or loss.swept_at else None
    aged = candidate.score * (1 + tuning.ageing * min(loss.age / tuning.ageing_frames, 1.0))
    score = max(min(aged, 0.99 * tuning.above(tuning.most_margin)), candidate.score)
    return candidate._replace(score=score, distance=distance, clutter=clutter, bystander=bystander)
