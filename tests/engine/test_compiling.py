"""Nothing compiles in the middle of a run, and a damaged cache heals."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tracker
from tests.engine.scenes import PRESETS, START, follow, moved, started
from tests.engine.test_independence import EVENTFUL
from tracker.maths.compute import cache

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[2]
ONE_KERNEL = """
import numpy as np
from tracker.maths.filters.appearance import similarity
print(round(similarity(np.float32([1, 0]), np.float32([1, 1])), 4))
"""
READER = """
from tracker.maths.compute.jit import kernel
@kernel
def read(nested):
    return nested[0][0].a
"""


def run(*arguments, folder, cwd=ROOT):
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(folder)}
    return subprocess.run(
        [sys.executable, *arguments], cwd=cwd, env=environment, capture_output=True, text=True
    )


def test_once_a_tracker_is_made_no_preset_option_or_frame_needs_another_kernel():
    script = """
import tracker
from tests.engine.test_compiling import cache, use_everything
tracker.create("csk")
cache.KernelCache.load_overload = lambda self, *_: exit(f"{self._name} was not ready")
use_everything()
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def use_everything():
    forms = [
        lambda f: f,
        lambda f: f[..., ::-1],
        lambda f: f[..., 0],
        lambda f: f.astype("u2"),
        lambda f: f / 255,
    ]
    for name in [
        *PRESETS,
        "kcf:paper=true",
        "fast:rotation=true,lost_below=1",
        "accurate:backend=scipy,padding=2",
    ]:
        for form in forms:
            made = started(name, form(EVENTFUL[0]), (100, 90, 40, 48))
            for frame in EVENTFUL[15:]:
                made.update(form(frame))
            made.update(form(EVENTFUL[0]), hint=(9000, np.float32(3)))
            made.correct(form(EVENTFUL[0]), moved(START, 9, 9))
            made.update(form(EVENTFUL[1]))


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:900], lambda data: data[:2000] + bytes(512) + data[2512:]]
)
def test_a_damaged_cache_heals(tmp_path, damage):
    assert "Compiling" in run("-c", ONE_KERNEL, folder=tmp_path).stderr
    for path in tmp_path.rglob("*.kernel"):
        path.write_bytes(damage(path.read_bytes()))
    healing, healed = (run("-c", ONE_KERNEL, folder=tmp_path) for _ in range(2))
    assert (healing.stdout, healed.stdout, healed.stderr) == ("0.7071\n", "0.7071\n", "")


def test_an_edit_to_a_file_that_a_kernel_does_not_import_is_noticed(tmp_path):
    """A kernel builds in the order of the fields that it is handed, whichever file declares them."""
    engine = shutil.copytree(ROOT / "tracker", tmp_path / "tracker", ignore=shutil.ignore_patterns("__py*"))
    engine /= "engine"
    (engine / "reader.py").write_text(READER)
    script = "from tracker.engine import pair, reader; print(reader.read(((pair.Pair(1, 2),),)))"
    answers = []
    for fields in ("a b", "b a"):
        (engine / "pair.py").write_text(
            f"import collections\nPair = collections.namedtuple('Pair', {fields!r})"
        )
        answers.append(run("-B", "-c", script, folder=tmp_path / "cache", cwd=tmp_path).stdout)
    assert answers == ["1\n", "2\n"]


def test_the_compile_command_leaves_nothing_to_compile():
    tracker.create()
    done = subprocess.run(
        [sys.executable, "-m", "tracker", "compile"], cwd=ROOT, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert str(cache.writable_folder()) in done.stdout


def test_the_compile_command_says_when_nothing_can_be_kept():
    done = run("-m", "tracker", "compile", folder=ROOT / "LICENSE")
    assert done.returncode == 1
    assert "NUMBA_CACHE_DIR" in done.stderr


def test_freshly_compiled_kernels_give_the_same_results_where_no_cache_can_be_written():
    script = """
from tests.engine.test_independence import EVENTFUL, follow
print([follow(name, EVENTFUL) for name in ("kcf", "accurate")])
"""
    done = run("-c", script, folder=ROOT / "LICENSE")
    assert done.stdout.strip() == str([follow(name, EVENTFUL) for name in ("kcf", "accurate")]), done.stderr
    assert done.stderr.count("Compiling") == 1
    assert "NUMBA_CACHE_DIR" in done.stderr
