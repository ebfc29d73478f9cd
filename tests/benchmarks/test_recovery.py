import numpy as np
import pytest

from benchmarks.recovery import Attempt, main, measure_recovery
from benchmarks.trials import plan_trials
from tests.bench.clips import BLOB, STILL, write_boxes, write_otb
from tracker.bench.datasets.load import load_dataset
from tracker.bench.run.trace import Trace


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return load_dataset(write_otb(tmp_path_factory.mktemp("recovery") / "Square", 100))


def test_trials_repeat_exactly(dataset):
    first, second = (plan_trials(dataset.sequences[0]) for _ in range(2))
    assert [(trial.start, trial.kind) for trial in first] == [
        (s, kind) for s in (4, 13, 22, 31) for kind in ("hide", "jump")
    ]
    for one, other in zip(first, second, strict=True):
        np.testing.assert_array_equal(list(one.frames()), list(other.frames()))


def test_texture_hides_the_whole_target_for_30_frames(dataset):
    for trial in plan_trials(dataset.sequences[0])[::2]:
        frames = list(trial.frames())
        assert [frame.max() < 255 for frame in frames] == [False] * 20 + [True] * 30 + [False] * 15
        x, y, w, h = trial.truth[30].astype(int)
        assert frames[30][y : y + h, x : x + w].std() > 20


def test_a_jump_leaves_the_search_window_but_not_the_picture(dataset):
    for trial in plan_trials(dataset.sequences[0])[1::2]:
        assert np.abs(trial.truth[20] - trial.truth[19]).max() > 2 * 12
        for frame, (x, y, w, h) in zip(trial.frames(), trial.truth.astype(int), strict=True):
            assert (frame[y : y + h, x : x + w] == 255).sum() == w * h * 3


def test_no_trial_is_made_where_there_is_no_room(tmp_path):
    write_otb(tmp_path / "Short", 64)
    write_boxes(write_otb(tmp_path / "Large", 65) / "groundtruth_rect.txt", [[20, 10, 90, 70]] * 65)
    large, short = (plan_trials(sequence) for sequence in load_dataset(tmp_path).sequences)
    assert ([trial.kind for trial in large], short) == (["hide"], [])


def test_a_perfect_and_a_blind_tracker_get_the_scores_that_they_should(dataset):
    results, failures = measure_recovery(dataset, [BLOB, STILL])
    assert not failures
    assert list(results[BLOB].shares().values()) == [(120, 120), (4, 4), (4, 4), (0, 100), (8, 8)]
    blind = results[STILL].shares()
    assert (blind["Not found while hidden"], blind["Back after a jump"]) == ((0, 120), (0, 4))


def test_coming_back_needs_the_flag_and_the_cost_counts_the_frame_that_recovers(dataset):
    trial = plan_trials(dataset.sequences[0])[0]
    found, seconds = np.arange(65) < 20, np.ones(65)
    seconds[0], seconds[25], seconds[64] = 50, 3, 7
    assert not Attempt(trial, Trace.of(trial.truth, found, seconds)).back
    found[64] = True
    attempt = Attempt(trial, Trace.of(trial.truth, found, seconds))
    assert (attempt.back, attempt.flagged, attempt.lost_cost) == (True, 30, 7)


def test_the_command_prints_a_row_for_each_tracker(dataset, capsys):
    main([str(dataset.path), "--tracker", BLOB, "--each"], standalone_mode=False)
    assert capsys.readouterr().out.count("100.0% of 120") == 2
