"""What a notebook uses: `draw`, `benchmark`, and the picture of a project."""

import json
import shutil
import threading

import cv2
import numpy as np
import pandas as pd
import pytest

import tracker
from data.generate import FOLDER
from tests.engine.scenes import START, WALK, WALK_FRAMES, moved
from tracker.results.drawing.overlay import LOST, colour_of

FRAME = WALK_FRAMES[0]
RESULT = tracker.Result(START, 1.0, True)


def has(picture, colour):
    return bool((picture == colour).all(axis=2).any())


@pytest.mark.parametrize("kind", ["result", "box"])
def test_every_form_of_one_result_draws_the_same_and_leaves_the_frame(kind):
    frame = FRAME.copy()
    forms = {
        "result": [RESULT, [RESULT], {1: RESULT}, next(tracker.track([frame], START))],
        "box": [START, np.array(START), [START], {1: tuple(START)}],
    }[kind]
    first, *others = (tracker.draw(frame, form) for form in forms)
    assert all(np.array_equal(first, other) for other in others)
    assert np.array_equal(frame, FRAME)
    assert has(first, colour_of(1))
    changed = np.argwhere((first != FRAME).any(axis=2))
    assert abs(changed[:, 1].min() - START.x) < 3 > abs(changed[:, 0].max() - START.y - START.h)


def test_a_bare_box_is_drawn_with_no_confidence(monkeypatch):
    tags = []
    monkeypatch.setattr("tracker.results.drawing.overlay.draw_tag", lambda _, text, *rest: tags.append(text))
    tracker.draw(FRAME, [START, START, RESULT], labels={2: "car"})
    assert tags == ["#1", "#2  car", "#3  100%"]


def test_ids_losses_and_labels_show_on_any_kind_of_frame():
    results = {3: tracker.Result(START, 0.9, True), 4: tracker.Result(moved(START, 99, 60), 0.1, False)}
    for frame in (FRAME, FRAME[..., 0].astype("u2") * 16, FRAME[..., ::-1] / 255):
        picture = tracker.draw(frame, results)
        assert (picture.shape, picture.dtype) == (FRAME.shape, np.uint8)
        assert [has(picture, colour) for colour in (colour_of(3), LOST, colour_of(4))] == [True, True, False]
        assert not np.array_equal(picture, tracker.draw(frame, results, labels={3: "car"}))
    assert np.array_equal(tracker.draw(FRAME, {}), FRAME)


@pytest.mark.parametrize("arguments", [(None, START), (FRAME, None), (FRAME, "box"), (FRAME, {"car": START})])
def test_what_cannot_be_drawn_is_refused(arguments):
    with pytest.raises(tracker.TrackerError):
        tracker.draw(*arguments)


def test_a_project_shows_its_tracks_and_does_not_solve_to_do_so():
    def green_pixels():
        picture = cv2.imdecode(np.frombuffer(project._repr_png_(), np.uint8), cv2.IMREAD_COLOR)
        return (abs(picture - np.multiply(colour_of(1), 0.72)).max(axis=2) < 9).sum()

    project = tracker.Project(WALK_FRAMES, "kcf")
    empty = green_pixels()
    project.mark(5, WALK[5])
    marked = green_pixels()
    assert repr(project).endswith("frames=20, tracker='kcf', targets=1, marks=1, solved=False>")
    project.solve()
    assert empty < marked < green_pixels() / 2


class Still:
    def init(self, frame, box):
        assert not hasattr(self, "box"), "each run needs a fresh tracker"
        self.box = box

    def update(self, frame):
        return self.box


def test_names_classes_functions_and_objects_make_one_table():
    table = pd.DataFrame(
        tracker.benchmark(FOLDER, ["fast", tracker.create("fast"), Still, Still(), lambda: Still()])
    )
    assert table["tracker"].tolist() == ["fast", "Tracker", "Still", "Still 2", "<lambda>"]
    assert table["auc"][0] == table["auc"][1] > 0.7 > table["auc"][2] == table["auc"][3] == table["auc"][4]
    assert (table["fps"] > 0).all() and (table["sequences"] == 1).all()


def test_labels_sequences_jobs_and_the_report(tmp_path):
    for name in "ab":
        shutil.copytree(FOLDER, tmp_path / "set" / name)
    trackers = {"mine: still": Still, "theirs": "kcf"}
    table = tracker.benchmark(tmp_path / "set", trackers, per_sequence=True, jobs=2, out=tmp_path / "out")
    assert list(zip(table["tracker"], table["sequence"], strict=True)) == [
        (t, s) for t in trackers for s in "ab"
    ]
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert summary["trackers"]["theirs"]["auc"] == table["auc"][-1]
    assert (tmp_path / "out/results/theirs/a.txt").exists()


def test_a_sequence_that_fails_is_logged_and_counted(tmp_path, caplog):
    shutil.copytree(FOLDER, tmp_path / "whole")
    shutil.copytree(FOLDER, tmp_path / "cut", ignore=lambda *_: ["0080.jpg"])
    assert tracker.benchmark(tmp_path, Still)["sequences"].tolist() == [1]
    assert "Failed: cut" in caplog.text


class Failing(Still):
    def update(self, frame):
        raise KeyError("oops")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"trackers": []}, "no trackers"),
        ({"trackers": 3}, "needs the methods"),
        ({"trackers": threading.Lock()}, "give a function"),
        ({"trackers": "nothing"}, "unknown tracker"),
        ({"trackers": Failing}, "Failing finished no sequence.*oops"),
        ({"protocol": "best"}, "no protocol"),
        ({"jobs": 0}, "jobs"),
        ({"sequences": "Nowhere"}, "no sequence called"),
    ],
)
def test_a_bad_benchmark_names_its_cause(options, cause):
    with pytest.raises(tracker.TrackerError, match=cause):
        tracker.benchmark(FOLDER, **options)
