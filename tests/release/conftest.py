import shutil
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def balloon():
    return Path(__file__).parents[2] / "data" / "Balloon"


@pytest.fixture
def written(tmp_path, monkeypatch):
    """The working folder: a copy of what the release wrote when it ran record.py."""
    folder = shutil.copytree(Path(__file__).parent / "written", tmp_path / "written")
    monkeypatch.chdir(folder)
    return folder
