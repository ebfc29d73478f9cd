"""No preset may lose accuracy unnoticed.

After a deliberate change, record the new scores: python -m tests.bench.test_accuracy_floor
It reads the folders in TRACKER_OTB, TRACKER_FIELD and TRACKER_WEIGHTS.
"""

import json
import os
from functools import cache, partial
from pathlib import Path

import numpy as np
import pytest

import tracker
from tracker.bench.datasets.load import load_dataset
from tracker.bench.report.scores import Curves
from tracker.bench.run.protocols import plan_runs
from tracker.bench.run.workers import run_calls
from tracker.engine.spec import PRESET_NAMES

RECORD = Path(__file__).with_name("recorded_auc.json")
SETS = ("otb", "field")
TOLERANCE = 0.02
# Without a folder of weights, the neural preset would download them.
PRESETS = [name for name in PRESET_NAMES if name != "neural" or os.environ.get("TRACKER_WEIGHTS")]


def sequence_auc(sequence):
    """Each preset's one-pass AUC. They all share each frame, since decoding costs more than most of them."""
    (run,) = plan_runs(sequence, "ope")
    frames, subjects = sequence.frames(run.frames), [tracker.create(preset) for preset in PRESETS]
    first = next(frames)
    for subject in subjects:
        subject.init(first, run.box)
    rows = [[run.box] * len(subjects), *([s.update(frame).box for s in subjects] for frame in frames)]
    return [Curves.of(boxes, sequence.boxes[run.frames]).scores["auc"] for boxes in np.swapaxes(rows, 0, 1)]


@cache
def measure(folder, names=()):
    dataset = load_dataset(folder, names)
    assert not dataset.failures
    longest_first = sorted(dataset.sequences, key=len, reverse=True)
    scores = dict(run_calls({s.name: partial(sequence_auc, s) for s in longest_first}, jobs=-1))
    assert {name: value for name, value in scores.items() if isinstance(value, Exception)} == {}
    means = np.mean(list(scores.values()), axis=0).round(3).tolist()
    return {"auc": dict(zip(PRESETS, means, strict=True)), "sequences": " ".join(sorted(scores))}


@pytest.mark.slow
@pytest.mark.parametrize("preset", PRESET_NAMES)
@pytest.mark.parametrize("name", SETS)
def test_a_preset_is_as_accurate_as_recorded(request, name, preset):
    if preset not in PRESETS:
        request.getfixturevalue("weights")
    record = json.loads(RECORD.read_text())[name]
    now = measure(request.getfixturevalue(name), tuple(record["sequences"].split()))
    assert now["auc"][preset] >= record["auc"][preset] - TOLERANCE


@pytest.mark.parametrize("name", SETS)
def test_the_floor_of_neural_is_above_the_score_of_accurate(name):
    record = json.loads(RECORD.read_text())[name]["auc"]
    assert record["neural"] - TOLERANCE > record["accurate"]


if __name__ == "__main__":
    assert list(PRESET_NAMES) == PRESETS, "set TRACKER_WEIGHTS"
    record = {name: measure(Path(os.environ[f"TRACKER_{name.upper()}"])) for name in SETS}
    RECORD.write_text(json.dumps(record, indent=2) + "\n")
    print({name: record[name]["auc"] for name in SETS})
