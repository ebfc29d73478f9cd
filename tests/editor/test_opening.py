"""Which project a name opens, and what the command refuses."""

import shutil
import socket
import subprocess
import sys

import numpy as np
import pytest
import tifffile

from tests.editor.driver import ROOT
from tests.media.footage import flat, read, save
from tracker.base.errors import InputError
from tracker.cli import main
from tracker.editor import opening
from tracker.editor.opening import make_demo_clip, open_project
from tracker.media.demo.scene import Scene


def marked(source, **options):
    project, path = open_project(str(source), **options)
    project.mark(0, (2, 2, 10, 10))
    project.save(path)
    return path.name, len(project.snapshot().edits.targets)


def test_a_source_opens_the_project_beside_it_and_never_that_of_another(clip):
    other = shutil.copy(clip, clip.with_suffix(".mov"))
    assert marked(clip) == ("clip.track.json", 1)
    assert marked(other) == ("clip.mov.track.json", 1)
    assert marked(clip) == ("clip.track.json", 2)
    assert marked(clip.with_name("clip.mov.track.json")) == ("clip.mov.track.json", 2)


def test_folders_and_globs_have_projects_too(tmp_path):
    for name in ("a1.png", "a2.png", "b1.png", "b2.png"):
        save(tmp_path / "shots" / name, flat(9))
    for count in (1, 2):
        assert marked(tmp_path / "shots") == ("shots.track.json", count)
        assert marked(tmp_path / "shots/a*.png") == ("a.png.track.json", count)
        assert marked(tmp_path / "shots/b*.png") == ("b.png.track.json", count)


def test_a_saved_project_takes_another_rate_with_its_marks_and_refuses_another_channel(tmp_path):
    tifffile.imwrite(
        stack := tmp_path / "a.tif", np.array([[flat(9)] * 2] * 3), imagej=True, metadata={"axes": "TCYX"}
    )
    marked(stack, channel=0, fps=240.0)
    assert marked(stack, channel=0, fps=20.0) == ("a.track.json", 2)
    assert open_project(str(stack), channel=0, fps=None)[0].fps == 20
    with pytest.raises(InputError, match="was not made with --channel 1"):
        marked(stack, channel=1)


def test_the_demo_clip_is_made_once(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(opening, "Scene", lambda: Scene((160, 90), length=4))
    assert len(read(make_demo_clip())) == 4
    make_demo_clip().write_bytes(b"the user's own")
    assert make_demo_clip().read_bytes() == b"the user's own"


def test_the_command_refuses_in_one_line_and_leaves_a_damaged_project_alone(clip, capfd):
    def refusal(*arguments):
        with pytest.raises(SystemExit, match="1"):
            main(["edit", "--no-browser", *map(str, arguments)])
        out, err = capfd.readouterr()
        assert not out and len(err.splitlines()) == 1
        return err

    assert "missing.mp4" in refusal(clip.with_name("missing.mp4"))
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "choose another with --port" in refusal(clip, "--port", taken.getsockname()[1])
    clip.with_suffix(".track.json").write_text("{")
    assert "damaged" in refusal(clip)
    assert clip.with_suffix(".track.json").read_text() == "{"


def test_nothing_else_imports_the_web_server():
    script = (
        "import sys, tracker.cli, tracker.cli.tracking; print({'starlette', 'uvicorn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True) == "set()\n"
