"""The set-up that the manual promises is the one that is declared and checked."""

import ast
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
EXTRAS = PROJECT["project"]["optional-dependencies"]
IMPORT_NAMES = {"opencv-python": "cv2", "vot-trax": "trax"}
# Those that a dependency is sure to bring, and dlib, which is used only where the user has it.
UNDECLARED = {"PIL", "dask", "llvmlite", "dlib"}


def name_of(requirement):
    return re.match(r"[\w-]+", requirement)[0]


@pytest.mark.parametrize("page", ["README.md", "docs/install.md"])
def test_the_test_command_is_the_one_that_ci_runs(page):
    [command] = re.findall(
        r"^\((python3 -m venv .*pytest)\)$", (ROOT / ".ci/run").read_text("utf-8"), re.MULTILINE
    )
    assert command in (ROOT / page).read_text("utf-8")


def test_every_import_is_declared():
    requirements = [
        *PROJECT["project"]["dependencies"],
        *(item for extra in EXTRAS.values() for item in extra),
    ]
    declared = {IMPORT_NAMES.get(name, name.replace("-", "_")) for name in map(name_of, requirements)}
    imported = set()
    for path in (ROOT / "tracker").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.partition(".")[0])
    assert imported - sys.stdlib_module_names - UNDECLARED - declared == {"tracker"}


def test_the_dev_group_holds_every_extra():
    development = {item.partition(";")[0] for item in PROJECT["dependency-groups"]["dev"]}
    assert development >= {item for extra in EXTRAS.values() for item in extra}


@pytest.mark.parametrize(
    ("extra", "use"),
    [
        ("got10k", "import tracker.adapters.got10k"),
        ("trax", "from tracker.adapters.trax import serve; serve()"),
    ],
)
def test_a_missing_extra_is_named(extra, use):
    script = f"import sys; sys.modules[{extra!r}] = None; {use}"
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True, timeout=120
    )
    assert extra in EXTRAS
    assert re.search(rf"DependencyError: .*pip install .*\[{extra}\]", done.stderr)
