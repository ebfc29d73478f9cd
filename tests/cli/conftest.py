"""The command, run in this process from an empty folder."""

import shutil
from types import SimpleNamespace

import pytest

from tests.media.footage import encode, scene
from tracker.cli import main


@pytest.fixture(scope="session")
def _clip(tmp_path_factory):
    return encode(tmp_path_factory.mktemp("cli") / "clip.mp4", scene(2), "-movflags", "faststart", "-bf", 0)


@pytest.fixture
def folder(_clip, tmp_path, monkeypatch):
    """The working folder. It holds clip.mp4: two balloons, 30 frames at 25 a second."""
    shutil.copy(_clip, tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def run(folder, capfd):
    """Run the command. Its `lines` are those on standard error, from native code too."""

    def run(*arguments):
        with pytest.raises(SystemExit) as exit:
            main([str(argument) for argument in arguments])
        out, err = capfd.readouterr()
        lines = [line for line in err.splitlines() if not line.startswith("Compiling")]
        return SimpleNamespace(status=exit.value.code, out=out, lines=lines)

    return run
