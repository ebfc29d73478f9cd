"""The examples in the README and the API page run, and the maths page quotes the real code."""

import re
from pathlib import Path

import pytest

from tests.trackers.scenes import BACKGROUND, START, WALK, WALK_FRAMES, error, moved, render, texture

ROOT = Path(__file__).parents[2]


def examples(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


*SINGLE, WITH_DETECTOR = examples("docs/api.md")


@pytest.mark.parametrize("example", SINGLE, ids=range(len(SINGLE)))
def test_single_target_examples(example):
    names = {"frames": WALK_FRAMES, "box": START}
    exec(example, names)
    assert error(names["result"], WALK[-1]) < 3


def test_the_detector_example_matches_corrects_adds_and_retires():
    def truth(number):
        stays, leaves, arrives = (moved(START, number + dx, dy) for dx, dy in [(-80, -70), (0, 0), (90, 80)])
        return [stays, *[leaves] * (number < 15), *[arrives] * (number >= 25)]

    def picture(number):
        frame = BACKGROUND
        for box in truth(number):
            frame = render(box, background=frame, sprite=texture(int(box.y), 48, 40))
        return frame

    frames = [picture(number) for number in range(46)]
    boxes = {id(frame): truth(number) for number, frame in enumerate(frames)}
    names = {"frames": frames, "detect": lambda frame: boxes[id(frame)]}
    exec(WITH_DETECTOR, names)
    assert list(names["results"]) == [1, 3]
    assert max(map(error, names["results"].values(), truth(45))) < 2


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
