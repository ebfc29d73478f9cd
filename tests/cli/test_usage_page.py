"""The examples in the pages on the command work, and their tables match the code."""

import re
import shlex
from pathlib import Path

import pytest

from data.generate import FOLDER, SCENE
from tests.media.footage import decode, encode
from tracker.base import limits
from tracker.cli.commands import webcam
from tracker.media.annotations import read_ground_truth
from tracker.results.formats.exports import FORMATS

PAGE = "".join((FOLDER.parents[1] / f"docs/{name}.md").read_text("utf-8") for name in ("usage", "formats"))
DATA_NOTE = (FOLDER.parent / "README.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(f"```{language}\n(.*?)```", PAGE + DATA_NOTE, re.DOTALL)


@pytest.fixture(autouse=True)
def _files_of_the_examples(folder):
    encode(folder / "clip.mp4", SCENE, "-preset", "ultrafast")
    Path("data").symlink_to(FOLDER.parent)
    Path("boxes.csv").write_text(blocks("csv")[0])


def test_every_command_runs_and_keeps_its_targets(run):
    commands = "".join(blocks("sh")).splitlines()
    assert len(commands) >= 5
    for command in commands:
        done = run(*shlex.split(command.removeprefix("python run_tracker.py")))
        assert done.status == 0, done.lines
        assert re.fullmatch(r"Tracked .*\)\. Wrote .*", done.lines[-1])


def test_the_readmes_command_writes_boxes_and_a_video(run):
    (command,) = re.findall("run_tracker.py (track .*)", (FOLDER.parents[1] / "README.md").read_text("utf-8"))
    assert run(*command.split()).status == 0
    assert len(Path("boxes.csv").read_text().splitlines()) - 1 == len(decode("boxes.mp4")[0]) == len(SCENE)


def test_the_python_example_prints_every_frame(capsys):
    (code,) = blocks("python")
    exec(code, {})
    assert len(capsys.readouterr().out.splitlines()) == 60


def test_every_header_in_the_manual_names_a_box():
    headers = re.findall(r"`([\w,]+,[\w,]+,[\w,]+)`", PAGE.partition("| Columns |")[2].partition("\n\n")[0])
    assert len(headers) > 9
    for header in headers:
        Path("truth.csv").write_text(f"{header}\n" + ",".join("12345678"[: header.count(",") + 1]))
        assert read_ground_truth(Path("truth.csv")).shape == (1, 4)


def test_the_manual_has_every_flag_format_and_limit():
    assert all(flag in PAGE for parameter in webcam.params for flag in parameter.opts)
    assert all(f"`{name}`" in PAGE for name in FORMATS)
    for value in (limits.MAX_FRAME_SIDE, limits.MAX_TARGETS, limits.MAX_ANNOTATION_BYTES // 2**20):
        assert f" {value:,} " in (FOLDER.parents[1] / "docs/api.md").read_text("utf-8")
