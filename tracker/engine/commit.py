"""The last part of the frame step: learn and move."""

import math

from tracker.engine.decide import Candidate, Decision
from tracker.engine.kernels import LEARN_ALL, learn, teach
from tracker.engine.loss import Loss
from tracker.engine.query import Query
from tracker.engine.result import Result
from tracker.engine.snapshot import Snapshot
from tracker.maths.features.patch import Pose, sizes_apart
from tracker.maths.filters.path import coast, new_path


def commit(query: Query, candidates: list[Candidate], decision: Decision) -> Result:
    """Carry out a decision."""
    rig, state = query.rig, query.state
    motion, tuning, (phase, chosen, confidence, lesson) = state.motion, rig.parts.tuning, decision
    if chosen:
        _follow(query, chosen, lesson)
        state.loss, centre = None, motion.box.center
        state.trail.extend(motion.pose, True)
    else:
        state.loss = state.loss or Loss(motion.pose, rig.parts.layout, (motion.width, motion.height))
        state.loss.advance(candidates, tuning)
        centre, fade = motion.ahead, 1.0 if state.loss.age < tuning.coast else tuning.coast_fade
        motion.ahead, motion.velocity = coast(state.memory.parts.path, fade)
        state.trail.extend(Pose(*centre, *motion.pose[2:]), False)
    state.phase = phase
    return Result(
        motion.box, confidence, chosen is not None, motion.velocity, centre, math.degrees(motion.pose.angle)
    )


def _follow(query: Query, chosen: Candidate, lesson: int) -> None:
    rig, state, picture, _, _ = query
    motion, memory, tuning, pose = state.motion, state.memory, rig.parts.tuning, chosen.pose
    assert chosen.sample
    if chosen.scenery is not None:
        plate, seen = memory.parts.plate, chosen.sample.parts.change
        plate.colours[:], plate.known[:], plate.lattice[:] = chosen.scenery, 1, seen.lattice
    if chosen.teach:
        teach(rig.handle, memory.handle, chosen.sample.handle, picture, pose, chosen.teach)
    if state.opening and (chosen.teach or state.opening.is_over(pose)):
        state.opening = None
    if _has_jumped(query, chosen):
        memory.parts.path[:] = new_path(pose.x, pose.y)
    w, h, angle, motion.ahead, motion.velocity = learn(
        rig.handle, memory.handle, chosen.sample.handle, picture, pose, lesson
    )
    motion.move(pose.x, pose.y, w, h, angle)
    if state.outline:
        state.outline.advance(chosen, motion, memory.parts.usual["lasting"][0], tuning)
    state.snapshot.life -= tuning.haste if chosen.score < tuning.waning else 1
    if state.snapshot.life <= 0 and lesson == LEARN_ALL and not state.loss:
        state.snapshot = Snapshot(picture, motion.pose)


def _has_jumped(query: Query, chosen: Candidate) -> bool:
    """Whether the way from the last place to this one says nothing about the target's velocity."""
    state, tuning = query.state, query.rig.parts.tuning
    if not state.loss:
        far = sizes_apart(state.motion.pose, chosen.pose) if query.hinted else chosen.distance
        return far > tuning.jump
    return (
        state.loss.age > tuning.coast
        or sizes_apart(chosen.pose, query.expected) > tuning.near
        or query.hinted
    )
