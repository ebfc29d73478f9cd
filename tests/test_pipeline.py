"""The frame loop, and `tracker.track` on top of it."""

import dataclasses
import subprocess
import sys
import threading

import numpy as np
import pytest

import tracker
from tests.media.footage import encode, save, scene
from tracker import Box
from tracker.base.box import iou
from tracker.base.errors import InputError, SourceError
from tracker.media.sources import open_source
from tracker.results.answers import Mark, values_of
from tracker.runs.pipeline import Pipeline

FIRST, SECOND = scene(2).boxes(0)


def pipeline(**options):
    return Pipeline(open_source(scene(2), end=10), "kcf", **options)


def test_track_gives_the_start_frame_and_then_what_a_tracker_gives():
    box = scene().boxes(5)[0]
    first, *rest = tracker.track(scene(), box, tracker="kcf", start=5, end=15, padding=2.0)
    assert (first.index, first.time, first.box, first.confidence, first.found) == (5, 5 / 30, box, 1, True)
    alone = tracker.create("kcf", padding=2.0)
    alone.init(first.frame, box)
    assert [step.index for step in rest] == list(range(6, 15))
    for step in rest:
        assert np.array_equal(step.frame, scene().frame(step.index))
        assert tracker.Result(*values_of(step)) == alone.update(step.frame)
    with pytest.raises(dataclasses.FrozenInstanceError):
        first.box = box


def test_track_follows_a_target_in_a_video_and_in_dim_sixteen_bit_images(tmp_path):
    for index, frame in enumerate(scene()):
        save(tmp_path / f"cells/t{index}.png", frame[..., 2].astype(np.uint16) * 3 + 200)
    for source in (encode(tmp_path / "a.mp4", scene()), tmp_path / "cells"):
        steps = list(tracker.track(source, scene().boxes(0)[0]))
        assert len(steps) == 30
        assert all(step.found and iou(step.box, scene().boxes(step.index)[0]) > 0.6 for step in steps)
    assert steps[0].frame.dtype == np.uint16


def test_track_reports_bad_arguments_at_the_call(tmp_path):
    with pytest.raises(SourceError, match=r"gone\.mp4"):
        tracker.track(tmp_path / "gone.mp4", FIRST)
    with pytest.raises(InputError, match="empty"):
        tracker.track(scene(), (1, 1, 0, 0))
    with pytest.raises(InputError, match="quick"):
        tracker.track(scene(), FIRST, tracker="quick")
    with pytest.raises(InputError, match="options as keywords"):
        tracker.track(scene(), FIRST, tracker=tracker.create("kcf"))


def test_leaving_the_loop_early_releases_the_source_and_lets_the_program_exit(tmp_path):
    path = encode(tmp_path / "a.mp4", scene())
    before = set(threading.enumerate())
    for _ in tracker.track(path, FIRST, tracker="kcf"):
        break
    assert set(threading.enumerate()) <= before
    script = (
        f"import tracker; steps = tracker.track({str(path)!r}, (9, 9, 40, 40), tracker='kcf'); next(steps)"
    )
    assert subprocess.run([sys.executable, "-c", script], timeout=120).returncode == 0


def test_marks_start_correct_end_and_restart_targets_under_the_users_ids():
    fixed = scene(2).boxes(4)[0]
    marks = [
        Mark(0, 9, FIRST, "red"),
        Mark(2, 4, SECOND),
        Mark(4, 9, fixed),
        Mark(5, 4, None),
        Mark(8, 4, SECOND),
    ]
    with pipeline(marks=marks) as running:
        frames = list(running)
    assert [[target.id for target in frame.targets] for frame in frames] == (
        [[9]] * 2 + [[4, 9]] * 3 + [[9]] * 3 + [[4, 9]] * 2
    )
    keyframes = [(f.index, t.id, t.box) for f in frames for t in f.targets if t.keyframe]
    assert keyframes == [(0, 9, FIRST), (2, 4, SECOND), (4, 9, fixed), (8, 4, SECOND)]
    assert frames[-1].targets[1].label == "red"


def test_edits_reach_the_outputs_and_their_marks_repeat_the_run():
    drawn, replayed = [], []
    with pipeline(output=drawn.append) as running:
        for frame in running:
            if frame.index == 1:
                assert (
                    running.targets.add(FIRST),
                    running.targets.add(SECOND),
                    running.targets.add(SECOND),
                ) == (1, 2, 3)
                running.targets.remove(3)
            elif frame.index == 4:
                running.targets.correct(2, scene(2).boxes(4)[1])
            elif frame.index == 7:
                running.targets.remove(1)
    assert [(mark.frame, mark.id) for mark in running.marks] == [(1, 1), (1, 2), (4, 2), (7, 1)]
    with pipeline(marks=running.marks, output=replayed.append) as again:
        list(again)
    assert [len(frame.targets) for frame in drawn] == [0, 2, 2, 2, 2, 2, 2, 1, 1, 1]
    assert [frame.targets for frame in drawn] == [frame.targets for frame in replayed]


def test_a_new_target_takes_no_id_that_a_later_mark_has_and_outlives_a_switch():
    with pipeline(marks=[Mark(6, 5, SECOND)]) as running:
        running.advance()
        assert running.targets.add(FIRST) == 6
        running.targets.switch("csk")
        assert [target.id for target in running.advance().targets] == [6]
        assert running.targets.inspect(6).template.shape[2] < 31
        with pytest.raises(InputError, match="no target"):
            running.targets.remove(5)


def test_a_box_outside_the_frame_is_refused_before_anything_is_written():
    output = []
    marks = [Mark(0, 1, FIRST), Mark(9, 2, Box(320, 0, 5, 5))]
    with (
        pipeline(marks=marks, output=output.append) as running,
        pytest.raises(InputError, match=r"frame 9.*320x240"),
    ):
        running.advance()
    assert output == []


def test_stopping_keeps_the_current_frame():
    output = []
    with pipeline(output=output.append) as running:
        for frame in running:
            if frame.index == 2:
                running.stop()
    assert [frame.index for frame in output] == [0, 1, 2]
