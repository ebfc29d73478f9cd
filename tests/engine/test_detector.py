"""`assign` and `hints`."""

import pickle

import numpy as np
import pytest
import supervision

import tracker
from tests.engine.crossing import Crossing, assigned
from tests.engine.scenes import BACKGROUND, START, error, moved, render, texture

PLACES = [moved(START, dx, dy) for dx, dy in [(-80, -70), (0, 0), (90, 80)]]


def picture(*boxes):
    """Each object has the look that goes with its height in the frame."""
    frame = BACKGROUND
    for box in boxes:
        frame = render(box, background=frame, sprite=texture(int(box.y), 48, 40))
    return frame


FRAME = picture(*PLACES)


def group():
    many = tracker.MultiTracker("fast")
    assert many.assign(FRAME, PLACES) == [1, 2, 3]
    return many


def test_it_corrects_adds_and_retires():
    def truth(number):
        stays, leaves, arrives = (moved(box, number, 0) for box in PLACES)
        return [stays, *[leaves] * (number < 15), *[arrives] * (number >= 25)]

    many, answers = tracker.MultiTracker("fast"), []
    for number in range(46):
        results = many.update(frame := picture(*truth(number)))
        if number % 10 == 0:
            answers.append(many.assign(frame, truth(number)[::-1]))
    assert answers == [[1, 2], [1, 2], [2], [3, 2], [3, 2]]
    assert list(results) == [2, 3]
    assert max(map(error, results.values(), truth(45))) < 2


def test_a_target_in_view_outlasts_a_few_misses_but_not_many():
    many, present = group(), []
    for call in range(9):
        for _ in range(10):
            many.update(FRAME)
        many.assign(FRAME, PLACES[: 1 + (call < 3)])
        present.append(many.ids)
    assert present == [(1, 2, 3)] * 2 + [(1, 2)] * 5 + [(1,)] * 2


def test_a_detector_on_every_frame_does_not_retire_a_target_that_hides_briefly():
    many = group()
    for boxes in [PLACES[:2]] * 10 + [PLACES]:
        many.update(frame := picture(*boxes))
        ids = many.assign(frame, boxes)
    assert ids == [1, 2, 3]


@pytest.mark.parametrize(
    "form",
    [
        np.array,
        iter,
        lambda boxes: supervision.Detections(np.float32([box.xyxy for box in boxes]).reshape(-1, 4)),
    ],
)
def test_every_form_of_detections_gives_the_same(form):
    many, plain, boxes = group(), group(), [moved(box, 2, 1) for box in PLACES[::-1]]
    assert many.assign(FRAME, form([])) == plain.assign(FRAME, []) == []
    assert many.assign(FRAME, form(boxes)) == plain.assign(FRAME, boxes) == [3, 2, 1]
    assert many.update(FRAME) == plain.update(FRAME)


def test_a_late_detection_starts_on_its_own_frame_even_if_the_caller_reuses_the_buffer():
    path = [moved(PLACES[0], 12 * number, 0) for number in range(8)]
    many, buffer = tracker.MultiTracker("fast"), FRAME.copy()
    for number, box in enumerate(path):
        buffer[:] = picture(box)
        results = many.update(buffer)
        if number == 5:
            assert many.assign(buffer, [path[0]], age=5) == [1]
    assert error(results[1], path[-1]) < 2


def test_no_frame_is_kept_without_a_late_detector():
    by_hand = tracker.MultiTracker("csk")
    by_hand.add(FRAME, START)
    for many in (by_hand, group()):
        before = len(pickle.dumps(many))
        many.update(FRAME)
        assert len(pickle.dumps(many)) - before < FRAME.nbytes / 10


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((FRAME, None), "list of boxes"),
        ((FRAME, (1, 2, 3, 4)), "detection 0 must be 4 numbers"),
        ((FRAME, [(5, 5, 9, 9), (1, 2, 3, 4, 0.9)]), "detection 1 must be 4 numbers"),
        ((FRAME, [(5, 5, 9, 9), (1, 2, 0, 4)]), "empty"),
        ((FRAME, [(5, 5, 9, 9), (900, 2, 3, 4)]), "detection 1 is wholly outside"),
        ((FRAME, [(5, 5, 9, 9)] * 1001), "limit"),
        ((FRAME, [(5, 5, 9, 9)] * 999), "limit"),
        ((FRAME, PLACES, -1), "age"),
        ((FRAME[:200], []), "size changed"),
        ((None, []), "NumPy array"),
    ],
)
def test_a_bad_call_changes_nothing(arguments, cause):
    many = group()
    with pytest.raises(tracker.TrackerError, match=cause):
        many.assign(*arguments)
    assert many.update(FRAME) == group().update(FRAME)


def test_a_hint_moves_the_search_of_its_own_target():
    there = moved(PLACES[1], 170, 0)
    frame = picture(PLACES[0], there, PLACES[2])
    hinted, plain = group().update(frame, hints={2: there.center, 3: None}), group().update(frame)
    assert error(hinted[2], there) < 1 < error(plain[2], there)
    assert (hinted[1], hinted[3]) == (plain[1], plain[3])


@pytest.mark.parametrize(
    ("hints", "cause"), [({7: (1, 1)}, "no target 7"), ({3: (1,)}, "2 numbers"), ([(1, 1)], "dict")]
)
def test_bad_hints_change_nothing(hints, cause):
    many = group()
    with pytest.raises(tracker.TrackerError, match=cause):
        many.update(FRAME, hints)
    assert many.update(FRAME) == group().update(FRAME)


@pytest.mark.parametrize("age", [0, 4])
def test_ten_crossing_objects_keep_their_ids(age):
    scene = Crossing(10, length=150)
    assert scene.idf1(assigned(scene, "fast", age)) > 0.85
