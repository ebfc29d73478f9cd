"""The `neural` preset does all that the others do, with the real weights."""

import copy
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tracker
from tests.engine.scenes import BACKGROUND, START, WALK, WALK_FRAMES, error, follow, moved, render, started
from tracker.base.box import iou

FAR = moved(START, 150, 95)


@pytest.mark.parametrize("form", [lambda f: f, lambda f: f[..., 1], lambda f: f.astype(np.uint16) * 257])
def test_it_follows_colour_grey_and_deep_frames(weights, form):
    results = follow("neural", map(form, WALK_FRAMES), weights=weights)
    assert all(result.found for result in results)
    assert min(iou(result.box, box) for result, box in zip(results, WALK[1:], strict=True)) > 0.7
    assert [type(value) for value in (*results[-1].box, results[-1].confidence)] == [float] * 5


def test_it_is_lost_holds_its_box_and_finds_the_target_again(weights):
    results = follow("neural", [*WALK_FRAMES[:6], *[BACKGROUND] * 6, *[render(FAR)] * 12], weights=weights)
    assert {(result.found, result.box) for result in results[5:11]} == {(False, results[4].box)}
    assert [result.found for result in results] == [result.confidence >= 0.5 for result in results]
    assert results[-1].found
    assert error(results[-1], FAR) < 4


def test_hints_and_corrections_move_it(weights):
    made = started("neural", weights=weights, recover=False)
    assert error(made.update(render(FAR), hint=FAR.center), FAR) < 4
    made.correct(render(START), START)
    assert error(made.update(WALK_FRAMES[1]), WALK[1]) < 4


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda made: pickle.loads(pickle.dumps(made))])
def test_a_copy_and_one_of_many_give_the_same_results(weights, duplicate):
    made, many = started("neural", weights=weights), tracker.MultiTracker("neural", weights=weights)
    many.add(WALK_FRAMES[0], START)
    assert many.update(WALK_FRAMES[1])[1] == made.update(WALK_FRAMES[1])
    twin = duplicate(made)
    for frame in WALK_FRAMES[2:8]:
        assert twin.update(frame) == made.update(frame) == many.update(frame)[1]


def test_it_keeps_the_size_or_shape_when_asked(weights):
    fixed, shaped = (
        follow("neural", WALK_FRAMES[:8], weights=weights, **{o: False})[-1].box for o in ("scale", "aspect")
    )
    assert fixed[2:] == pytest.approx(START[2:])
    assert shaped.w / shaped.h == pytest.approx(START.w / START.h)


@pytest.mark.parametrize(
    ("name", "folder", "cause"), [("neural", 3, "a folder"), ("fast", "models", "no option")]
)
def test_bad_weights_are_refused(name, folder, cause):
    with pytest.raises(ValueError, match=cause):
        tracker.create(name, weights=folder)


def test_no_other_preset_loads_the_network_or_the_downloader():
    script = (
        "import sys, tracker; tracker.create(); sys.exit(bool({'pooch', 'onnxruntime'} & {*sys.modules}))"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parents[2]).returncode == 0
