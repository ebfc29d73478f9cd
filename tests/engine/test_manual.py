"""The examples in the README and the manual run, and the maths page quotes the real code."""

import re
from pathlib import Path

import pytest

import tracker
from tests.engine.scenes import BACKGROUND, START, WALK, WALK_FRAMES, error, render
from tracker.base.box import Box
from tracker.engine import propose
from tracker.engine.query import look_at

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


def test_the_example_of_a_source_finds_a_target_that_has_jumped_to_the_middle(monkeypatch):
    def after_the_jump():
        subject = tracker.create("fast", recover=False)
        subject.init(render(corner), corner)
        return error(subject.update(render(centre)), centre)

    height, width = BACKGROUND.shape[:2]
    corner = Box(5, 5, START.w, START.h)
    centre = Box((width - START.w) // 2, (height - START.h) // 2, START.w, START.h)
    assert after_the_jump() > 50
    (example,) = examples("docs/architecture.md")
    exec(example, names := {"look_at": look_at})
    monkeypatch.setattr(propose, "IN_DOUBT", [names["middle"], *propose.IN_DOUBT])
    assert after_the_jump() < 3


def test_the_maths_page_quotes_lines_that_exist():
    rows = re.findall(r"\| `([\w.]+)\.(\w+)` \| `(.+)` \|", (ROOT / "docs/maths.md").read_text("utf-8"))
    assert len(rows) == 5
    for module, function, line in rows:
        source = (ROOT / "tracker" / f"{module.replace('.', '/')}.py").read_text("utf-8")
        assert line in source.split(f"def {function}(")[1].split("\n\n\n")[0]


def test_every_link_in_the_manual_leads_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / name if name else page
            headings = re.findall(r"^#+ (.*)", target.read_text("latin-1"), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
            assert not anchor or anchor in anchors, (page.name, name, anchor)
