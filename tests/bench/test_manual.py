import re
import shlex
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.bench.clips import BLOB, read_summary, run_command
from tracker.base.opencv import cv2

ROOT = Path(__file__).parents[2]


def test_the_example_benchmarks_a_feature_function_against_kcf(tmp_path, monkeypatch, no_plots):
    manual = (ROOT / "docs" / "benchmark.md").read_text(encoding="utf-8")
    recipes = (ROOT / "docs" / "recipes.md").read_text(encoding="utf-8")
    source = re.search(r"import numpy.*?(?=\ntable =)", recipes, re.DOTALL)[0]
    command = re.search(r"python run_tracker.py bench data .*", manual)[0]
    assert len((source + command).splitlines()) < 20
    (tmp_path / "edges.py").write_text(source)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", sys.path.copy())
    assert run_command(*(ROOT / word if word == "data" else word for word in shlex.split(command)[2:])) == 0
    trackers = read_summary(tmp_path / "results")["trackers"]
    mine, kcf = trackers["kcf:features=edges:gradients"], trackers["kcf"]
    assert mine["precision"] > 0.8
    assert mine["curves"] != kcf["curves"]


@pytest.mark.peers
def test_the_commands_of_the_readme_and_the_manual_run(clips, tmp_path, monkeypatch, no_plots):
    if not hasattr(cv2, "TrackerCSRT_create"):
        pytest.skip("needs an OpenCV contrib wheel")
    pages = "".join(
        (ROOT / page).read_text("utf-8") for page in ("README.md", "docs/benchmark.md", "docs/install.md")
    )
    commands = re.findall(r"run_tracker.py (\w+ (?:DATASET|OTB) (?!--scheduler).*)", pages)
    assert {command.split()[0] for command in commands} == {"bench", "score"}
    monkeypatch.chdir(tmp_path)
    names = {"DATASET": clips, "OTB": clips, "RESULTS": "DIR/results/kcf"}
    for command in commands:
        assert run_command(*(names.get(word, word) for word in command.split() if word != "...")) == 0


class Targets(list):
    """Stands in for got10k's reader of OTB, which would download it."""

    def __init__(self, root, version, download):
        truths = sorted(root.glob("*/groundtruth_rect.txt"))
        super().__init__((None, np.loadtxt(truth, delimiter=",")) for truth in truths)
        self.seq_names = [truth.parent.name for truth in truths]


def test_the_advice_puts_the_results_where_got10k_looks(clips, tmp_path, monkeypatch, no_plots):
    toolkit = pytest.importorskip("got10k.experiments.otb")
    manual = (ROOT / "docs" / "benchmark.md").read_text(encoding="utf-8")
    copy, result_dir = re.search(
        r'cp -r DIR/results (\S+)\n.*?result_dir="(.*?)"', manual, re.DOTALL
    ).groups()
    monkeypatch.chdir(tmp_path)
    assert run_command("bench", clips, "--tracker", BLOB, "--out", "DIR") == 0
    shutil.copytree("DIR/results", copy)
    monkeypatch.setattr(toolkit, "OTB", Targets)
    experiment = toolkit.ExperimentOTB(clips, result_dir=result_dir)
    experiment.plot_curves = lambda names: None
    (scores,) = experiment.report([BLOB.replace(":", "_")]).values()
    assert scores["overall"]["success_score"] == pytest.approx(20 / 21)
