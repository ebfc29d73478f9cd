import re
import shlex
import sys
from pathlib import Path

from tests.bench.clips import read_summary, run_command

ROOT = Path(__file__).parents[2]


def test_the_example_benchmarks_a_feature_function_against_kcf(tmp_path, monkeypatch, no_plots):
    manual = (ROOT / "docs" / "benchmark.md").read_text(encoding="utf-8")
    source, command = re.search(r"```python\n(.*?)```\s*```sh\n(.*?)```", manual, re.DOTALL).groups()
    assert len((source + command).splitlines()) < 20
    (tmp_path / "edges.py").write_text(source)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", sys.path.copy())
    assert run_command(*(ROOT / word if word == "data" else word for word in shlex.split(command)[2:])) == 0
    trackers = read_summary(tmp_path / "results")["trackers"]
    mine, kcf = trackers["kcf:features=edges:gradients"], trackers["kcf"]
    assert mine["precision"] > 0.8
    assert mine["curves"] != kcf["curves"]
