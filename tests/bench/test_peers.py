import csv

import numpy as np
import pytest

from tracker.bench.datasets.load import load_dataset
from tracker.bench.report.summary import summarize
from tracker.bench.run.contenders import Contender
from tracker.bench.run.evaluation import evaluate
from tracker.bench.run.peers import PEER_NAMES, create_peer
from tracker.bench.run.trace import follow
from tracker.box import Box
from tracker.errors import DependencyError
from tracker.opencv import cv2

TEXTURE = cv2.GaussianBlur(np.random.default_rng(0).integers(0, 256, (160, 200, 3), np.uint8), (0, 0), 1)
BOX = Box(60, 60, 40, 40)


def installed(name):
    try:
        create_peer(name)
    except DependencyError as error:
        pytest.skip(str(error))
    return name


def run(name, frames):
    return follow(Contender(installed(name)), frames, lambda width, height: BOX)


def drifting(count):
    return [np.roll(TEXTURE, 2 * index, axis=1) for index in range(count)]


def test_a_missing_peer_names_what_to_install(monkeypatch):
    monkeypatch.delattr(cv2, "TrackerCSRT_create", raising=False)
    with pytest.raises(DependencyError, match="opencv-contrib-python"):
        create_peer("opencv-csrt")


@pytest.mark.peers
@pytest.mark.parametrize("name", PEER_NAMES)
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_each_peer_keeps_up_from_its_first_update(name, dtype):
    gain = 1 if dtype == np.uint8 else 16
    trace = run(name, [frame.astype(dtype) * gain for frame in drifting(8)])
    centers = trace.boxes[:, :2] + trace.boxes[:, 2:] / 2
    # Without priming, OpenCV's KCF stays 2 px behind.
    assert np.abs(centers - [(80 + 2 * index, 80) for index in range(8)]).mean(axis=0).max() <= 1


@pytest.mark.peers
@pytest.mark.parametrize(("name", "frame"), [("opencv-kcf", TEXTURE * 0), ("opencv-csrt", TEXTURE[..., :2])])
def test_a_peer_that_reports_a_loss_or_asserts_holds_its_last_box(name, frame):
    trace = run(name, [*drifting(3), frame])
    assert trace.found.tolist() == [True, True, True, False]
    assert trace.boxes[3].tolist() == trace.boxes[2].tolist()


@pytest.mark.peers
@pytest.mark.parametrize("name", ["opencv-kcf", "opencv-csrt", "opencv-mosse"])
def test_peers_score_as_in_an_independent_run(otb, tmp_path, name):
    table = otb.parent / "reference" / "peer-scores.tsv"
    if not table.is_file():
        pytest.skip(f"there is no {table}")
    reference = {
        row["target"]: float(row[name])
        for row in csv.DictReader(table.read_text().splitlines(), delimiter="\t")
    }
    only = ("Crossing", "Skiing")
    summary = summarize(evaluate(load_dataset(otb, only), [installed(name)], "ope", tmp_path))
    assert summary["trackers"][name]["auc"] == pytest.approx(
        np.mean([reference[key] for key in only]), abs=0.02
    )
