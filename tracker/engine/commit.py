"""The last part of the frame step: carry out a decision."""

import math

from tracker.engine.compiled import accept, miss, teach
from tracker.engine.decide import Candidate, Decision, Lesson
from tracker.engine.query import Query
from tracker.engine.state import State
from tracker.maths.features.patch import Pose, sizes_apart
from tracker.maths.filters.path import new_path


def commit(query: Query, candidates: list[Candidate], decision: Decision, further: bool) -> None:
    """Learn, move and answer. `further` is what `propose` was told."""
    state = query.state
    if decision.chosen:
        _take(query, decision.chosen, decision)
        state.distractors = ()
        return
    for pose in (candidate.pose for candidate in candidates if candidate.evidence.distractor):
        state.distractors = (pose, *(old for old in state.distractors if sizes_apart(old, pose) > 1))
    if candidates[0].evidence.misshapen:
        _go_back_to_given(state)
    miss(query.handles(candidates[0].sample), query.picture, decision.confidence, further)


def _take(query: Query, chosen: Candidate, decision: Decision) -> None:
    state, picture = query.state, query.picture
    memory, handles = state.memory.parts, query.handles(chosen.sample)
    pose, lesson = chosen.pose, decision.lesson
    restart = lesson is Lesson.RESTART
    if chosen.evidence.moved_out and state.first_box:
        state.first_box.uncover(chosen.sample.parts.difference, pose, memory.background)
        memory.notes["masked"] = True
    if restart:
        memory.notes["first_box"] = False
        memory.check["misshapen"] = False
        teach(handles, picture, pose, 1.0)
    if restart or _has_jumped(query, pose):
        memory.path[:] = new_path(pose.x, pose.y)
    accept(handles, picture, pose, decision.confidence, int(Lesson.PATH if restart else lesson))


def _go_back_to_given(state: State) -> None:
    """All that a collapsed or swollen box has learned is wrong, so seek the target as it was given."""
    assert state.given
    memory = state.memory.parts
    for array, given in zip(state.learned, state.given.learned, strict=True):
        array[:] = given
    sides = memory.anchor.pose[2:4]
    memory.pose[2:4] = sides * memory.check["size"] / math.sqrt(sides.prod())
    memory.notes["growth"], memory.check["misshapen"] = 0.0, False


def _has_jumped(query: Query, pose: Pose) -> bool:
    """Whether the way from the last place to this one says nothing about the target's velocity."""
    lost_for, tuning = query.state.lost_for, query.rig.parts.tuning
    if lost_for:
        return query.hinted or lost_for > tuning.coast or sizes_apart(pose, query.expected) > tuning.near
    return query.hinted and sizes_apart(query.state.pose, pose) > tuning.reach
