"""Confidence, loss, recovery, and steering from outside."""

import numpy as np
import pytest

from tests.engine.scenes import (
    BACKGROUND,
    PRESETS,
    SCALING,
    START,
    WALK,
    WALK_FRAMES,
    error,
    follow,
    moved,
    render,
    started,
    texture,
    zoomed,
)
from tracker.engine.sweep import Sweep
from tracker.maths.features.patch import Pose

LAST = WALK[-1]
FAR = moved(START, 150, 95)


def walked(name, **options):
    made = started(name, **options)
    return made, [made.update(frame) for frame in WALK_FRAMES[1:]][-1]


@pytest.mark.parametrize("name", PRESETS)
def test_a_hidden_target_is_lost_its_box_held_and_nothing_learned(name):
    made, before = walked(name)
    template = made.inspect().template
    covered = render(zoomed(LAST, 1.2), sprite=texture(7, 58, 48) // 2 + 50)
    results = [made.update(covered) for _ in range(20)]
    assert {(result.found, result.box) for result in results} == {(False, before.box)}
    assert all(0 <= result.confidence < 0.5 for result in results)
    assert np.array_equal(made.inspect().template, template)
    assert made.update(WALK_FRAMES[-1]).found


@pytest.mark.parametrize("name", PRESETS)
@pytest.mark.parametrize("place", [moved(LAST, 80, 0), FAR])
def test_it_finds_the_target_again_elsewhere(name, place):
    made, _ = walked(name)
    results = [made.update(frame) for frame in [BACKGROUND] * 20 + [render(place)] * 30]
    assert results[-1].found
    assert error(results[-1], place) < 3


@pytest.mark.parametrize("name", PRESETS)
def test_without_recover_it_waits_where_it_was(name):
    made, _ = walked(name, recover=False)
    assert not any(made.update(render(FAR)).found for _ in range(40))
    assert made.update(WALK_FRAMES[-1]).found


@pytest.mark.parametrize("name", SCALING)
@pytest.mark.parametrize(("offset", "speed"), [((140, 80), 0), ((-62, 0), 0), ((150, -70), -1.2)])
def test_a_look_alike_that_was_in_view_all_along_is_not_taken(name, offset, speed):
    twins = [moved(START, offset[0] + speed * i, offset[1]) for i in range(95)]
    back = moved(START, 30, 75)
    targets = [[START]] * 25 + [[]] * 40 + [[back]] * 30
    results = follow(name, (render(twin, *target) for twin, target in zip(twins, targets, strict=True)))
    assert not any(result.found for result in results[24:64])
    assert results[-1].found
    assert error(results[-1], back) < 3


@pytest.mark.parametrize("lost_below", [0.0, 0.3, 0.5, 0.9, 1.0])
@pytest.mark.parametrize("name", ["kcf", "accurate"])
def test_found_is_confidence_against_the_threshold(name, lost_below):
    fades = [*np.linspace(0, 1, 8), *np.linspace(1, 0, 8)]
    frames = [(WALK_FRAMES[0] * (1 - fade) + BACKGROUND * fade).astype(np.uint8) for fade in fades]
    results = follow(name, [*frames, render(FAR), render(FAR)], lost_below=lost_below)
    assert [result.found for result in results] == [result.confidence >= lost_below for result in results]
    assert min(result.confidence for result in results) < 0.5


@pytest.mark.parametrize("name", PRESETS)
@pytest.mark.parametrize("hidden", [0, 5])
def test_a_hint_moves_the_search(name, hidden):
    made, _ = walked(name, recover=False)
    for _ in range(hidden):
        made.update(BACKGROUND)
    result = made.update(render(FAR), hint=np.add(FAR.center, 3))
    assert result.found
    assert error(result, FAR) < 3


@pytest.mark.parametrize("name", PRESETS)
def test_a_wrong_hint_costs_one_frame(name):
    made, before = walked(name)
    result = made.update(WALK_FRAMES[-1], hint=(-5000, 5000))
    assert (result.found, result.box) == (False, before.box)
    assert made.update(WALK_FRAMES[-1]).found


def test_a_bad_hint_is_named():
    with pytest.raises(ValueError, match="hint"):
        started("kcf").update(BACKGROUND, hint=(1, np.nan))


@pytest.mark.parametrize("name", PRESETS)
def test_correct_moves_resizes_and_keeps_what_was_learned(name):
    made, _ = walked(name)
    made.update(BACKGROUND)
    larger = zoomed(FAR, 1.3)
    made.correct(render(larger), moved(larger, 5, -4))
    result = made.update(render(larger))
    assert result.found
    assert error(result, larger) < 3  # A fresh tracker would have kept the box's offset.
    assert result.box.w == pytest.approx(larger.w, rel=0.06)


@pytest.mark.parametrize("name", PRESETS)
def test_correct_teaches_a_target_that_looks_quite_different(name):
    made, _ = walked(name)
    frames = [render(moved(FAR, -2 * i, 0), sprite=texture(9, 48, 40)) for i in range(15)]
    made.correct(frames[0], FAR)
    results = [made.update(frame) for frame in frames[1:]]
    assert all(result.found for result in results)
    assert error(results[-1], moved(FAR, -28, 0)) < 4


@pytest.mark.parametrize("point", [(0, 0), (333, 120), (640, 360), (-50, 900)])
def test_a_sweep_visits_every_tile_once_before_it_repeats(point):
    sweep = Sweep(Pose(*point, 9, 9), 70, 55, 640, 360)
    first, second = ([sweep.centre(lap * len(sweep) + i) for i in range(len(sweep))] for lap in range(2))
    assert len(set(first)) == 10 * 7
    assert first == second
    assert first[0] == min(first, key=lambda tile: np.hypot(*np.subtract(tile, point)))


@pytest.mark.parametrize("name", ["kcf", "accurate"])
def test_a_target_that_is_long_lost_is_sought_on_every_third_frame(name):
    made, turns = started(name), []
    for _ in range(60):
        made.update(BACKGROUND)
        turns.append(made._target.state.turns)
    assert (turns[40] - turns[31], turns[59] - turns[50]) == (9, 3)
