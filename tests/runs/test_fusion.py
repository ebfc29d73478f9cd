"""Made-up passes, each with one kind of fault, and the path and the doubts that come of them."""

import numpy as np

from tracker.results.table import BOX, CONFIDENCE, DOUBT, FOUND, runs
from tracker.runs.project import fusion
from tracker.runs.solving.fusion import Judged, outward, strayed
from tracker.runs.project.verdict import CHANGE, KNOWN, LIKENESS, RIVAL, SIGNS, Status, judge

FRAMES = np.arange(61)
TRUTH = np.array([[3.0 * i, 40 * np.sin(i / 9), 20, 20, 1, 1, 0, 0] for i in FRAMES])


def error(rows):
    return np.abs(rows - TRUTH)[:, BOX].max(axis=1)


def lost(rows, frames, held):
    rows = rows.copy()
    rows[frames, BOX], rows[frames, CONFIDENCE], rows[frames, FOUND] = rows[held, BOX], 0.2, 0
    return rows


def judged(rows, like=0.9, rival=0.8, misses=0.0, known=np.nan):
    """The verdict on a pass. By default its colours tell nothing, since a look-alike is in view."""
    signs = np.zeros((len(rows), len(SIGNS)))
    signs[:, LIKENESS], signs[:, RIVAL], signs[:, KNOWN] = like, rival, known
    signs[6:, CHANGE] = abs(signs[6:, LIKENESS] - signs[:-6, LIKENESS])  # As a `Witness` would see it.
    shifted = rows + np.eye(len(TRUTH.T))[:2].sum(axis=0) * 500  # Well inside the picture.
    return Judged(rows, *judge(shifted, signs, np.broadcast_to(misses, len(rows)), (2000, 2000)))


def fuse(forward, backward, like=(0.9, 0.9)):
    ahead, behind = judged(forward, like[0]), judged(backward[::-1], np.flip(like[1])).reversed()
    return fusion.fuse(ahead, behind, (2000, 2000)).written()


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
    assert not rows[:, DOUBT].any()


def test_where_both_stray_each_is_believed_up_to_its_slip():
    forward, backward = TRUTH.copy(), TRUTH.copy()
    forward[35:, 1] += 100
    backward[:25, 1] -= 100
    rows = fuse(forward, backward)
    assert error(rows)[:15].max() < 1 and error(rows)[46:].max() < 1
    assert runs(rows[:, DOUBT] > 0) == [(1, 24), (35, 59)]  # Nothing tells where either slipped.
    rows = fuse(forward, backward, (np.where(FRAMES < 35, 0.9, 0.3), np.where(FRAMES < 25, 0.3, 0.9)))
    assert error(rows)[rows[:, DOUBT] == 0].max() < 1 and rows[:, DOUBT].sum() < 15


def test_one_pass_covers_the_loss_of_the_other_and_a_shared_loss_is_bridged():
    rows = fuse(lost(TRUTH, slice(28, None), 27), lost(TRUTH, slice(0, 33), 33))
    assert runs(rows[:, FOUND] == 0) == [(28, 32)]
    assert error(rows)[rows[:, FOUND] > 0].max() < 0.1
    assert error(rows).max() < 4 and rows[28:33, DOUBT].all()


def test_only_the_leg_that_does_not_return_has_strayed():
    rows = TRUTH.copy()
    rows[30:, 1] += 100
    back = rows[20:41].copy()
    back[:10, 1] += 100
    assert runs(strayed(rows, [rows[:21], back, rows[40:]]) > 0.5) == [(21, 40)]


def test_certainty_does_not_rise_by_itself_and_the_earliest_slip_is_asked_about_first():
    rows = np.tile(TRUTH[0], (300, 1))
    like = np.repeat([0.95, 0.4, 0.95, 0.4, 0.95], [50, 5, 45, 5, 195])
    path = outward(judged(rows, like, misses=1.0 * (np.arange(300) % 50 < 10)))
    first, second = path.questions[:2]
    assert (path.status[: first.first] == Status.SURE).all() and 40 <= first.first <= 50
    assert (path.status[first.first :] == Status.DOUBTED).all()
    assert first.last + 1 == second.first and first.weight > second.weight


def test_a_clear_match_with_no_rival_vouches_for_what_follows_a_slip():
    like = np.repeat([0.95, 0.2, 0.95], [20, 10, 31])
    assert runs(judged(TRUTH, like, rival=0.3).status > 0) == [(20, 29)]


def test_pixels_vouch_only_if_they_match_a_frame_that_is_sure_and_more_than_once():
    like = np.repeat([0.95, 0.2, 0.95], [20, 10, 31])
    for taken, frames, vouched in (0, [42, 48], True), (36, [54, 60], False), (0, [48], False):
        known = np.where(np.isin(FRAMES, frames), taken, np.nan)
        assert (judged(TRUTH, like, rival=0.95, known=known).status[40:] == Status.SURE).all() == vouched


def test_losses_close_together_are_one_doubt():
    path = outward(judged(lost(np.tile(TRUTH[0], (61, 1)), [10, 11, 14, 40], 9)))
    assert [(one.first, one.last, one.why) for one in path.questions] == [
        (10, 14, "it was lost"),
        (40, 40, "it was lost"),
    ]


def test_the_marks_own_frames_are_never_in_doubt():
    forward, backward = TRUTH.copy(), TRUTH.copy()
    forward[1:, 1] += 100
    backward[:-1, 1] -= 100
    assert runs(fuse(forward, backward)[:, DOUBT] > 0) == [(1, 59)]


def test_a_box_that_turns_back_beside_a_look_alike_is_doubted_from_there_and_one_alone_is_not():
    rows = np.array([[300 - 3.0 * abs(frame - 30), 50, 20, 20, 0.8, 1, 0, 0] for frame in FRAMES])
    path = outward(judged(rows))
    ((first, last),) = runs(path.status > 0)
    assert 18 < first < 30 and last == 60 and "look-alike" in path.questions[0].why
    assert not judged(rows, rival=0.3).status.any()


def test_a_box_that_never_moves_is_doubted_once_a_part_of_its_mark_has_left_it():
    still, like = np.tile(TRUTH[0], (61, 1)), np.where(FRAMES < 30, 0.98, 0.8)
    assert runs(judged(still, like, rival=0.3).status == Status.DOUBTED) == [(30, 60)]
    assert not judged(TRUTH, like, rival=0.3).status.any()
    like[40:] = 0.98  # Something has only passed before it.
    assert not judged(still, like, rival=0.3).status.any()


def test_a_match_vouches_for_nothing_if_another_has_been_as_like_the_mark():
    rows = lost(TRUTH, slice(20, 26), 19)
    like = np.where(abs(FRAMES - 28) < 3, 0.2, 0.8)
    assert not judged(rows, like, rival=0.3).status[45:].any()
    assert judged(rows, like, rival=np.where(FRAMES < 30, 0.95, 0.4)).status[45:].all()
