"""Background, speed, the frame's edge and look-alikes: where a filter alone is sure and wrong."""

import math
from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np
import pytest

import tracker
from tests.engine.scenes import (
    BACKGROUND,
    SCALING,
    SPRITE,
    START,
    error,
    follow,
    moved,
    render,
    started,
    texture,
    zoomed,
)
from tracker import Box

PLAIN = np.full((240, 320, 3), 190, np.uint8)


def balls(*centres, radius=12, background=PLAIN, colour=(200, 60, 20)):
    frame = background.copy()
    for x, y in centres:
        cv2.circle(frame, (round(16 * x - 8), round(16 * y - 8)), 16 * radius, colour, -1, cv2.LINE_AA, 4)
    return frame


def around(centre, side):
    return Box(centre[0] - side / 2, centre[1] - side / 2, side, side)


@pytest.mark.parametrize("way", [(5, 0), (-3, 4), (0, -4)])
def test_a_small_mover_in_a_loose_box_is_followed_and_not_the_background(way):
    path, wall = np.add((160, 120), np.outer(range(18), way)), texture(5, 240, 320)[..., [0, 0, 0]]
    results = follow("accurate", (balls(p, radius=4, background=wall) for p in path), around(path[0], 36))
    assert results[-1].found
    assert math.dist(results[-1].box.center, path[-1]) < 9


def test_a_target_that_stops_is_still_found():
    truth = [moved(START, 3 * min(i, 30), 0) for i in range(200)]
    results = follow("accurate", map(render, truth))
    assert all(result.found for result in results)
    assert error(results[-1], truth[-1]) < 2


def test_something_that_passes_over_a_resting_target_does_not_take_it():
    results = follow(
        "accurate", (balls((60 + 4 * i, 114), radius=6, background=render(START)) for i in range(35))
    )
    assert max(error(result, START) for result in results) < 4


@pytest.mark.parametrize("name", SCALING)
def test_a_tightly_boxed_ball_is_kept_through_a_throw_and_a_bounce(name):
    times = np.maximum(np.arange(-8, 26), 0)
    path = np.c_[30 + 10 * times, 220 - 1.6 * (times % 18) * (18 - times % 18)]
    results = follow(
        name,
        (balls(p, radius=6, background=BACKGROUND, colour=(0, 140, 255)) for p in path),
        around(path[0], 13),
    )
    kept = [
        result.found and math.dist(result.box.center, p) < 5
        for result, p in zip(results, path[1:], strict=True)
    ]
    assert sum(kept) >= len(kept) - 2


@pytest.mark.parametrize("name", SCALING)
def test_velocity_is_reported_and_a_hidden_target_is_expected_to_fly_on(name):
    truth = [moved(START, 5 * i - 70, 2 * i - 40) for i in range(30)]
    results = follow(
        name, (BACKGROUND if 20 <= i < 26 else render(box) for i, box in enumerate(truth)), truth[0]
    )
    assert results[18].velocity == pytest.approx((5, 2), abs=0.4)
    assert results[18].expected == results[18].box.center
    assert (results[24].found, results[24].box) == (False, results[18].box)
    assert results[24].expected == pytest.approx(truth[25].center, abs=4)
    assert results[25].found


@pytest.mark.parametrize("field", [{"velocity": (1.0, 0.0)}, {"expected": (1.0, 0.0)}, {"angle": 1.0}])
def test_results_that_differ_in_any_field_are_unequal(field):
    result = tracker.Result(START, 1.0, True, expected=START.center)
    assert replace(result) == result != replace(result, **field)


def test_a_target_that_leaves_does_not_resume_on_one_that_was_behind_it():
    similar = SPRITE // 4 * 3 + texture(8, 48, 40) // 4
    scenes = (render(moved(START, i - 50, 0), sprite=similar) for i in range(70))
    frames = (render(moved(START, 60 + 8 * i, 0), background=scene) for i, scene in enumerate(scenes))
    assert not any(result.found for result in follow("accurate", frames, moved(START, 60, 0))[21:])


@pytest.mark.parametrize("name", SCALING)
def test_a_small_target_that_returns_far_away_in_1080p_is_found_at_once(name):
    wide = np.full((1080, 1920, 3), 190, np.uint8)
    path = [(60 - 10 * i, 900) for i in range(14)] + [(1900 - 6 * i, 150) for i in range(8)]
    results = follow(name, (balls(p, background=wide) for p in path), around(path[0], 24))
    assert results[-1].found
    assert math.dist(results[-1].box.center, path[-1]) < 4


@pytest.mark.parametrize("speed", [2, 4, 7])
@pytest.mark.parametrize("apart", [0, 5])
def test_motion_settles_which_of_two_crossing_twins_is_ours(speed, apart):
    places = 160 + speed * np.arange(-(90 // speed), 90 // speed)
    results = follow(
        "accurate", (balls((x, 120), (320 - x, 120 + apart)) for x in places), around((places[0], 120), 24)
    )
    assert math.dist(results[-1].box.center, (places[-1], 120)) < 5


@pytest.mark.parametrize("name", ["kcf", *SCALING])
def test_a_lost_target_does_not_take_the_object_of_another(name):
    many, frame = tracker.MultiTracker(name), balls((100, 120), (40, 120))
    hidden, passing = (many.add(frame, around((x, 120), 24)) for x in (100, 40))
    steps = [many.update(balls((40 + 3 * i, 120))) for i in range(1, 50)]
    assert not any(step[hidden].found for step in steps)
    assert all(step[passing].found for step in steps)


def test_two_boxes_that_the_user_put_on_one_object_both_keep_it():
    many = tracker.MultiTracker("fast")
    for box in (START, moved(START, 2, 1)):
        many.add(render(START), box)
    assert all(result.found for result in many.update(render(moved(START, 2, 0))).values())


@pytest.mark.parametrize("name", SCALING)
def test_a_look_alike_that_has_long_been_moving_is_not_taken_when_the_target_fades(name):
    background, target = texture(0, 360, 480) // 3 + 70, Box(150, 150, 20, 24)

    def picture(number):
        without = render(Box(230, 60 + 2 * number, 20, 24), background=background)
        gone = np.clip((number - 40) / 5, 0, 1)
        return (render(target, background=without) * (1 - gone) + without * gone).astype(np.uint8)

    results = follow(name, map(picture, range(54)), target)
    assert max(error(result, target) for result in results) < 20
    assert not results[-1].found


@pytest.mark.parametrize("name", SCALING)
def test_the_box_grows_with_a_target_whose_look_changes_as_it_comes(name):
    truth = [zoomed(moved(START, 40, 0), 1.03**number) for number in range(40)]

    def last_size(seed):
        looks = [texture(seed + number, 48, 40) for number in range(3)]
        sprites = [a + (b - a.astype(float)) * step / 20 for a, b in pairwise(looks) for step in range(20)]
        frames = [render(box, sprite=sprite) for box, sprite in zip(truth, sprites, strict=True)]
        box = follow(name, frames, truth[0])[-1].box
        return np.sqrt(box.w * box.h / (START.w * START.h))

    sizes = [last_size(seed) for seed in (50, 100, 150, 200)]
    # It grows 3.2 times, and the size's template absorbs some of that as the appearance changes.
    assert 2 < np.median(sizes) < 3.4 and min(sizes) > 1.75


def test_a_correction_keeps_the_velocity():
    truth = [moved(START, 6 * i, 0) for i in range(12)]
    made = started("accurate")
    for box in truth[1:-1]:
        made.update(render(box))
    made.correct(render(truth[-2]), truth[-2])
    assert made.update(render(truth[-1])).velocity == pytest.approx((6, 0), abs=0.6)


def test_a_correction_to_something_that_has_never_moved_is_not_taken_for_background():
    other = moved(START, 55, 0)
    frame = render(other, background=render(START), sprite=texture(9, 48, 40))
    made = started("accurate", frame)
    for _ in range(5):
        made.update(frame)
    made.correct(frame, other)
    results = [made.update(frame) for _ in range(5)]
    assert all(result.found for result in results)
    assert error(results[-1], other) < 2
