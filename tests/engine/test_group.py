import pickle

import pytest

import tracker
from tests.engine.scenes import BACKGROUND, error, follow, moved, render
from tracker.engine import query

STARTS = [tracker.Box(15 + 75 * column, 30 + 110 * row, 40, 48) for row in range(2) for column in range(4)]
FRAMES = [render(*(moved(box, i, i / 2) for box in STARTS)) for i in range(8)]


def crowd(name="fast", **options):
    many = tracker.MultiTracker(name, **options)
    assert [many.add(FRAMES[0], box) for box in STARTS] == list(range(1, 9))
    return many


@pytest.mark.parametrize("threads", [1, 2])
def test_each_target_gets_the_results_it_would_get_alone(threads):
    many = crowd(threads=threads, learning_rate=0.05)
    steps = [many.update(frame) for frame in FRAMES[1:]]
    assert list(steps[0]) == list(many.ids)
    for target, box in enumerate(STARTS, 1):
        assert [step[target] for step in steps] == follow("fast", FRAMES, box, learning_rate=0.05)


def test_ids_are_stable_and_never_reused():
    many = crowd()
    many.remove(8)
    many.remove(2)
    assert many.add(FRAMES[0], STARTS[1]) == 9
    assert list(many.update(FRAMES[1])) == [1, 3, 4, 5, 6, 7, 9]
    assert (len(many), 2 in many, 9 in many) == (7, False, True)
    with pytest.raises(tracker.TrackerError, match="no target 2"):
        many.remove(2)


def test_one_target_can_be_corrected():
    many = crowd()
    many.correct(1, FRAMES[0], STARTS[5])
    results = many.update(FRAMES[0])
    assert error(results[1], STARTS[5]) < 1
    assert error(results[2], STARTS[1]) < 1


def test_switching_preset_keeps_ids_and_places():
    many = crowd()
    many.remove(1)
    many.update(FRAMES[3])
    many.switch("csk", FRAMES[3])
    assert error(many.update(FRAMES[4])[2], moved(STARTS[1], 4, 2)) < 1.5
    assert many.inspect(2).template.shape[2] == 1


def test_a_bad_frame_raises_and_loses_nothing():
    many = crowd(threads=2)
    with pytest.raises(tracker.TrackerError, match="size changed"):
        many.update(BACKGROUND[:100])
    assert many.update(FRAMES[1]) == crowd().update(FRAMES[1])


def test_it_pickles_after_its_threads_have_run():
    many = crowd(threads=2)
    many.update(FRAMES[1])
    assert pickle.loads(pickle.dumps(many)).update(FRAMES[2]) == many.update(FRAMES[2])


@pytest.mark.parametrize(("options", "cause"), [({"threads": 0}, "threads"), ({"padding": -1}, "padding")])
def test_bad_options_are_refused_at_once(options, cause):
    with pytest.raises(ValueError, match=cause):
        tracker.MultiTracker("fast", **options)


def test_there_is_a_limit_to_the_targets(monkeypatch):
    many = crowd()
    monkeypatch.setattr("tracker.engine.multi.group.MAX_TARGETS", 8)
    with pytest.raises(tracker.TrackerError, match="limit"):
        many.add(FRAMES[0], STARTS[0])


def test_lost_targets_take_turns_to_search_and_all_come_back(monkeypatch):
    many, searches, search = crowd(), [], query.search
    monkeypatch.setattr(
        query, "search", lambda *arguments: (searches.append(arguments[0]), search(*arguments))
    )
    for _ in range(8):
        searches.clear()
        assert not any(result.found for result in many.update(BACKGROUND).values())
        assert len({rig for rig, _, _ in searches}) == 2
    assert all(result.found for result in many.update(FRAMES[0]).values())
