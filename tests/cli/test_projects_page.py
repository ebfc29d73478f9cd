"""The examples on the projects page work, and its table has every method."""

import re
import shlex
from pathlib import Path

import pytest

from data.generate import FOLDER, SCENE
from tests.media.footage import encode
from tracker import Project

PAGE = (FOLDER.parents[1] / "docs/projects.md").read_text("utf-8")


def block(language):
    return re.search(f"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


@pytest.fixture
def _clip_of_the_examples(folder):
    encode(folder / "clip.mp4", SCENE, "-preset", "ultrafast")


@pytest.mark.usefixtures("_clip_of_the_examples")
def test_the_commands_run(run):
    Path("boxes.csv").write_text("10,1,76,90,47,64\n")
    for command in block("sh").splitlines():
        done = run(*shlex.split(command.removeprefix("python run_tracker.py")))
        assert done.status == 0, done.lines
    assert Path("tracks/clip.csv").read_text() == Path("tracks.csv").read_text()


@pytest.mark.usefixtures("_clip_of_the_examples")
def test_the_python_example_and_the_file_give_the_same_frames(capsys):
    exec(block("python"), {})
    assert capsys.readouterr().out == "(70,)\n"
    Path("by-hand.json").write_text(block("json"))
    assert Project.load("by-hand.json").table()["frame"].tolist() == list(range(70))


def test_every_public_name_is_in_the_table():
    names = {name for name in vars(Project) if not name.startswith("_")}
    assert {name for name in names if not re.search(rf"[`.]{name}[(`]", PAGE)} == set()
