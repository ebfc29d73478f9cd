"""`track`, `webcam` and the demo, used as intended."""

import csv
import json
import re
import shutil
import sys
from pathlib import Path

import av
import numpy as np
import pytest
import tifffile

from data.generate import FOLDER, SCENE
from tests.media.footage import Camera, box_text, decode, encode, scene
from tracker import Box
from tracker.base.box import iou
from tracker.cli import messages
from tracker.media.annotations import otb_targets
from tracker.media.images import read_image

FIRST, SECOND = map(box_text, scene(2).boxes(0))


def rows(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def box_of(row):
    return Box(*(float(row[key]) for key in "xywh"))


def test_two_boxes_are_followed_into_every_output(run):
    outputs = ["--out", "a.csv", "--out", "mot:a.txt", "--video", "a.mp4", "--plot", "a.png"]
    done = run("track", "clip.mp4", "--box", FIRST, "--box", SECOND, *outputs)
    assert (done.status, done.out) == (0, "")
    assert re.match(
        r"Tracked 2 targets through 30 frames at [\d,]+ frames/s \(accurate alone", done.lines[-1]
    )
    table = rows("a.csv")
    assert [(int(row["frame"]), int(row["id"])) for row in table] == [
        (f, i) for f in range(30) for i in (1, 2)
    ]
    assert all(iou(box_of(row), scene(2).boxes(int(row["frame"]))[int(row["id"]) - 1]) > 0.6 for row in table)
    assert float(table[-1]["time"]) == pytest.approx(29 / 25)
    assert len(Path("a.txt").read_text().splitlines()) == 60
    frames, fps = decode("a.mp4")
    assert (np.shape(frames), fps) == ((30, 240, 320, 3), 25)
    assert read_image("a.png").std() > 10


def test_the_video_keeps_the_sources_sound(run):
    encode("loud.mp4", scene(2), sound=("aac", np.sin(np.arange(44100) / 9), 0))
    assert run("track", "loud.mp4", "--box", FIRST, "--tracker", "kcf", "--video", "a.mp4").status == 0
    with av.open("a.mp4") as video:
        loud = [frame for frame in video.decode(audio=0) if frame.to_ndarray().std() > 0.2]
    assert sum(frame.samples / frame.rate for frame in loud) == pytest.approx(1, abs=0.07)


def test_a_stack_asks_for_its_channel_and_slice_and_is_tracked_in_those(run):
    stack = np.zeros((10, 2, 3, 240, 320), np.uint8)
    stack[:, 1, 2] = [scene(2).frame(index)[..., 1] for index in range(10)]
    tifffile.imwrite("cells.tif", stack, imagej=True, metadata={"axes": "TZCYX"})
    command = ["track", "cells.tif", "--box", FIRST, "--tracker", "kcf", "--out", "a.csv"]
    assert "--channel N" in run(*command).lines[-1]
    assert run(*command, "--channel", 2, "--slice", 1).status == 0
    assert [row["found"] for row in rows("a.csv")] == ["1"] * 10
    assert iou(box_of(rows("a.csv")[-1]), scene(2).boxes(9)[0]) > 0.7


def test_standard_output_holds_data_alone(run):
    command = ["track", "clip.mp4", "--box", FIRST, "--tracker", "kcf", "--end", 3]
    assert [row["frame"] for row in csv.DictReader(run(*command).out.splitlines())] == ["0", "1", "2"]
    assert [json.loads(line)["frame"] for line in run(*command, "--out", "-").out.splitlines()] == [0, 1, 2]


def test_an_otb_folders_ground_truth_gives_the_box_of_the_start_frame(run):
    assert run("track", FOLDER, "--start", 40, "--end", 50, "--out", "a.csv", "--out", "a.txt").status == 0
    assert [int(row["frame"]) for row in rows("a.csv")] == list(range(40, 50))
    assert box_of(rows("a.csv")[0]) == pytest.approx(SCENE.boxes(40)[0], abs=0.01)
    truth = np.loadtxt(FOLDER / "groundtruth_rect.txt", delimiter=",")
    assert np.loadtxt("a.txt", delimiter=",")[0] == pytest.approx(truth[40])


def test_an_otb_folder_with_a_first_box_alone_is_tracked_to_its_end(run):
    shutil.copytree(FOLDER, "Clip")
    Path("Clip/groundtruth_rect.txt").write_text("74,99,44,59\n")
    assert run("track", "Clip", "--tracker", "kcf", "--out", "a.csv").status == 0
    assert (len(rows("a.csv")), box_of(rows("a.csv")[0])) == (80, (73, 98, 44, 59))


def test_the_walker_in_crossing_is_followed(run, otb):
    assert (
        run("track", otb / "Crossing", "--tracker", "kcf", "--out", "a.csv", "--video", "a.mp4").status == 0
    )
    truth = otb_targets(otb / "Crossing")[0].boxes
    overlaps = [
        row["found"] == "1" and iou(box_of(row), Box(*truth[int(row["frame"])])) for row in rows("a.csv")
    ]
    assert np.mean(overlaps) > 0.5
    assert len(overlaps) == len(decode("a.mp4")[0]) == 120


def test_one_more_row_fixes_a_track_and_the_boxes_can_be_saved(run):
    fixed = box_text(scene(2).boxes(10)[1])
    Path("fix.csv").write_text(
        f"frame,id,x,y,w,h,label\n0,1,{SECOND}\n10,1,{fixed},blue\n20,1,,,,\n99,2,{FIRST}\n"
    )
    done = run("track", "clip.mp4", "--boxes", "fix.csv", "--out", "a.csv", "--out", "boxes:b.csv")
    assert done.status == 0
    assert "frame 99, past the end" in done.lines[-1]
    assert len(rows("a.csv")) == 20
    assert box_text(box_of(rows("a.csv")[10])) == fixed
    assert run("track", "clip.mp4", "--boxes", "b.csv").out == Path("a.csv").read_text()


def test_a_box_takes_an_id_that_the_file_leaves_free_and_early_rows_are_announced(run):
    Path("b.csv").write_text(f"0,3,{FIRST}\n2,1,{FIRST}\n")
    done = run(
        "track", "clip.mp4", "--boxes", "b.csv", "--box", SECOND, "--start", 2, "--end", 3, "--out", "a.csv"
    )
    assert [(row["id"], box_text(box_of(row))) for row in rows("a.csv")] == [("1", FIRST), ("2", SECOND)]
    assert "1 row" in done.lines[0]


def test_webcam_takes_the_flags_of_track_and_opens_the_window(run, monkeypatch):
    camera = Camera(monkeypatch)
    monkeypatch.setattr("tracker.window.display.check_display", lambda: None)
    monkeypatch.setattr("tracker.window.loop.run_live", lambda pipeline, hiding: list(pipeline))
    done = run("webcam", "--camera", 2, "--box", FIRST, "--tracker", "kcf", "--end", 5, "--out", "a.csv")
    assert (done.status, done.lines) == (0, ["Showed 5 frames. Wrote a.csv."])
    assert (camera.opened, camera.released, len(rows("a.csv"))) == ([2], True, 5)


def test_long_work_shows_progress_in_a_log_too(run, monkeypatch):
    monkeypatch.setattr(messages, "_SECONDS_BETWEEN_LINES", 0)
    assert "15 of 30 frames (50%)" in run("track", "clip.mp4", "--box", FIRST, "--tracker", "kcf").lines


def test_the_demo_follows_the_balloon_past_the_cloud_and_spares_a_users_video(run):
    shutil.copy("clip.mp4", "demo.mp4")
    done = run()
    assert done.status == 0
    assert float(re.search(r"IoU\) ([\d.]+)", done.out)[1]) > 0.7
    assert re.search(r"Speed: +[\d,]+ frames per second", done.out)
    assert Path("demo.mp4").read_bytes() == Path("clip.mp4").read_bytes()
    assert np.shape(decode("demo-2.mp4")[0]) == (240, 540, 960, 3)


def test_a_users_features_are_loaded_by_name_from_the_working_folder(run, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    Path("my_channels.py").write_text(
        "calls = []\ndef grey(patch):\n    calls.append(1)\n    return patch - 0.5\n"
    )
    command = ["track", "clip.mp4", "--box", FIRST, "--end", 3, "--tracker"]
    assert run(*command, "kcf:features=my_channels:grey").status == 0
    assert len(sys.modules.pop("my_channels").calls) >= 3
    assert "cannot load gone:grey" in run(*command, "kcf:features=gone:grey").lines[-1]
