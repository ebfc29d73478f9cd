"""Made-up passes, each with one kind of fault, and the path and the doubts that come of them."""

from types import SimpleNamespace

import numpy as np

from tracker.results.table import BOX, CONFIDENCE, DOUBT, FOUND, runs
from tracker.runs.project.edits import Edits
from tracker.runs.project.fusion import checked, fuse
from tracker.runs.project.snapshot import Snapshot
from tracker.runs.project.stretches import Span, Stretch

FRAMES = np.arange(61)
TRUTH = np.array([[3.0 * i, 40 * np.sin(i / 9), 20, 20, 1, 1, 0, 0] for i in FRAMES])


def error(rows):
    return np.abs(rows - TRUTH)[:, BOX].max(axis=1)


def lost(rows, frames, held):
    rows = rows.copy()
    rows[frames, BOX], rows[frames, CONFIDENCE], rows[frames, FOUND] = rows[held, BOX], 0.2, 0
    return rows


def test_steady_drift_in_place_and_size_is_taken_out():
    forward, backward = TRUTH.copy(), TRUTH.copy()
    forward[:, 0] += FRAMES / 10
    backward[:, 2] *= 1.005 ** FRAMES[::-1]
    rows = fuse(forward, backward)
    assert error(rows).max() < 0.2 and not rows[:, DOUBT].any()


def test_a_pass_that_strays_gives_way_to_one_that_arrives():
    forward = TRUTH.copy()
    forward[20:, BOX] = forward[20, BOX]
    rows = fuse(forward, TRUTH)
    assert error(rows).max() < 1.5
    ((first, last),) = runs(rows[:, DOUBT] > 0)
    assert 20 < first < 26 and last == 60


def test_where_both_stray_each_is_believed_up_to_its_slip():
    forward, backward = TRUTH.copy(), TRUTH.copy()
    forward[35:, 1] += 100
    backward[:25, 1] -= 100
    rows = fuse(forward, backward)
    assert error(rows)[:15].max() < 1 and error(rows)[46:].max() < 1
    assert rows[:, DOUBT].max() > 10 * fuse(forward, TRUTH)[:, DOUBT].max()


def test_one_pass_covers_the_loss_of_the_other_and_a_shared_loss_is_bridged():
    rows = fuse(lost(TRUTH, slice(28, None), 27), lost(TRUTH, slice(0, 33), 33))
    assert runs(rows[:, FOUND] == 0) == [(28, 32)]
    assert error(rows)[rows[:, FOUND] > 0].max() < 0.1
    assert error(rows).max() < 4 and rows[28:33, DOUBT].all()


def test_past_the_last_mark_only_the_leg_that_does_not_return_is_doubted():
    outward = TRUTH.copy()
    outward[30:, 1] += 100
    back = outward[20:41].copy()
    back[:10, 1] += 100
    rows = checked(outward, [outward[:21], back, outward[40:]])
    assert runs(rows[:, DOUBT] > 0) == [(21, 40)]
    assert (rows[:, BOX] == outward[:, BOX]).all()


def test_losses_close_together_are_one_doubt():
    outward = lost(TRUTH, [10, 11, 14, 40], 9)
    assert runs(checked(outward, [TRUTH])[:, DOUBT] > 0) == [(10, 14), (40, 40)]


def test_the_worst_doubt_comes_first():
    stretch = Stretch(Span(1, 100, 160, None, None, "kcf"))
    stretch.solved = TRUTH.copy()
    stretch.solved[:, DOUBT] = np.repeat([0.05, 0, 1, 0, 1], [30, 10, 3, 10, 8])
    doubts = Snapshot(SimpleNamespace(frames=range(200)), Edits("kcf"), {1: (stretch,)}).doubts()
    assert doubts == [(1, 153, 160), (1, 140, 142), (1, 100, 129)]
