"""Made-up passes, each with one kind of fault, and the path and the doubts that come of them."""

import numpy as np
import pytest

from tracker.results.table import BOX, CONFIDENCE, DOUBT, FOUND, runs
from tracker.runs.solving import fusion
from tracker.runs.solving.rule import Rule
from tracker.runs.solving.segmenting import segmented
from tracker.runs.solving.signs import Sight, Signs

# These tests are of what is made of the chances, so they keep weights of their own.
RULE = Rule(weights=(2.7, 7.6, 1.0, 2.5, 3.2), bias=-1.68, sure_from=0.94)
FRAMES = np.arange(61)
TRUTH = np.array([[500 + 3.0 * i, 500 + 40 * np.sin(i / 9), 20, 20, 1, 1, 0, 0] for i in FRAMES])
WALK = np.array([[500.0 + i, 500, 20, 20, 1, 1, 0, 0] for i in range(200)])


def error(rows):
    return np.abs(rows - TRUTH)[:, BOX].max(axis=1)


def lost(rows, frames, held):
    rows = rows.copy()
    rows[frames, BOX], rows[frames, CONFIDENCE], rows[frames, FOUND] = rows[held, BOX], 0.2, 0
    return rows


def signs(rows, **seen):
    """Those of a pass that saw this. By default nothing is much like its target, which is not recognised."""
    usual = {
        "likeness": 0.9,
        "rival": 0.3,
        "marked_lead": 0.1,
        "recent_lead": 0.15,
        "tightness": rows[:, FOUND],
    }
    sight = Sight(**usual | seen)
    return Signs(rows, Sight(*(np.broadcast_to(one, len(rows)).astype(float) for one in sight)), (2000, 2000))


def outward(rows, **seen):
    return segmented(fusion.outward(signs(rows, **seen), RULE), RULE.sure_from)


def fuse(forward, backward):
    return segmented(fusion.fuse(signs(forward), signs(backward[::-1]), RULE), RULE.sure_from)[0]


def between(first, stop, inside, outside):
    return np.where((first <= np.arange(len(WALK))) & (np.arange(len(WALK)) < stop), inside, outside)


def test_steady_drift_in_place_and_size_is_taken_out():
    forward, backward = TRUTH.copy(), TRUTH.copy()
    forward[:, 0] += FRAMES / 10
    backward[:, 2] *= 1.005 ** FRAMES[::-1]
    rows = fuse(forward, backward)
    assert error(rows).max() < 0.2 and not rows[:, DOUBT].any()


def test_drift_is_taken_out_where_the_target_changed_its_look():
    forward, backward = TRUTH.copy(), TRUTH.copy()
    forward[:, 0] += np.interp(FRAMES, (10, 16), (0, 6))
    backward[:, 0] += np.interp(FRAMES, (10, 16), (-6, 0))
    forward[11:17, CONFIDENCE] = backward[10:16, CONFIDENCE] = 0.5
    assert error(fuse(forward, backward)).max() < 1


def test_a_pass_that_strays_gives_way_to_one_that_arrives():
    forward = TRUTH.copy()
    forward[20:, BOX] = forward[20, BOX]
    rows = fuse(forward, TRUTH)
    assert error(rows).max() < 1.5
    assert not rows[:, DOUBT].any()


def test_where_both_stray_each_is_believed_up_to_its_slip():
    forward, backward = TRUTH.copy(), TRUTH.copy()
    forward[35:, 1] += 100
    backward[:25, 1] -= 100
    rows = fuse(forward, backward)
    assert error(rows)[:15].max() < 1 and error(rows)[46:].max() < 1
    assert error(rows)[rows[:, DOUBT] == 0].max() < 1


def test_one_pass_covers_the_loss_of_the_other_and_a_shared_loss_is_bridged():
    rows = fuse(lost(TRUTH, slice(28, None), 27), lost(TRUTH, slice(0, 33), 33))
    assert runs(rows[:, FOUND] == 0) == [(28, 32)]
    assert error(rows)[rows[:, FOUND] > 0].max() < 0.1
    assert error(rows).max() < 4 and rows[28:33, DOUBT].all()


def test_two_passes_that_never_meet_are_in_doubt_but_for_the_marks_own_frames():
    forward, backward = TRUTH.copy(), TRUTH.copy()
    forward[1:, 1] += 100
    backward[:-1, 1] -= 100
    assert runs(fuse(forward, backward)[:, DOUBT] > 0) == [(1, 59)]


def test_a_healthy_pass_is_sure_even_beside_twins():
    assert outward(WALK)[1] == outward(WALK, likeness=1, rival=1, marked_lead=0, recent_lead=0.1)[1] == []


def test_certainty_does_not_rise_by_itself_and_the_earliest_slip_is_asked_about_first():
    parted = between(50, 80, 0, 1)
    rows, (first, second) = outward(WALK, likeness=0.8, recent_lead=0.1, tightness=parted, agreement=parted)
    assert (
        not rows[: first.first, DOUBT].any() and rows[first.first :, DOUBT].all() and 40 <= first.first <= 50
    )
    assert (first.last, first.why) == (79, "the trackers disagree")
    assert (second.first, second.last, second.why) == (80, 199, "it follows another doubt")
    assert first.weight > second.weight


def test_what_follows_a_leap_is_one_doubt_unless_the_marks_own_pixels_and_colours_are_there():
    rows = WALK.copy()
    rows[100:, 1] += 35
    (doubt,) = outward(rows)[1]
    assert doubt[:4] == (100, 199, 149, "the box has leapt")
    assert outward(rows, marked_lead=0.3)[1] == []
    assert outward(rows, marked_lead=0.3, likeness=between(100, 200, 0.55, 0.9))[1][0].first == 100


def test_a_target_that_is_quick_all_along_does_not_leap():
    rows = WALK[:30].copy()
    rows[:, 0] = 100 + 40 * np.arange(30)
    assert outward(rows)[1] == []


@pytest.mark.parametrize(("rival", "is_doubted"), [(0.8, True), (0.3, False)])
def test_a_box_that_turns_back_is_doubted_from_there_only_beside_a_look_alike(rival, is_doubted):
    rows = np.array([[300 - 3.0 * abs(frame - 60), 50, 20, 20, 0.8, 1, 0, 0] for frame in range(121)])
    doubted = runs(outward(rows, likeness=0.8, rival=rival, recent_lead=0.05)[0][:, DOUBT] > 0)
    assert [(35 < first < 60, last) for first, last in doubted] == [(True, 120)] * is_doubted


@pytest.mark.parametrize(
    ("weak", "why"),
    [
        ({"tightness": 0.1, "recent_lead": 0.12}, "the trackers have not kept together"),
        ({"likeness": 0.7, "recent_lead": 0.0}, "it has no steady pattern of its own"),
    ],
)
def test_the_reason_for_a_doubt_is_its_weakest_sign(weak, why):
    assert [doubt.why for doubt in outward(WALK, **weak)[1]] == [why]


def test_a_right_segment_vouches_for_what_follows_but_not_past_a_leap():
    rows = WALK.copy()
    rows[50:, 1] += 35
    rows[150:, 1] += 35
    leapt, parted, rejoined, stranger = outward(rows, agreement=between(80, 110, 0.7, 1))[1]
    assert leapt.vouches == (50, 149) and parted.vouches == (80, 149)
    assert rejoined.vouches is None and stranger.first == 150


def test_after_an_unlikely_segment_only_those_with_the_marks_colours_are_asked_about():
    rows = WALK.copy()
    for frame in (40, 80, 120, 160):
        rows[frame:, 1] += 35
    rows, doubts = outward(rows, likeness=between(40, 160, 0.1, 0.9), marked_lead=between(40, 160, -0.3, 0.1))
    assert [doubt[:2] for doubt in doubts] == [(40, 79), (160, 199)]
    assert runs(np.isnan(rows[:, FOUND])) == [(80, 159)]
