import numpy as np
import pytest

import tracker
from tests.bench.clips import BLOB, STILL, read_summary, run_command, square_boxes, write_otb
from tests.media.footage import encode
from tracker.bench.datasets import otb
from tracker.bench.datasets.load import load_dataset
from tracker.bench.datasets.sequence import Sequence
from tracker.bench.report.scores import doubt_shares, trust_shares
from tracker.bench.report.summary import sequence_curves
from tracker.bench.run.protocols import plan_runs
from tracker.bench.run.trace import Trace


def sequence_of(boxes, facts=None):
    return Sequence("clip", "OTB", np.array(boxes, float), np.zeros(4), facts=facts)


def starts(sequence):
    return [run.frames.start for run in plan_runs(sequence, "tre")]


def test_runs_start_only_where_the_target_is():
    boxes = square_boxes(10)
    boxes[[0, 5, 9]] = np.nan
    runs = plan_runs(sequence_of(boxes), "four-way")
    assert [run.frames for run in runs] == [range(1, 10), range(8, -1, -1), range(4, 10), range(4, -1, -1)]
    assert [run.box for run in runs] == [tuple(boxes[index]) for index in (1, 8, 4, 4)]
    assert plan_runs(sequence_of(boxes), "ope") == runs[:1]


def test_tre_spreads_20_starts_and_leaves_the_last_20_frames():
    expected = [0, 5, 10, 15, 21, 26, 31, 37, 42, 47, 53, 58, 63, 69, 74, 79, 85, 90, 95, 100]
    assert starts(sequence_of(square_boxes(120))) == expected
    assert starts(sequence_of(square_boxes(19))) == [0]


def test_tre_avoids_the_published_occlusions():
    jogging = starts(sequence_of(square_boxes(307), otb.targets()["jogging-1"]))
    assert jogging[:7] == [0, 13, 27, 41, 55, 92, 106]  # frames 61 to 83, counted from 1, are passed over
    assert jogging[-1] == 287
    # Tiger1's ranges count from the first image, and its frames from the sixth.
    assert sorted(otb.targets()["tiger1"].no_start & set(range(11))) == [3, 4, 5, 6, 7, 8, 9]


def test_sre_shifts_grows_and_scales_the_first_box():
    runs = plan_runs(sequence_of([[100, 50, 45, 22]] * 3), "sre")
    assert {run.name: run.first_box(640, 480) for run in runs} == {
        "left": (95, 50, 45, 22),
        "right": (105, 50, 45, 22),
        "up": (100, 47, 45, 22),
        "down": (100, 53, 45, 22),
        "top-left": (96, 48, 49, 24),
        "top-right": (100, 48, 50, 24),
        "bottom-left": (96, 50, 49, 24),
        "bottom-right": (100, 50, 50, 24),
        "scale-0.8": (105, 52, 36, 18),
        "scale-0.9": (102, 51, 41, 20),
        "scale-1.1": (98, 49, 50, 24),
        "scale-1.2": (96, 48, 54, 26),
    }


def test_only_a_perturbed_box_is_clamped():
    sequence = sequence_of([[-2, 20, 40, 40]])
    assert plan_runs(sequence, "sre")[3].first_box(100, 60) == (0, 24, 40, 36)
    assert plan_runs(sequence, "ope")[0].first_box(100, 60) == (-2, 20, 40, 40)


def test_tre_pools_frames_and_the_four_way_run_averages_runs():
    sequence = sequence_of(square_boxes(40))
    for protocol in ("tre", "four-way"):
        lengths = np.array([len(run.frames) for run in plan_runs(sequence, protocol)])
        misses = [Trace.of(np.full((n, 4), 500.0), np.ones(n, bool), np.ones(n)) for n in lengths]
        first_frames = 1 / lengths.mean() if protocol == "tre" else (1 / lengths).mean()
        assert np.isclose(sequence_curves(sequence, misses, protocol).scores["success_rate"], first_frames)


def test_key_frames_are_60_visible_frames_apart_and_are_not_scored():
    boxes = square_boxes(140)
    boxes[[0, 30, 139]] = np.nan
    sequence = sequence_of(boxes)
    (run,) = plan_runs(sequence, "key-frames")
    assert dict(run.keys) == {frame: tuple(boxes[frame]) for frame in (1, 62, 122, 138)}
    right_on_keys = np.full((140, 4), 500.0)
    right_on_keys[list(dict(run.keys))] = list(dict(run.keys).values())
    trace = Trace.of(right_on_keys[run.frames], np.ones(138, bool), np.ones(138))
    assert sequence_curves(sequence, [trace], "key-frames").scores["auc"] == 0


def test_a_key_frame_run_solves_with_any_tracker_and_counts_its_doubts(tmp_path, no_plots, capsys):
    clip = write_otb(tmp_path / "clip", 70)
    arguments = "bench", clip, "--protocol", "key-frames", "--tracker", BLOB, "--tracker", STILL
    for reused in (0, 2):
        assert run_command(*arguments, "--out", tmp_path / "out") == 0
        summary = read_summary(tmp_path / "out")
        assert (summary["reused_runs"], summary["comparable"]) == (reused, False)
        blob, still = summary["trackers"][BLOB], summary["trackers"][STILL]
        assert (round(blob["auc"], 3), blob["doubted"], blob["poor_doubted"]) == (0.952, 0, None)
        assert still["auc"] < 0.5
    assert "Poor and doubted" in capsys.readouterr().out


def test_doubts_are_counted_on_the_frames_with_ground_truth():
    truth = np.array([[0, 0, 10, 10]] * 4 + [[np.nan] * 4])
    boxes = np.array([[0, 0, 10, 10], [5, 0, 10, 10], [6, 0, 10, 10], [50, 0, 10, 10], [0, 0, 10, 10]])
    doubt = np.array([False, False, False, True, True])
    assert doubt_shares(boxes, doubt, truth) == {"doubted": 0.25, "poor_doubted": 0.5}


@pytest.fixture
def street(tmp_path):
    """Two squares for 60 frames. The second leaves on frame 40, and overlaps the first on frames 20 to 32."""
    paths = {
        4: [(10 + i, 20) for i in range(60)],
        9: [(12 + i, 24 if 20 <= i <= 32 else 70) for i in range(40)],
    }
    frames, rows = np.zeros((60, 96, 128, 3), np.uint8), ["frame,id,x,y,w,h", "0,5,1,1,9,9"]
    for id, path in paths.items():
        rows += [f"{i},{id},{x},{y},12,12" for i, (x, y) in enumerate(path)]
    for frame, (x, y) in zip(frames, paths[4], strict=True):
        frame[y : y + 12, x : x + 12] = 255
    (tmp_path / "street.csv").write_text("\n".join(rows))
    return encode(tmp_path / "street.mp4", frames, "-crf", 0)


def test_each_of_a_crowd_is_marked_thrice_where_it_is_most_alone(street):
    sequences = load_dataset(street).sequences
    assert [(one.name, one.visible.sum()) for one in sequences] == [("street.4", 60), ("street.9", 40)]
    marked = [[run.keys[0][0] for run in plan_runs(one, "stays")] for one in sequences]
    assert marked == [[14, 33, 45], [9, 19, 33]]


def test_the_scores_of_a_stay_follow_their_definitions():
    truth = np.array([[0, 0, 10, 10]] * 8 + [[np.nan] * 4] * 2)
    boxes = np.array([[0, 0, 10, 10]] * 4 + [[7, 0, 10, 10]] + [[50, 0, 10, 10]] * 5)
    doubt, found = np.isin(np.arange(10), [3, 7, 9]), np.arange(10) != 6
    assert trust_shares(boxes, found, doubt, truth) == {
        "sure_but_wrong": 2 / 6,
        "sure_and_right": 3 / 8,
        "doubted": 3 / 8,
    }


def test_a_review_answers_every_doubt_and_counts_its_looks(street):
    stays, review = (
        tracker.benchmark(street, STILL, protocol=protocol, sequences="street.4")
        for protocol in ("stays", "review")
    )
    assert stays["doubted"][0] > 0.2 and "looks" not in stays
    assert review["doubted"][0] == review["sure_but_wrong"][0] == 0
    assert review["looks"][0] == pytest.approx(review["answers"][0] * 1000 / 60)
    assert review["looks"][0] >= review["fixes"][0] >= 1000 / 60  # A box that stays still is soon off.
