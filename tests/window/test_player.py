"""What the mouse and the keys do, with no window."""

import cv2
import pytest

from tracker.base.box import iou
from tracker.media.readers import Reader
from tracker.results.answers import Mark
from tracker.results.formats.marks import read_marks


def test_each_drag_adds_a_target_that_is_followed(user, scene):
    user.wait(3)
    user.drag(*scene.boxes(3)[0].xyxy)
    user.wait(2)
    user.drag(*scene.boxes(5)[1].xyxy)
    user.wait(10)
    assert [iou(user.boxes[id], scene.boxes(15)[id - 1]) > 0.7 for id in user.boxes] == [True, True]


@pytest.mark.parametrize(
    ("scale", "ends", "box"),
    [
        (1, (100, 90, 40, 30), (40, 30, 60, 60)),
        (1, (440, 200, 900, -50), (440, 0, 40, 200)),
        (0.5, (20, 15, 50, 45), (40, 30, 60, 60)),
    ],
    ids=["backwards", "past the edge", "on a reduced picture"],
)
def test_a_drag_is_a_box_in_the_frame(sit_down, scale, ends, box):
    user = sit_down(scale=scale)
    user.drag(*ends)
    assert user.boxes == {1: box}


@pytest.mark.parametrize(
    "ends",
    [(50, 50, 50, 50), (50, 50, 52, 51), (50, 50, 200, 50), (50, 280, 200, 320)],
    ids=["click", "shaky click", "line", "on the key list"],
)
def test_a_click_without_a_drag_does_nothing(user, ends):
    user.drag(*ends)
    user.mouse("release", 300, 200)
    assert (user.boxes, user.player.pipeline.marks, user.player.dragged) == ({}, [], None)


def test_a_right_click_removes_the_smallest_target_under_it(user):
    user.drag(100, 100, 140, 140)
    user.drag(50, 50, 250, 250)
    user.mouse("right-click", 400, 20)
    assert list(user.boxes) == [1, 2]
    user.mouse("right-click", 120, 120)
    assert list(user.boxes) == [2]
    user.drag(300, 100, 340, 140)
    assert list(user.boxes) == [2, 3]


def test_a_file_opens_paused_unless_it_has_a_box(sit_down, scene):
    waiting = sit_down(playing=False)
    boxed = sit_down(playing=False, marks=[Mark(0, 1, scene.boxes(0)[0])])
    for user in (waiting, boxed):
        user.wait(3)
    assert (waiting.player.frame.index, boxed.player.frame.index) == (0, 3)
    assert "Space plays" in waiting.player.notice


def test_a_file_plays_at_its_own_rate_and_its_last_frame_stays_to_be_marked(sit_down, scene):
    written = []
    user = sit_down(marks=[Mark(0, 1, scene.boxes(0)[0])], output=written.append)
    user.now += 0.9 / 30
    user.player.tick()
    assert user.player.frame.index == 0
    user.wait(59)
    assert (user.player.frame.index, user.player.ended) == (59, False)
    user.wait(5)
    user.press("n", "space")
    user.wait(5)
    assert (user.player.frame.index, user.player.ended, user.player.finished) == (59, True, False)
    user.drag(10, 10, 50, 50)
    user.player.pipeline.close()
    assert [len(frame.targets) for frame in written] == [1] * 59 + [2]


def test_a_hold_up_is_not_made_up_for_by_rushing(user):
    user.now += 10
    for _ in range(20):
        user.player.tick()
    assert user.player.frame.index <= 2


def test_a_live_source_is_shown_as_it_comes_and_never_waited_for(user, monkeypatch):
    user.player.pipeline.source.live = True
    user.wait(1)
    user.player.tick()
    user.player.tick()
    assert user.player.frame.index == 3
    monkeypatch.setattr(Reader, "ready", False)
    user.wait(5)
    assert user.player.frame.index == 3


def test_pause_and_step(user):
    user.press("space")
    user.wait(5)
    assert user.player.frame.index == 0
    user.press("n")
    user.wait(5)
    assert user.player.frame.index == 1
    user.press("space")
    user.wait(5)
    user.press("right")
    user.wait(5)
    assert (user.player.frame.index, user.player.paused) == (7, True)


def test_redrawing_moves_the_selected_target_and_keeps_its_id(user):
    user.drag(10, 10, 50, 50)
    user.drag(200, 10, 250, 50)
    user.press("t", "b")
    assert "#1" in user.player.notice
    user.drag(100, 100, 160, 180)
    assert user.boxes == {1: (100, 100, 60, 80), 2: (200, 10, 50, 40)}
    user.drag(300, 100, 360, 180)
    assert list(user.boxes) == [1, 2, 3]


def test_escape_cancels_what_is_under_way_before_it_quits(user):
    user.drag(10, 10, 50, 50)
    user.press("b")
    user.mouse("press", 100, 100)
    user.press("esc")
    user.mouse("release", 200, 200)
    assert (user.boxes, user.player.redrawing, user.player.finished) == ({1: (10, 10, 40, 40)}, False, False)
    user.press("esc")
    assert user.player.finished


def test_presets_go_round_with_the_same_targets_and_the_users_options(sit_down, scene):
    user = sit_down(spec="kcf:kernel=linear")
    user.drag(*scene.boxes(0)[0].xyxy)
    seen = []
    for _ in range(5):
        user.press("p")
        user.wait(2)
        seen.append(user.player.pipeline.spec)
    assert seen == ["fast", "accurate", "csk", "dcf", "kcf:kernel=linear"]
    assert iou(user.boxes[1], scene.boxes(10)[0]) > 0.7


def test_every_key_is_harmless_without_a_target(user, tmp_path):
    user.press("t", "b", "p", "i", "s", "z", "é")
    user.wait(2)
    assert (user.player.frame.index, user.player.redrawing, list(tmp_path.iterdir())) == (2, False, [])


def test_a_refused_box_is_explained_in_the_window(user, monkeypatch):
    monkeypatch.setattr("tracker.engine.multi.group.MAX_TARGETS", 1)
    user.drag(10, 10, 50, 50)
    user.drag(100, 100, 150, 150)
    assert list(user.boxes) == [1]
    assert "limit" in user.player.notice
    user.now += 10
    assert user.player.notice == ""


def count_frames(path):
    capture = cv2.VideoCapture(str(path))
    return sum(1 for _ in iter(capture.grab, False))


def test_each_recording_has_its_own_file_and_every_frame_once(user, tmp_path, monkeypatch):
    monkeypatch.setattr("time.strftime", lambda format: "-now")
    user.press("r")
    user.wait(9)
    user.press("r")
    user.wait(45)
    user.press("r")
    user.wait(20)
    user.player.close()
    assert {path.name: count_frames(path) for path in tmp_path.glob("[!.]*")} == {
        "recording-now.mp4": 10,
        "recording-now-2.mp4": 6,
    }


def test_saved_boxes_repeat_the_run(sit_down, scene, tmp_path):
    user = sit_down()
    user.drag(*scene.boxes(0)[0].xyxy)
    user.press("s")
    user.wait(3)
    user.drag(*scene.boxes(3)[1].xyxy)
    user.wait(3)
    user.press("b")
    user.drag(*scene.boxes(6)[1].xyxy)
    user.mouse("right-click", *scene.boxes(6)[0].center)
    user.wait(3)
    user.press("s")

    [path] = tmp_path.glob("[!.]*")
    again = sit_down(marks=read_marks(path))
    again.wait(9)
    assert list(again.boxes) == [2]
    assert again.boxes == user.boxes


@pytest.mark.parametrize("key", ["r", "s"])
def test_a_folder_that_takes_no_files_is_a_warning(user, key, tmp_path, caplog):
    user.drag(10, 10, 50, 50)
    tmp_path.rmdir()
    user.press(key)
    user.wait(2)
    assert "cannot write" in caplog.text
    assert (user.player.frame.index, user.player.recording) == (2, False)


def test_quitting_saves_the_boxes_that_are_not_saved_yet(sit_down, scene, tmp_path):
    user = sit_down(marks=[Mark(2, 1, scene.boxes(2)[0])])
    user.wait(3)
    user.player.close()
    assert not list(tmp_path.iterdir())
    user.drag(10, 10, 50, 50)
    user.player.close()
    [path] = tmp_path.glob("[!.]*")
    assert [(mark.frame, mark.id) for mark in read_marks(path)] == [(2, 1), (3, 2)]


def test_boxes_that_cannot_be_saved_on_quitting_are_in_the_warning(user, tmp_path, caplog):
    user.drag(10, 10, 50, 60)
    tmp_path.rmdir()
    user.player.close()
    assert "0,1,10.0,10.0,40.0,50.0" in caplog.text


def test_a_boxes_file_that_the_user_has_edited_is_kept_by_the_next_save(user, tmp_path):
    user.drag(10, 10, 50, 50)
    user.press("s")
    [path] = tmp_path.glob("[!.]*")
    path.write_text("mine")
    user.press("s")
    assert path.with_suffix(".kept-1.csv").read_text() == "mine"
    assert len(read_marks(path)) == 1
