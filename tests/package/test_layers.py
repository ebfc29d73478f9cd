"""Imports point one way, and each outside concern stays in its layer."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[2] / "tracker"
# From the top down. A part may import itself and the rows below it, but not its neighbours in a row.
LAYERS = [
    {"__main__"},
    {"cli"},
    {"editor", "window", "bench", "adapters"},
    {"runs"},
    {"results"},
    {"media", "reference"},
    {"engine"},
    {"maths"},
    {"base"},
]
DEPTH = {part: depth for depth, row in enumerate(LAYERS) for part in row}
RUNS = ["project", "solving", "finding", "tracks"]  # The folders of runs/, from the top down.
GUI_CALLS = {"imshow", "namedWindow", "selectROI", "waitKey", "waitKeyEx", "pollKey", "destroyAllWindows"}

MODULES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): ast.parse(path.read_bytes())
    for path in sorted(PACKAGE.rglob("*.py"))
    if path != PACKAGE / "__init__.py"  # the public face, which gathers names from every layer
}


def part_of(module):
    return module.split(".")[1]


def imports(module, tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
            yield from (f"{source}.{alias.name}" for alias in node.names)


def wrong_way(module, tree):
    """The parts that a module imports and must not. A name from the public face counts as the top."""
    own = part_of(module)
    used = {part_of(name) for name in imports(module, tree) if name.startswith("tracker.")}
    return used - {own} - {part for part in DEPTH if DEPTH[part] > DEPTH[own]}


def test_every_part_has_a_layer():
    assert {part_of(module) for module in MODULES} == set(DEPTH)


def test_imports_point_down():
    assert {module: found for module, tree in MODULES.items() if (found := wrong_way(module, tree))} == {}


def test_imports_point_down_among_the_folders_of_runs():
    assert {path.parent.name for path in PACKAGE.glob("runs/*/__init__.py")} == set(RUNS)
    for depth, folder in enumerate(RUNS):
        own = {
            module: tree for module, tree in MODULES.items() if module.startswith(f"tracker.runs.{folder}.")
        }
        used = {name for module, tree in own.items() for name in imports(module, tree)}
        assert own and not [name for name in used for above in RUNS[:depth] if f".runs.{above}." in name]


@pytest.mark.parametrize(
    ("module", "line", "part"),
    [
        ("tracker.media.sources", "from tracker.results.formats.marks import parse_box", "results"),
        ("tracker.bench.run", "def f():\n    import tracker.window.loop", "window"),
        ("tracker.maths.filters.ridge", "from ...engine import core", "engine"),
        ("tracker.base.box", "from tracker import cli", "cli"),
    ],
)
def test_an_import_the_wrong_way_is_noticed(module, line, part):
    assert wrong_way(module, ast.parse(line)) == {part}


def test_only_the_window_touches_the_gui():
    users = {
        module
        for module, tree in MODULES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute) and node.attr in GUI_CALLS and ast.unparse(node.value) == "cv2"
    }
    assert users == {"tracker.window.window"}


@pytest.mark.parametrize(("library", "home"), [("cv2", "tracker.base.opencv"), ("av", "tracker.media.libav")])
def test_opencv_and_pyav_are_each_imported_in_one_place(library, home):
    users = {
        module
        for module, tree in MODULES.items()
        if any(name.partition(".")[0] == library for name in imports(module, tree))
    }
    assert users == {home}
