import csv

import numpy as np
import pytest

from tests.bench.clips import run_command
from tracker.base.box import Box
from tracker.base.errors import DependencyError
from tracker.base.opencv import cv2
from tracker.bench.datasets.load import load_dataset
from tracker.bench.report.summary import summarize
from tracker.bench.run.contenders import Contender
from tracker.bench.run.evaluation import evaluate
from tracker.bench.run.peers import create_peer
from tracker.bench.run.trace import follow

TEXTURE = cv2.GaussianBlur(np.random.default_rng(0).integers(0, 256, (160, 200, 3), np.uint8), (0, 0), 1)
BOX = Box(60, 60, 40, 40)


@pytest.fixture
def name(request):
    """A peer that can run here. The networks skip without their weights, and so never download them."""
    if "nano" in request.param:
        request.getfixturevalue("weights")
    try:
        create_peer(request.param)
    except DependencyError as error:
        pytest.skip(str(error))
    return request.param


def run(name, frames):
    return follow(Contender(name), frames, lambda width, height: BOX)


def drifting(count):
    return [np.roll(TEXTURE, 2 * index, axis=1) for index in range(count)]


def compare(name, folder, only, table, store):
    """A peer's AUC on some sequences, and that in a table of reference scores beside the data set."""
    table = folder.parent / "reference" / table
    if not table.is_file():
        pytest.skip(f"there is no {table}")
    header, *rows = csv.reader(table.read_text().splitlines(), delimiter="\t")
    reference = {row[0]: float(row[header.index(name)]) for row in rows}
    scores = summarize(evaluate(load_dataset(folder, only), [name], "ope", store))["trackers"][name]
    return scores["auc"], np.mean([reference[key] for key in only])


def test_a_missing_peer_names_what_to_install(monkeypatch):
    monkeypatch.delattr(cv2, "TrackerCSRT_create", raising=False)
    with pytest.raises(DependencyError, match="opencv-contrib-python"):
        create_peer("opencv-csrt")


@pytest.mark.peers
@pytest.mark.parametrize("name", ["opencv-kcf", "opencv-csrt", "opencv-mosse", "dlib"], indirect=True)
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_each_peer_keeps_up_from_its_first_update(name, dtype):
    gain = 1 if dtype == np.uint8 else 16
    trace = run(name, [frame.astype(dtype) * gain for frame in drifting(8)])
    centers = trace.boxes[:, :2] + trace.boxes[:, 2:] / 2
    # Without priming, OpenCV's KCF stays 2 px behind.
    assert np.abs(centers - [(80 + 2 * index, 80) for index in range(8)]).mean(axis=0).max() <= 1


@pytest.mark.peers
@pytest.mark.parametrize(
    ("name", "frame"), [("opencv-kcf", TEXTURE * 0), ("opencv-csrt", TEXTURE[..., :2])], indirect=["name"]
)
def test_a_peer_that_reports_a_loss_or_asserts_holds_its_last_box(name, frame):
    trace = run(name, [*drifting(3), frame])
    assert trace.found.tolist() == [True, True, True, False]
    assert trace.boxes[3].tolist() == trace.boxes[2].tolist()


@pytest.mark.peers
@pytest.mark.parametrize("name", ["opencv-kcf", "opencv-csrt", "opencv-mosse"], indirect=True)
def test_peers_score_as_in_an_independent_run(otb, tmp_path, name):
    auc, reference = compare(name, otb, ("Crossing", "Skiing"), "peer-scores.tsv", tmp_path)
    assert auc == pytest.approx(reference, abs=0.02)


@pytest.mark.parametrize("name", ["opencv-nano", "nanotrack-v3"], indirect=True)
def test_the_networks_score_as_in_an_independent_run(field, tmp_path, name):
    auc, reference = compare(name, field, ("davis-car-shadow", "davis-libby"), "field-scores.tsv", tmp_path)
    assert auc == pytest.approx(reference, abs=0.02)


@pytest.mark.parametrize("name", ["opencv-nano", "nanotrack-v3"], indirect=True)
def test_the_networks_take_16_bit_frames(name):
    frames = drifting(3)
    frames[0][0, 0] = 255  # which sets the scale
    deep = run(name, [frame.astype(np.uint16) * 257 for frame in frames])
    np.testing.assert_array_equal(deep.boxes, run(name, frames).boxes)


@pytest.mark.parametrize("peer", ["opencv-nano", "nanotrack-v3"])
def test_missing_weights_are_named_before_anything_runs(clips, tmp_path, monkeypatch, capsys, peer):
    monkeypatch.setenv("TRACKER_WEIGHTS", str(tmp_path))
    assert run_command("bench", clips, "--tracker", peer, "--out", tmp_path / "out") == 1
    assert "put nanotrack_backbone" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
