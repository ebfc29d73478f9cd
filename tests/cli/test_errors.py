"""Bad input gives one line and a non-zero exit, and loses nothing."""

import os
import shutil
from pathlib import Path

import pytest

from data.generate import FOLDER
from tests.media.footage import Camera, save, scene

TRACK = ["track", "clip.mp4", "--tracker", "kcf", "--box", "30,90,40,50"]


def only_line(done):
    assert done.status in (1, 2)
    (line,) = done.lines
    assert line.startswith("Error: ")
    return line


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["track", "gone.mp4", "--box", "1,1,9,9"], "gone.mp4 does not exist"),
        (["track", "rtsp:/me:secret@camera/live"], "rtsp:/***@camera/live does not exist"),
        (["track", "clip.mp4"], "--box X,Y,W,H"),
        (["track", "--box", "1,1,9,9"], "SOURCE"),
        ([*TRACK, "--box", "1,2,3"], "four numbers"),
        ([*TRACK, "--box", "1,2,0,4"], "empty"),
        ([*TRACK, "--box", "400,2,30,40"], "outside the 320x240 frame"),
        ([*TRACK, "--boxes", "gone.csv"], "cannot read gone.csv"),
        (["track", "clip.mp4", "--tracker", "quick", "--box", "30,90,40,50"], "quick"),
        ([*TRACK, "--tracker", "fast"], "--tracker is given more than once"),
        ([*TRACK, "--start", "30"], "no frames from frame 30"),
        ([*TRACK, "--start", "5", "--end", "5"], "above 5"),
        ([*TRACK, "--fps", "0"], "fps"),
        ([*TRACK, "--end", "soon"], "--end"),
        ([*TRACK, "--out", "a.doc"], "FORMAT:FILE"),
        ([*TRACK, "--out", "no/a.csv"], "create the folder no"),
        ([*TRACK, "--out", "yolo:no/set"], "create the folder no"),
        ([*TRACK, "--out", "yolo:clip.mp4"], "clip.mp4"),
        ([*TRACK, "--out", "csv:."], "Is a directory"),
        ([*TRACK, "--out", "jsonl:./old.csv"], "two outputs"),
        ([*TRACK, "--video", "no/a.mp4"], "create the folder no"),
        ([*TRACK, "--video", "a.gif"], ".mp4"),
        ([*TRACK, "--plot", "a.doc"], ".png"),
    ],
)
def test_a_mistake_is_named_and_changes_no_file(run, folder, arguments, cause):
    Path("old.csv").write_text("earlier results")
    assert cause in only_line(run(*arguments, "--out", "old.csv", "--out", "new.xml"))
    assert sorted(path.name for path in folder.iterdir()) == ["clip.mp4", "old.csv"]
    assert Path("old.csv").read_text() == "earlier results"


@pytest.mark.parametrize(
    "arguments",
    [
        ["clip.mp4", "--video", "clip.mp4"],
        ["clip.mp4", "--video", "soft.mp4"],
        ["clip.mp4", "--out", "csv:hard.mp4"],
        ["clip.mp4", "--boxes", "b.csv", "--out", "Balloon/../b.csv"],
        ["Balloon", "--out", "Balloon/groundtruth_rect.txt"],
        ["Balloon", "--end", "2", "--plot", "Balloon/img/0050.jpg"],
        ["set/images", "--out", "yolo:set"],
    ],
)
def test_an_output_never_overwrites_an_input(run, folder, arguments):
    shutil.copytree(FOLDER, "Balloon")
    save(Path("set/images/frame_000000.jpg"), scene().frame(0))
    Path("b.csv").write_text("0,1,5,5,20,20\n")
    Path("soft.mp4").symlink_to("clip.mp4")
    Path("hard.mp4").hardlink_to("clip.mp4")
    before = {path: path.read_bytes() for path in folder.rglob("*.*")}
    assert "is an input" in only_line(run("track", "--box", "5,5,20,20", *arguments))
    assert {path: path.read_bytes() for path in folder.rglob("*.*")} == before


def test_an_unreadable_image_is_named_and_the_frames_before_it_are_kept(run):
    paths = [save(Path(f"frames/{index}.png"), scene().frame(index)) for index in range(6)]
    os.truncate(paths[4], 999)
    line = only_line(run("track", "frames", *TRACK[2:], "--out", "a.csv"))
    assert "4.png is damaged" in line
    assert "after 4 frames, all saved in a.csv" in line
    assert len(Path("a.csv").read_text().splitlines()) == 1 + 4


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize(
    "output", [("--out", "a.csv"), ("--out", "a.xml"), ("--video", "a.mp4"), ("--plot", "a.png")]
)
def test_a_full_disk_is_reported(run, output):
    Path(output[1]).symlink_to("/dev/full")
    line = only_line(run(*TRACK, *output))
    assert f"cannot write {output[1]}" in line
    assert "the disk is full" in line


def test_no_camera_is_reported(run, monkeypatch):
    Camera(monkeypatch, connected=False)
    assert "cannot open camera 0: connect one" in only_line(run("webcam"))


def test_boxes_that_all_lie_past_the_end_are_an_error(run):
    Path("b.csv").write_text("30,1,5,5,20,20\n")
    done = run("track", "clip.mp4", "--boxes", "b.csv")
    assert done.status == 1
    assert "frame 30, past the end" in done.lines[-1]
