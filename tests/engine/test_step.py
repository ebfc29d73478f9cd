"""Propose changes nothing, decide follows its table, and a copy of the state is a checkpoint."""

import copy
import pickle

import pytest

from tests.engine.scenes import BACKGROUND, WALK_FRAMES, started
from tracker.engine.commit import commit
from tracker.engine.decide import Candidate, Phase, decide
from tracker.engine.kernels import LEARN_ALL, LEARN_LOOK, LEARN_NOTHING
from tracker.engine.propose import propose
from tracker.engine.query import look_at
from tracker.engine.tuning import Tuning
from tracker.maths.features.patch import Pose

POSE = Pose(50.0, 50.0, 20.0, 20.0)
FOLLOWING, LOST, LEFT = Phase


def candidate(score, distance=0.0, sample="a window", **evidence):
    return Candidate(POSE, POSE, score, distance, sample, **evidence)


@pytest.mark.parametrize(
    ("phase", "only", "then", "lesson"),
    [
        (FOLLOWING, candidate(0.9), FOLLOWING, LEARN_ALL),
        (FOLLOWING, candidate(0.52), FOLLOWING, LEARN_LOOK),
        (FOLLOWING, candidate(0.9, leaving=True), FOLLOWING, LEARN_NOTHING),
        (FOLLOWING, candidate(0.45), LOST, LEARN_NOTHING),
        (FOLLOWING, candidate(0.45, leaving=True), LEFT, LEARN_NOTHING),
        (FOLLOWING, candidate(0.6, 1.0), LOST, LEARN_NOTHING),
        (FOLLOWING, candidate(0.9, sample=None), LOST, LEARN_NOTHING),
        (LOST, candidate(0.52), LOST, LEARN_NOTHING),
        (LOST, candidate(0.6), FOLLOWING, LEARN_ALL),
        (LOST, candidate(0.7, 4.0), LOST, LEARN_NOTHING),
        (LOST, candidate(0.7, 4.0, clutter=0.0), FOLLOWING, LEARN_ALL),
        (LOST, candidate(0.7, 4.0, clutter=0.68), LOST, LEARN_NOTHING),
        (LOST, candidate(0.6, 4.0, stands_out=0.4), FOLLOWING, LEARN_ALL),
        (LEFT, candidate(1.0, 4.0, clutter=1.0, bystander=True), LEFT, LEARN_NOTHING),
    ],
)
def test_decisions(phase, only, then, lesson):
    decision = decide(phase, [only], Tuning())
    assert (decision.phase, decision.lesson) == (then, lesson)
    assert (decision.confidence >= 0.5) == (decision.chosen is only) == (then is FOLLOWING)


@pytest.mark.parametrize("name", ["kcf", "accurate"])
@pytest.mark.parametrize("lost", [False, True])
def test_proposing_changes_nothing(name, lost):
    made = started(name)
    made.update(BACKGROUND if lost else WALK_FRAMES[1])
    state = made._target.state
    before = pickle.dumps(state)
    for frame in (WALK_FRAMES[2], BACKGROUND):
        propose(made._target.query(frame))
    assert pickle.dumps(state) == before


@pytest.mark.parametrize("name", ["kcf", "accurate"])
def test_a_candidate_is_learned_whatever_was_searched_after_it(name):
    plain, disturbed = started(name), started(name)
    for frame in WALK_FRAMES[1:]:
        query = disturbed._target.query(frame)
        candidates = propose(query)
        look_at(query, POSE)
        assert commit(
            query, candidates, decide(FOLLOWING, candidates, query.rig.parts.tuning)
        ) == plain.update(frame)


@pytest.mark.parametrize("name", ["kcf", "accurate"])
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
