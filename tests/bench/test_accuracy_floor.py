"""No preset may lose accuracy unnoticed.

After a deliberate change, record the new scores: python -m tests.bench.test_accuracy_floor OTB_FOLDER
"""

import json
import sys
import tempfile
from pathlib import Path

import pytest

from tracker.bench.datasets.load import load_dataset
from tracker.bench.report.summary import summarize
from tracker.bench.run.evaluation import evaluate
from tracker.trackers.spec import PRESET_NAMES

RECORD = Path(__file__).with_name("recorded_auc.json")
TOLERANCE = 0.02


def one_pass_auc(dataset, preset):
    with tempfile.TemporaryDirectory() as store:
        evaluation = evaluate(dataset, [preset], "ope", Path(store), jobs=2)
    assert not evaluation.failures
    return summarize(evaluation)["trackers"][preset]["auc"]


@pytest.mark.parametrize("preset", PRESET_NAMES)
def test_a_preset_is_as_accurate_as_recorded(otb, preset):
    record = json.loads(RECORD.read_text())
    dataset = load_dataset(otb, tuple(record["sequences"].split()))
    assert one_pass_auc(dataset, preset) >= record["auc"][preset] - TOLERANCE


if __name__ == "__main__":
    dataset = load_dataset(Path(sys.argv[1]))
    scores = {preset: round(one_pass_auc(dataset, preset), 3) for preset in PRESET_NAMES}
    names = " ".join(sequence.name for sequence in dataset.sequences)
    RECORD.write_text(json.dumps({"auc": scores, "sequences": names}, indent=2) + "\n")
    print(scores)
