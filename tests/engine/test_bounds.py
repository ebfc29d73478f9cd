import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.slow
def test_random_calls_with_bounds_checks_on():
    """numba reads the switch once, at import, so this needs a process of its own."""
    done = subprocess.run(
        [
            sys.executable,
            "-m",
            "pytest",
            "-q",
            "-x",
            "-p",
            "no:cacheprovider",
            "tests/engine/random_calls.py",
        ],
        cwd=Path(__file__).parents[2],
        env={**os.environ, "NUMBA_BOUNDSCHECK": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr[-2000:]
