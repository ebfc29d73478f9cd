"""The last part of the frame step: carry out a decision."""

from tracker.engine.compiled import accept, miss, teach
from tracker.engine.decide import Candidate, Decision, Lesson
from tracker.engine.loss import Loss
from tracker.engine.propose import Query
from tracker.maths.features.patch import Pose, sizes_apart
from tracker.maths.filters.path import new_path


def commit(query: Query, candidates: list[Candidate], decision: Decision, further: bool) -> None:
    """Learn, move and answer. `further` is what `propose` was told."""
    state, (height, width, _) = query.state, query.picture.shape
    if decision.chosen:
        _take(query, decision.chosen, decision)
        state.loss = None
    else:
        had_turn, geometry = further and state.loss is not None, query.rig.parts.geometry
        left = candidates[0].evidence.leaving
        state.loss = state.loss or Loss(state.pose, left, geometry.across, geometry.down, width, height)
        state.loss.advance(candidates, had_turn)
        miss(query.handles(candidates[0].sample), decision.confidence)
        if state.outline:
            state.outline.miss(candidates)


def _take(query: Query, chosen: Candidate, decision: Decision) -> None:
    rig, state, picture, _, _ = query
    memory, handles, pose, lesson = (
        state.memory.parts,
        query.handles(chosen.sample),
        chosen.pose,
        decision.lesson,
    )
    taught = lesson > Lesson.FILTER
    if first_box := state.first_box:
        difference = chosen.sample.parts.difference
        if lesson is Lesson.RESTART:
            first_box.uncover(difference, pose, memory.background)
            memory.notes["masked"] = True
        if taught or (chosen.evidence.stirring and first_box.is_over(difference, pose)):
            state.first_box, memory.notes["first_box"] = None, False
    if taught:
        teach(handles, picture, pose, 1.0 if lesson is Lesson.RESTART else rig.parts.tuning.quick_rate)
    if lesson is Lesson.RESTART or _has_jumped(query, pose):
        memory.path[:] = new_path(pose.x, pose.y)
    accept(handles, picture, pose, decision.confidence, int(Lesson.PATH if taught else lesson))
    if state.outline:
        state.outline.advance(chosen, taught, state.pose, memory)


def _has_jumped(query: Query, pose: Pose) -> bool:
    """Whether the way from the last place to this one says nothing about the target's velocity."""
    loss, tuning = query.state.loss, query.rig.parts.tuning
    if loss:
        return query.hinted or loss.age > tuning.coast or sizes_apart(pose, query.expected) > tuning.near
    return query.hinted and sizes_apart(query.state.pose, pose) > tuning.reach
