"""The examples in the README and the API page run, and the maths page quotes the real code."""

import re
from pathlib import Path

import pytest

from tests.trackers.scenes import START, WALK, WALK_FRAMES, error

ROOT = Path(__file__).parents[2]


def examples(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


SINGLE = examples("docs/api.md")


@pytest.mark.parametrize("example", SINGLE, ids=range(len(SINGLE)))
def test_single_target_examples(example):
    names = {"frames": WALK_FRAMES, "box": START}
    exec(example, names)
    assert error(names["result"], WALK[-1]) < 3


def test_the_readme_example(monkeypatch, capsys):
    (example,) = examples("README.md")
    monkeypatch.chdir(ROOT)
    exec(example, {})
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) == len(list(ROOT.glob("data/*/img/*")))
    assert lines[-1].endswith("True")


def test_the_maths_page_quotes_lines_that_exist():
    rows = re.findall(r"\| `([\w.]+)\.(\w+)` \| `(.+)` \|", (ROOT / "docs/maths.md").read_text("utf-8"))
    assert len(rows) == 5
    for module, function, line in rows:
        source = (ROOT / "tracker" / f"{module.replace('.', '/')}.py").read_text("utf-8")
        assert line in source.split(f"def {function}(")[1].split("\n\n\n")[0]
