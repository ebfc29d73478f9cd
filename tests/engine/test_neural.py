"""The `neural` preset does all that the others do, with the real weights."""

import copy
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tracker
from tests.engine.scenes import (
    BACKGROUND,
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
from tracker.base.box import iou
from tracker.engine.network.nanotrack import Network
from tracker.engine.network.rules import FITTED, ChoiceSigns, Rule
from tracker.engine.pair import Pair
from tracker.engine.presets import configure
from tracker.engine.target import LiveTarget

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


def test_a_missing_runtime_is_named_when_the_tracker_is_made(weights):
    script = (
        "import sys, tracker; sys.modules['onnxruntime'] = None; tracker.create()\n"
        "try: tracker.create('neural', weights=sys.argv[1])\n"
        "except tracker.TrackerError as error: print(error)"
    )
    command = [sys.executable, "-c", script, weights]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert "pip install onnxruntime" in done.stdout


def test_the_network_looks_on_every_third_frame_while_the_two_agree(weights, monkeypatch):
    made, looks, search = started("neural", weights=weights), [], Network.search
    monkeypatch.setattr(Network, "search", lambda *arguments: looks.append(1) or search(*arguments))
    for frame in WALK_FRAMES[1:19]:
        made.update(frame)
    assert len(looks) == 6


def with_misled_filter(weights, rules=FITTED):
    """A pair whose filter has been taught a piece of the scenery, and is sure of it."""
    pair = Pair(configure("neural", {"weights": weights}), WALK_FRAMES[0], START, rules=rules)
    LiveTarget.correct(pair, WALK_FRAMES[0], zoomed(FAR, 1.3), 0)
    return pair


def test_a_filter_on_the_scenery_is_outvoted_and_brought_back(weights):
    pair = with_misled_filter(weights)
    for index in range(1, 19):
        result = pair.step(WALK_FRAMES[index])
        assert error(pair.state.result, FAR) < 4
    assert result.found
    assert error(result, WALK[18]) < 4
    for index in range(17, -1, -1):
        pair.step(WALK_FRAMES[index])
    assert error(pair.state.result, START) < 4
    assert pair.state.pose.w == pytest.approx(pair.scout.box.w, rel=0.05)


def test_a_filter_that_the_rule_prefers_is_left_alone(weights):
    trusting = FITTED._replace(choice=Rule(ChoiceSigns(*[0.0] * len(ChoiceSigns._fields)), 5.0))
    pair = with_misled_filter(weights, trusting)
    for _ in range(40):
        pair.step(WALK_FRAMES[0])
    assert error(pair.state.result, FAR) < 4
    assert error(pair.scout, START) < 4


@pytest.mark.parametrize("recover", [True, False])
def test_the_network_searches_for_a_target_that_the_filter_does_not_find(weights, monkeypatch, recover):
    monkeypatch.setattr("tracker.engine.propose.WHILE_LOST", [])
    frames = [*WALK_FRAMES[:6], *[BACKGROUND] * 4, *[render(FAR)] * 20]
    last = follow("neural", frames, weights=weights, recover=recover)[-1]
    assert (last.found and error(last, FAR) < 4) == recover


def test_a_correction_onto_another_object_takes_the_network_too(weights):
    def scene(shift):
        return render(moved(FAR, -shift, 0), background=WALK_FRAMES[0], sprite=texture(7, 48, 40))

    made = started("neural", scene(0), weights=weights)
    made.correct(scene(0), FAR)
    results = [made.update(scene(shift)) for shift in range(1, 30)]
    assert all(result.found for result in results)
    assert error(results[-1], moved(FAR, -29, 0)) < 4


def test_it_is_never_lost_when_asked(weights):
    results = follow("neural", [*WALK_FRAMES[:3], *[BACKGROUND] * 8], weights=weights, lost_below=0)
    assert all(result.found for result in results)


@pytest.mark.parametrize("box", [(0, 0, 2, 2), (-30, -30, 40, 40), (-50, -50, 420, 340), (5, 100, 300, 3)])
def test_odd_boxes_and_blank_frames_give_finite_answers(weights, box):
    frames = [*WALK_FRAMES[:3], *[np.zeros_like(BACKGROUND)] * 5, *WALK_FRAMES[:3]]
    for result in follow("neural", frames, box, weights=weights):
        assert np.isfinite([*result.box, *result.velocity, *result.expected]).all()
        assert min(result.box[2:]) > 0
        assert 0 <= result.confidence <= 1


@pytest.mark.parametrize("threads", [1, 2])
def test_many_targets_get_the_results_that_each_would_get_alone(weights, threads):
    starts = [moved(START, -80, -60), moved(START, 120, 70)]
    frames = [render(*(moved(box, 2 * i, i) for box in starts)) for i in range(10)]
    many = tracker.MultiTracker("neural", threads=threads, weights=weights)
    ids = [many.add(frames[0], box) for box in starts]
    steps = [many.update(frame) for frame in frames[1:]]
    for id, box in zip(ids, starts, strict=True):
        assert [step[id] for step in steps] == follow("neural", frames, box, weights=weights)


def test_a_target_that_is_marked_half_out_of_the_picture_is_found(weights):
    boxes = [moved(START, -119, i) for i in range(12)]
    assert all(result.found for result in follow("neural", map(render, boxes), boxes[0], weights=weights))


def test_the_network_keeps_up_with_a_target_that_outruns_its_window(weights):
    boxes = [tracker.Box(5 + 1.5 * i * i, 110, 14, 14) for i in range(15)]
    pair = Pair(configure("neural", {"weights": weights}), render(boxes[0]), boxes[0])
    for box in boxes[1:]:
        assert pair.step(render(box)).found
        assert error(pair.scout, box) < 4
