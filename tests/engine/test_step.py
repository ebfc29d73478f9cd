"""Propose changes nothing, decide follows its table, and a copy of the state is a checkpoint."""

import copy
import pickle

import pytest

from tests.engine.scenes import BACKGROUND, WALK_FRAMES, started
from tracker.engine.commit import commit
from tracker.engine.compiled import FOLLOWED, UNMATCHED, follow
from tracker.engine.decide import Candidate, Evidence, Lesson, decide
from tracker.engine.propose import first_candidate, propose, wants_more
from tracker.engine.query import look_at
from tracker.engine.tuning import Tuning
from tracker.maths.features.patch import Pose

POSE = Pose(50.0, 50.0, 20.0, 20.0)


@pytest.fixture(params=["kcf", "accurate"])
def name(request):
    return request.param


def candidate(strength, **evidence):
    usual = {"peak": strength, "similarity": strength, "presence": 1.0}
    return Candidate(POSE, Evidence(**usual | evidence), POSE, None)


@pytest.mark.parametrize(
    ("only", "lesson"),
    [
        (candidate(0.9), Lesson.FILTER),
        (candidate(0.9, at_rest=True), Lesson.SIZE),
        (candidate(0.9, crossing=True), Lesson.TEMPLATES),
        (candidate(0.9, leaving=True), Lesson.PATH),
        (candidate(0.45), None),
        (candidate(0.9, likeness=0.1), Lesson.FILTER),  # Colour alone loses no target that is in shadow.
        (candidate(0.6, likeness=0.1), None),
        (candidate(0.75, distance=4.0, likeness=0.6), None),
        (candidate(0.9, presence=0.2), None),
        (candidate(0.6, distance=1.0), None),
        (candidate(0.75, distance=4.0), Lesson.FILTER),
        (candidate(0.7, distance=4.0, misplaced=True), None),
        (candidate(1.0, distractor=True), None),
        (candidate(0.3, distance=2.0, standout=0.9), Lesson.FILTER),
        (candidate(0.3, distance=2.0, standout=0.9, likeness=0.5), None),
        (candidate(0.0, moved_out=True), Lesson.RESTART),
        (candidate(1.0, misshapen=True), None),
        (candidate(0.2, recognised=1.0), Lesson.RESTART),
        (candidate(0.2, recognised=1.0, likeness=0.6), None),
        (candidate(0.9, recognised=1.0), Lesson.FILTER),
        (candidate(0.0, overrules=True), Lesson.RESTART),
        (candidate(0.0, overrules=True, distractor=True), None),
    ],
)
def test_decisions(only, lesson):
    decision = decide(Tuning(doubt_cost=0.25), [candidate(0.1), only])
    assert decision.lesson == (lesson or Lesson.PATH)
    assert (decision.confidence >= 0.5) == (decision.chosen is only) == (lesson is not None)


def proposed(made, frame):
    """The query, the candidates and whether it looked further, all by way of Python."""
    query = made._target.query(made._target.format.read(frame))
    assert follow(made._target.handles, query.picture, 0.0) != FOLLOWED
    first = first_candidate(query)
    further = wants_more(query, first)
    return query, propose(query, first, further), further


@pytest.mark.parametrize("lost", [False, True])
def test_proposing_changes_nothing(name, lost):
    made = started(name)
    made.update(BACKGROUND if lost else WALK_FRAMES[1])
    before = pickle.dumps(made._target.state)
    for frame in (WALK_FRAMES[2], BACKGROUND):
        proposed(made, frame)
    assert pickle.dumps(made._target.state) == before


def test_python_and_the_compiled_call_agree_whatever_else_was_searched(name):
    plain, disturbed = started(name), started(name)
    for frame in [*WALK_FRAMES[1:], BACKGROUND, WALK_FRAMES[-1]]:
        query, candidates, further = proposed(disturbed, frame)
        look_at(query, POSE)
        commit(query, candidates, decide(query.rig.parts.tuning, candidates), further)
        assert query.state.result == plain.update(frame)


def test_giving_up_equals_deciding_on_the_first_window_alone(name):
    short, long = (started(name)._target for _ in range(2))
    for target in (short, long):
        target.step(WALK_FRAMES[1])
        target.state.memory.parts.notes["first_box"] = False
    for _ in range(3):
        query = long.query(long.format.read(BACKGROUND))
        assert [follow(target.handles, query.picture, 0.0) for target in (short, long)] == [UNMATCHED] * 2
        short.give_up(query.picture)
        candidates = propose(query, first_candidate(query), False)
        commit(query, candidates, decide(long.rig.parts.tuning, candidates), False)
        assert short.state.result == long.state.result
    assert short.state.lost_for == 3


def test_a_copy_of_the_state_is_a_complete_checkpoint(name):
    made = started(name)
    made.update(WALK_FRAMES[1])
    checkpoint, frames = copy.deepcopy(made._target.state), [*WALK_FRAMES[2:], BACKGROUND, WALK_FRAMES[5]]
    expected = [made.update(frame) for frame in frames]
    made._target.state = checkpoint
    assert [made.update(frame) for frame in frames] == expected


def test_an_error_in_a_users_function_comes_out_as_it_is_and_costs_nothing():
    failures = []

    def features(patch):
        if failures:
            raise failures.pop()
        return patch

    made, expected = (
        started("kcf", features=features),
        started("kcf", features=features).update(WALK_FRAMES[1]),
    )
    for kind in (ZeroDivisionError, KeyboardInterrupt):
        failures.append(kind())
        with pytest.raises(kind):
            made.update(WALK_FRAMES[1])
    assert made.update(WALK_FRAMES[1]) == expected
