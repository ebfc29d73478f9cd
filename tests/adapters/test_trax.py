"""The server as a child process, driven by a real TraX client."""

import json
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
import pytest

import tracker
from tracker.base.box import Box, iou
from tracker.media.demo.scene import Scene

pytestmark = pytest.mark.skipif(not find_spec("trax"), reason="needs the trax extra")

CLIENT = [sys.executable, Path(__file__).with_name("trax_client.py")]
SERVER = [sys.executable, "-m", "tracker.adapters.trax"]


def play(requests, *arguments):
    done = subprocess.run(
        [*CLIENT, *SERVER, *arguments],
        input=json.dumps(requests),
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout) | {"stderr": done.stderr}


def requests_for(folder, frames, objects, by="path"):
    """One request a frame. `objects` maps a frame's number to the regions that start there."""
    paths = [str(folder / f"{index}.png") for index in range(len(frames))]
    for path, frame in zip(paths, frames, strict=True):
        cv2.imwrite(path, frame)
    return [
        {"first": index == 0, "image": path, "by": by, "objects": objects.get(index, [])}
        for index, path in enumerate(paths)
    ]


def test_it_gives_the_boxes_and_confidence_of_the_library(tmp_path, frames, truth):
    first = Box(*map(round, truth[0]))
    clip = [*frames[:10], np.zeros_like(frames[0])]
    steps = list(tracker.track(clip, first, tracker="fast"))
    assert steps[-1].confidence < 0.5 < steps[-2].confidence

    by_path, by_memory = (requests_for(tmp_path, clip, {0: [first]}, by) for by in ("path", "memory"))
    outcome = play(by_path + by_memory, "fast")  # the second half starts the same server again
    assert (outcome["name"], outcome["exit"]) == ("fast", 0)
    for [(box, confidence)], step in zip(outcome["replies"], steps * 2, strict=True):
        assert box == pytest.approx(step.box, abs=1e-3)
        assert confidence == pytest.approx(step.confidence)


def test_several_objects_with_a_polygon_and_a_late_one(tmp_path):
    scene = Scene((640, 360), length=10, targets=3, occluder=False)
    left, top, right, bottom = scene.boxes(0)[1].xyxy
    polygon = left, top, right, top, right, bottom, left, bottom
    objects = {0: [scene.boxes(0)[0], polygon], 4: [scene.boxes(4)[2]]}
    replies = play(requests_for(tmp_path, list(scene), objects))["replies"]
    assert [len(reply) for reply in replies] == [2] * 4 + [3] * 6
    assert all(iou(Box(*box), true) > 0.7 for (box, _), true in zip(replies[9], scene.boxes(9), strict=True))


def test_the_client_is_told_why_a_request_failed(tmp_path):
    missing = str(tmp_path / "missing.jpg")
    outcome = play([{"first": True, "image": missing, "by": "path", "objects": [(1, 1, 20, 20)]}], "csk")
    [line] = outcome["stderr"].splitlines()
    assert outcome["exit"] == 1
    assert missing in line
    assert missing in outcome["error"]


@pytest.mark.parametrize(("spec", "cause"), [("sharp", "sharp"), ("csk", "client broke off")])
def test_a_bad_tracker_or_a_vanished_client_is_one_line(spec, cause):
    done = subprocess.run([*SERVER, spec], input="", capture_output=True, text=True, timeout=60)
    [line] = done.stderr.splitlines()
    assert done.returncode == 1
    assert cause in line
