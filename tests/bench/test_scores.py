import numpy as np
import pytest

from tests.bench.clips import read_summary, run_command, square_boxes, write_boxes
from tracker.bench.datasets.load import load_dataset
from tracker.bench.report.scores import Curves, bootstrap_interval

pytestmark = pytest.mark.usefixtures("no_plots")


def got10k_report(dataset, results, tracker, reports):
    """got10k's own report on a folder of box files, without the download that its constructor starts."""
    module = pytest.importorskip("got10k.experiments.otb")

    class Targets(list):
        seq_names = tuple(dataset)

    experiment = module.ExperimentOTB.__new__(module.ExperimentOTB)
    experiment.dataset = Targets((None, boxes) for boxes in dataset.values())
    experiment.result_dir, experiment.report_dir = str(results), str(reports)
    experiment.nbins_iou, experiment.nbins_ce = 21, 51
    experiment.plot_curves = lambda names: None
    return experiment.report([tracker])[tracker]


def assert_same_scores(ours, theirs, tolerance):
    pairs = [
        (ours, theirs["overall"]),
        *((ours["per_sequence"][name], one) for name, one in theirs["seq_wise"].items()),
    ]
    for mine, reference in pairs:
        expected = [reference[key] for key in ("success_score", "precision_score", "success_rate")]
        assert [mine[key] for key in ("auc", "precision", "success_rate")] == pytest.approx(
            expected, abs=tolerance, rel=0
        )


def test_ground_truth_against_itself_scores_20_of_21():
    truth = np.random.default_rng(0).uniform(1, 300, (500, 4))
    perfect = {"auc": 20 / 21, "precision": 1, "normalized_precision": 1, "success_rate": 1}
    assert Curves.of(truth, truth).scores == pytest.approx(perfect, abs=1e-12)


def test_overlap_must_exceed_its_threshold_and_an_error_may_equal_it():
    truth = np.array([[0.0, 0, 100, 50]])
    assert Curves.of(np.array([[0.0, 0, 50, 50]]), truth).scores["success_rate"] == 0
    for shift, precision, normalized in (((20, 0), 1, 1), ((20.01, 0), 0, 0), ((0, 11), 1, 0)):
        scores = Curves.of(truth + np.array([*shift, 0, 0]), truth).scores
        assert (scores["precision"], scores["normalized_precision"]) == (precision, normalized)


def test_an_absent_target_is_left_out_and_a_missing_answer_is_a_miss():
    boxes, truth = square_boxes(5), square_boxes(5)
    truth[1], boxes[2] = np.nan, np.nan
    scores = Curves.of(boxes, truth).scores
    assert (scores["success_rate"], scores["precision"]) == (0.75, 0.75)


def test_the_interval_repeats_and_has_the_width_of_the_standard_error():
    values = np.random.default_rng(1).normal(0.5, 0.2, 100).tolist()
    margin = 1.96 * np.std(values) / 10
    assert bootstrap_interval(values) == pytest.approx(
        [np.mean(values) - margin, np.mean(values) + margin], abs=0.002
    )
    assert bootstrap_interval(values) == bootstrap_interval(values)
    assert bootstrap_interval([0.5]) is None


def test_the_same_boxes_score_as_in_got10k(tmp_path):
    rng, truths = np.random.default_rng(0), {}
    for name, count in (("Board", 200), ("Short", 30), ("Whole", 400)):
        truths[name] = truth = rng.integers(10, 90, (count, 4)).astype(float)
        boxes = truth + rng.normal(0, 9, truth.shape)  # some sizes come out negative
        boxes = boxes.round() if name == "Whole" else boxes  # which lands on the thresholds
        boxes[3], boxes[4] = 0, np.nan
        if name == "Board":
            truth[-1] = 0
        write_boxes(tmp_path / "data" / name / "groundtruth_rect.txt", truth)
        write_boxes(tmp_path / "results" / "other" / f"{name}.txt", boxes)
    assert run_command("score", tmp_path / "data", tmp_path / "results", "--out", tmp_path) == 0
    theirs = got10k_report(truths, tmp_path / "results", "other", tmp_path)
    ours = read_summary(tmp_path)["trackers"]["other"]
    assert_same_scores(ours, theirs, 1e-9)
    assert ours["curves"]["success"] == pytest.approx(theirs["overall"]["success_curve"], abs=1e-9)


def test_got10k_scores_the_files_that_we_write(clips, tmp_path):
    assert run_command("bench", clips, "--tracker", "kcf", "--out", tmp_path) == 0
    truths = {
        folder.name: np.loadtxt(folder / "groundtruth_rect.txt", delimiter=",") for folder in clips.iterdir()
    }
    theirs = got10k_report(truths, tmp_path / "results", "kcf", tmp_path)
    assert_same_scores(read_summary(tmp_path)["trackers"]["kcf"], theirs, 2e-3)
    assert theirs["overall"]["success_score"] > 0.5
    assert theirs["overall"]["speed_fps"] > 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("only", "count", "whole"),
    [("", 100, "OTB-100"), ("TB-50", 50, "TB-50"), ("otb2013", 51, "OTB-2013"), ("TB-50,Tiger1", 51, None)],
)
def test_only_a_whole_list_is_called_comparable(otb_annotations, tmp_path, capsys, only, count, whole):
    for sequence in load_dataset(otb_annotations, tuple(only.split(",")) if only else ()).sequences:
        write_boxes(tmp_path / "truth" / f"{sequence.name}.txt", sequence.boxes + sequence.origin)
    assert (
        run_command("score", otb_annotations, tmp_path / "truth", "--sequences", only, "--out", tmp_path) == 0
    )
    summary, printed = read_summary(tmp_path), capsys.readouterr().out
    scores = summary["trackers"]["truth"]
    assert (summary["dataset"]["list"], summary["comparable"], scores["sequences"]) == (
        whole,
        bool(whole),
        count,
    )
    assert (len(scores["attributes"]), scores["auc"]) == (11, pytest.approx(20 / 21, abs=1e-4))
    assert f"on {count} sequences" in printed
    assert ("not comparable" in printed) == (whole is None)
    assert ("Tiger1 starts at frame 6" in printed) == (only != "TB-50")
