"""What shows only in a process of its own: imports, signals, pipes and native code's messages."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.media.footage import decode, scene
from tests.media.mjpeg import MjpegServer
from tracker.media.images import read_image

ROOT = Path(__file__).parents[2]
BOX = ["--tracker", "kcf", "--box", "30,90,40,50"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")


def start(*arguments, python=(), **options):
    command = [sys.executable, *python, ROOT / "run_tracker.py", *arguments]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def finish(process):
    """The exit status, and the lines on standard error."""
    err = process.communicate(timeout=120)[1]
    return process.returncode, [line for line in err.splitlines() if not line.startswith("Compiling")]


def imported(*arguments):
    lines = finish(start(*arguments, python=["-X", "importtime"]))[1]
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in lines}


@pytest.mark.parametrize("command", [[], ["track"], ["webcam"], ["bench"], ["score"]])
def test_help_imports_nothing_heavy(command):
    modules = imported(*command, "--help")
    assert "click" in modules
    assert not modules & {"cv2", "joblib", "matplotlib", "numba", "numpy", "pyfftw", "scipy", "tqdm"}


def test_a_run_imports_only_what_its_outputs_need(folder):
    modules = imported("track", "clip.mp4", *BOX, "--out", "a.csv")
    assert Path("a.csv").exists()
    assert not modules & {"joblib", "matplotlib", "tifffile", "tqdm"}
    assert "numba" not in imported("track", "gone.mp4", *BOX)


def test_the_module_is_the_same_command():
    done = subprocess.run(
        [sys.executable, "-m", "tracker", "--help"], cwd=ROOT, capture_output=True, text=True
    )
    assert done.returncode == 0
    assert all(name in done.stdout for name in ("track", "webcam", "bench", "score"))


@posix
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_to_the_whole_group_leaves_valid_files_with_every_frame(folder, number):
    outputs = ["--out", "-", "--out", "a.csv", "--out", "a.xml", "--video", "a.mp4", "--plot", "a.png"]
    with MjpegServer(scene().frame) as server:
        process = start("track", server.url, *BOX, *outputs, start_new_session=True)
        assert [json.loads(process.stdout.readline())["frame"] for _ in range(5)] == list(range(5))
        os.killpg(process.pid, number)
        status, lines = finish(process)
    count = len(Path("a.csv").read_text().splitlines()) - 1
    assert status == 128 + number
    assert lines[-1].startswith(f"Interrupted by {number.name}: stopped after {count} frames, all saved in")
    assert len(decode("a.mp4")[0]) == int(ElementTree.parse("a.xml").findtext("meta/task/size")) == count >= 5
    assert read_image("a.png").std() > 10


def test_a_truncated_video_gives_one_line_and_keeps_its_frames(folder):
    os.truncate("clip.mp4", Path("clip.mp4").stat().st_size * 9 // 10)
    status, (line,) = finish(start("track", "clip.mp4", *BOX, "--out", "a.csv", "--video", "a.mp4"))
    count = len(Path("a.csv").read_text().splitlines()) - 1
    assert status == 1
    assert "truncated" in line
    assert f"after {count} frames, all saved" in line
    assert 0 < len(decode("a.mp4")[0]) == count < 30


def test_a_stream_that_refuses_gives_one_line_without_its_password(folder):
    with MjpegServer(scene().frame) as server:
        url = server.url.replace("//", "//admin:hunter2@")
    status, (line,) = finish(start("track", url, *BOX))
    assert status == 1
    assert "cannot open the stream http://***@127.0.0.1" in line


@posix
def test_a_reader_that_leaves_ends_the_run_quietly(folder):
    process = start("track", "clip.mp4", *BOX, "--out", "-")
    process.stdout.close()
    assert [line for line in process.stderr if not line.startswith("Compiling")] == []
    assert process.wait() == 141
    process.stderr.close()


@posix
def test_a_file_that_runs_out_of_room_ends_on_a_whole_row(folder, run):
    import resource

    run("track", "clip.mp4", *BOX)  # so that the limit meets the CSV, and not numba's cache
    process = start(
        *("track", "clip.mp4", *BOX, "--out", "a.csv"),
        python=["-B"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (700, 700)),
    )
    status, (line,) = finish(process)
    assert status == 1
    assert "a.csv" in line
    assert "incomplete" in line
    text = Path("a.csv").read_text()
    assert 600 < len(text) <= 700
    assert text.endswith(",1\n")
    assert {row.count(",") for row in text.splitlines()} == {10}
