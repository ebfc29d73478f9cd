"""The set-up that the manual promises is the one that is declared and checked."""

import ast
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
EXTRAS = PROJECT["project"]["optional-dependencies"]
IMPORT_NAMES = {"opencv-python": "cv2", "pillow": "PIL", "pyyaml": "yaml", "vot-trax": "trax"}
# Those that a dependency is sure to bring, and dlib, which is used only where the user has it.
UNDECLARED = {"dask", "llvmlite", "dlib"}
OPENCV_AFTER_4_10 = "opencv-python=4.11 opencv-python=4.13 opencv-python=5.1"


def name_of(requirement):
    return re.match(r"[\w-]+", requirement)[0]


@pytest.mark.parametrize("page", ["README.md", "docs/install.md"])
def test_the_test_command_is_the_one_that_ci_runs(page):
    [command] = re.findall(
        r"^\((python3 -m venv .*pytest.*)\)$", (ROOT / ".ci/run").read_text("utf-8"), re.MULTILINE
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
    development = {
        item.partition(";")[0] for item in PROJECT["dependency-groups"]["dev"] if isinstance(item, str)
    }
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


@pytest.mark.parametrize(
    ("system", "machine", "release", "python", "lacks"),
    [
        ("linux", "x86_64", "5.22.0-20.generic", "3.14", ""),
        ("linux", "x86_64", "6.8.0", "3.15", "pyfftw=0.15 onnxruntime=1.19.2"),
        ("win32", "AMD64", "11", "3.11", ""),
        ("win32", "ARM64", "11", "3.12", "pyfftw=0.15"),
        ("darwin", "x86_64", "21.6.0", "3.12", f"numba=0.63 {OPENCV_AFTER_4_10}"),
        ("darwin", "x86_64", "21.6.0", "3.13", f"numba=0.63 onnxruntime=1.19.2 {OPENCV_AFTER_4_10}"),
        ("darwin", "x86_64", "22.6.0", "3.13", "numba=0.63 opencv-python=4.13 opencv-python=5.1"),
        ("darwin", "arm64", "22.6.0", "3.13", "av=16 pyfftw=0.15 opencv-python=5.1"),
        ("darwin", "arm64", "22.6.0", "3.14", "av=16 pyfftw=0.15 onnxruntime=1.19.2 opencv-python=5.1"),
        ("darwin", "arm64", "23.0.0", "3.14", "opencv-python=5.1"),
        ("darwin", "arm64", "24.0.0", "3.11", ""),
    ],
)
def test_no_machine_is_asked_for_a_version_that_has_no_wheel_there(system, machine, release, python, lacks):
    machine = {"sys_platform": system, "platform_machine": machine, "platform_release": release}
    machine["python_version"] = python
    requirements = map(Requirement, PROJECT["project"]["dependencies"])
    asked = [item for item in requirements if not item.marker or item.marker.evaluate(machine)]

    def takes(name, version):
        ranges = [item.specifier for item in asked if item.name == name]
        return bool(ranges) and all(version in versions for versions in ranges)

    recent = f"av=16 numba=0.63 pyfftw=0.15 onnxruntime=1.19.2 {OPENCV_AFTER_4_10}"
    assert {pair for pair in recent.split() if not takes(*pair.split("="))} == set(lacks.split())
