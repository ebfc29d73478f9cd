import os
import subprocess
import sys
from pathlib import Path

import pytest

from tracker import TrackerError
from tracker.engine.network.runtime import load
from tracker.engine.network.weights import find_weights

SCRIPT = """
import sys
from pathlib import Path
from tracker.engine.network.runtime import load
load(Path(sys.argv[1]))
"""


def test_loading_prints_nothing_and_stores_nothing(weights, tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    env = {**os.environ, "HOME": str(home), "XDG_CACHE_HOME": str(home)}
    env.pop("ORT_DISABLE_TELEMETRY", None)
    command = [sys.executable, "-c", SCRIPT, *find_weights("yunet", weights)]
    done = subprocess.run(command, env=env, cwd=Path(__file__).parents[2], capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    assert not list(home.rglob("*onnxruntime*"))


def test_a_missing_library_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(TrackerError, match="pip install onnxruntime"):
        load(b"")
