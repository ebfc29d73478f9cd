"""The adapter inside got10k's own loop."""

import cv2
import numpy as np
import pytest

import tracker
from tracker.base.box import Box, iou

toolkit = pytest.importorskip("got10k.trackers", reason="needs the got10k extra")

from tracker.adapters.got10k import Got10kTracker  # noqa: E402


def test_its_loop_gives_the_boxes_of_the_library(tmp_path, frames, truth):
    files = [str(tmp_path / f"{index:04}.png") for index in range(20)]
    for file, frame in zip(files, frames, strict=False):
        cv2.imwrite(file, frame)
    follower = Got10kTracker()
    assert isinstance(follower, toolkit.Tracker)
    assert follower.is_deterministic

    expected = [step.box for step in tracker.track(frames[:20], truth[0])]
    for _ in range(2):  # an experiment uses one tracker for all its sequences
        boxes, _ = follower.track(files, np.array(truth[0]))
        np.testing.assert_allclose(boxes, expected, atol=1e-9)
    assert iou(Box(*boxes[-1]), truth[19]) > 0.7


def test_other_settings_get_another_results_folder():
    def edges(patch):
        return patch

    assert Got10kTracker("kcf").name == "kcf"
    assert Got10kTracker("kcf:kernel=linear", padding=2.0).name == "kcf-kernel=linear-padding=2.0"
    assert Got10kTracker("kcf", features=edges).name == "kcf-features=edges"
    assert Got10kTracker("kcf", name="mine").name == "mine"
