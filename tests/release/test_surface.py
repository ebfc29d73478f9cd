"""A program or a command written for the release is still accepted."""

import json
from importlib.util import find_spec
from itertools import takewhile
from pathlib import Path

import numpy as np
import pytest

import tracker
from tests.release import surface

OPTIONS = {
    "features": ["grey", "hog", "hog-colour", abs],
    "kernel": ["gaussian", "linear", "polynomial", max],
    "padding": [0, 10],
    "learning_rate": [0, 1],
    "regularization": [1e-8, 1e4],
    "scale": [False, True],
    "histogram": [False, True],
    "lost_below": [0, 1],
    "recover": [False, True],
    "paper": [False],
    "backend": ["pyfftw", "scipy"],
}


def released(name):
    return json.loads((Path(__file__).parent / "written" / name).read_text())


def positional(parameters):
    return list(takewhile(lambda parameter: not parameter.startswith("*"), parameters))


def accepts_old_calls(old, new):
    """Whether the old parameters keep their names, places and defaults, and the added ones are optional."""
    old_places, new_places = ([p.partition("=")[0] for p in positional(each)] for each in (old, new))
    return (
        new_places[: len(old_places)] == old_places
        and all(p in new or any(q.startswith(f"{p}=") for q in new) for p in old if p != "*")
        and all(p in old or "=" in p or p.startswith("*") for p in new)
    )


@pytest.mark.parametrize(
    ("new", "accepted"),
    [
        ("frame hint=None age=0 * end=None more=1 **options", True),
        ("frame=None hint=None end=None **options", True),
        ("image hint=None * end=None **options", False),
        ("frame age=0 hint=None * end=None **options", False),
        ("frame * hint=None end=None **options", False),
        ("frame hint * end=None **options", False),
        ("frame hint=None * end=0 **options", False),
        ("frame hint=None * age end=None **options", False),
        ("frame hint=None * end=None", False),
    ],
)
def test_a_change_that_breaks_a_call_is_noticed(new, accepted):
    assert accepts_old_calls(["frame", "hint=None", "*", "end=None", "**options"], new.split()) == accepted


@pytest.mark.parametrize("module", surface.MODULES)
def test_names_and_signatures(module):
    if module.endswith("got10k"):
        pytest.importorskip("got10k")
    if module.endswith("dlib") and find_spec("dlib"):
        pytest.skip("the rectangles are dlib's own where it is installed")
    then, now = released("names.json")[module], surface.public_names(module)
    assert then.keys() - now.keys() == set()
    called = {name: old for name, old in then.items() if old is not None}
    assert {name: now[name] for name, old in called.items() if not accepts_old_calls(old, now[name])} == {}


@pytest.mark.parametrize("command", released("commands.json"))
def test_commands_and_flags(command):
    then, now = released("commands.json")[command], surface.commands()[command]
    assert {flag: now.get(flag) for flag in then if not set(then[flag]) <= set(now.get(flag, ()))} == {}
    assert [flag for flag in now.keys() - then.keys() if "leaving out" not in now[flag]] == []


@pytest.mark.parametrize("preset", ["csk", "dcf", "kcf", "fast", "accurate"])
def test_presets_take_their_options(preset):
    for name, values in OPTIONS.items():
        for value in values:
            assert isinstance(tracker.create(preset, **{name: value}), tracker.Tracker)


def test_a_trackers_box_goes_wherever_four_numbers_do():
    frame, first = np.random.default_rng(0).random((90, 120)), [40, 30, 24, 32]
    subject = tracker.create("kcf")
    subject.init(frame, first)
    box = subject.update(frame).box
    x, y, w, h = box
    assert [x, y, w, h] == [box.x, box.y, box.w, box.h] == pytest.approx(first, abs=0.1)
    assert json.loads(json.dumps(box)) == np.array(box).tolist() == [*box[:2], *box[2:]]
    assert (box.xyxy, box.center) == ((x, y, x + w, y + h), (x + w / 2, y + h / 2))
