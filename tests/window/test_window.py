"""The real window on a virtual screen, worked with a real pointer and keyboard."""

import csv
import math
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
import pytest

from tests.media.footage import encode
from tracker.media.demo.scene import Scene
from tracker.results.drawing.overlay import colour_of
from tracker.results.formats.marks import read_marks
from tracker.window.style import ACCENT

xlib = pytest.importorskip("Xlib.display", reason="needs python-xlib")
X = pytest.importorskip("Xlib.X")
events = pytest.importorskip("Xlib.protocol.event")

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not (shutil.which("Xvfb") and shutil.which("xdotool")),
        reason="needs Xvfb and xdotool: apt-get install xvfb xdotool",
    ),
    pytest.mark.skipif(not cv2.currentUIFramework(), reason="needs a GUI wheel of OpenCV"),
]

LAUNCHER = Path(__file__).parents[2] / "run_tracker.py"
PATIENCE = 240  # seconds, for a busy machine that has yet to compile the tracker
SCENE = Scene((640, 360), targets=2, occluder=False)
LAP = 40


def sway(index):
    """The picture circles: a box drawn at any moment is on its balloon, and one that stays put is wrong."""
    turn = 2 * math.pi * index / LAP
    return np.round([8 * math.cos(turn), 8 * math.sin(turn)]).astype(int)


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clip")
    for index in range(LAP):
        cv2.imwrite(str(folder / f"{index}.png"), np.roll(SCENE.frame(0), sway(index), axis=(1, 0)))
    for index in range(LAP, 30 * PATIENCE):
        (folder / f"{index}.png").hardlink_to(folder / f"{index % LAP}.png")
    return folder


@pytest.fixture(scope="module")
def display():
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield f":{int(server.stdout.readline())}"
        finally:
            server.terminate()


class Desktop:
    """The command running on the virtual screen. Each step waits for its effect, never for a set time."""

    def __init__(self, display, folder, arguments):
        self.folder = folder
        self.environment = os.environ | {"DISPLAY": display}
        command = [sys.executable, LAUNCHER, "track", *arguments, "--show", "--out", "tracks.csv"]
        self.process = subprocess.Popen(
            command, cwd=folder, env=self.environment, stderr=subprocess.PIPE, text=True
        )

    def find_window(self):
        self.window = self.until(lambda: self.xdotool("search", "--onlyvisible", "--name", "^kcf-tracker$"))
        self.until(lambda: self.width() == 640)
        self.until(self.shows_the_clip)
        self.point(5, 5)  # with no window manager, keys go to the window under the pointer

    def shows_the_clip(self):
        """With no window manager, OpenCV's Qt now and then misses that its window is up. A remap tells it."""
        with closing(xlib.Display(self.environment["DISPLAY"])) as server:
            window = server.create_resource_object("window", int(self.window))
            for _ in range(20):
                pixels = server.screen().root.get_image(0, 0, 640, 200, X.ZPixmap, 0xFFFFFFFF).data
                picture = np.frombuffer(pixels, np.uint8).reshape(200, 640, 4)[..., :3]
                if np.median(cv2.absdiff(picture, SCENE.frame(0)[:200])) < 15:
                    return True
                time.sleep(0.1)
            for change in (window.unmap, window.map):
                change()
                server.sync()
                time.sleep(0.1)
        return False

    def xdotool(self, *arguments):
        command = ["xdotool", *map(str, arguments)]
        return subprocess.run(
            command, env=self.environment, capture_output=True, text=True, timeout=60
        ).stdout.strip()

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not (outcome := condition()):
            assert self.process.poll() is None, self.process.stderr.read()
            assert time.monotonic() < deadline
            time.sleep(0.05)
        return outcome

    def width(self):
        lines = self.xdotool("getwindowgeometry", "--shell", self.window).split()
        return int(dict(line.split("=") for line in lines).get("WIDTH", 0))

    def point(self, x, y, *then):
        self.xdotool("mousemove", "--window", self.window, round(x), round(y), *then)

    def drag(self, box):
        self.point(box.x, box.y, "mousedown", 1)
        self.point(*box.center)
        self.point(*box.xyxy[2:], "mouseup", 1)

    def track(self, id):
        """A target's rows so far, by frame."""
        path = self.folder / "tracks.csv"
        text = path.read_text() if path.exists() else ""
        rows = csv.DictReader(text[: text.rfind("\n") + 1].splitlines())
        return {int(row["frame"]): row for row in rows if row["id"] == str(id)}

    def shows_yellow_badge(self):
        """Whether the status line says that the clip is paused or has ended."""
        with closing(xlib.Display(self.environment["DISPLAY"])) as server:
            pixels = server.screen().root.get_image(540, 360, 100, 30, X.ZPixmap, 0xFFFFFFFF).data
        return (np.frombuffer(pixels, np.uint8).reshape(-1, 4)[:, :3] == ACCENT).all(axis=1).any()

    def stands_still(self):
        before = self.track(1)
        time.sleep(0.5)
        return self.track(1) == before

    def finish(self):
        messages = self.process.communicate(timeout=PATIENCE)[1]
        assert "Traceback" not in messages
        return self.process.returncode, messages


@pytest.fixture
def launch(display, clip, tmp_path):
    desktops = []

    def launch(*arguments, source=clip):
        desktops.append(Desktop(display, tmp_path, [source, *arguments]))
        return desktops[-1]

    yield launch
    for desktop in desktops:
        with desktop.process:
            desktop.process.kill()


def read_video(path):
    capture = cv2.VideoCapture(str(path))
    while (frame := capture.read()[1]) is not None:
        yield frame


def shows_tag(frame, row, id):
    """Whether a target's colour is above the top-left corner of its box."""
    x, y = round(float(row["x"])), round(float(row["y"]))
    return (np.abs(frame[y - 14 : y, x : x + 40] - np.array(colour_of(id))).max(axis=2) < 40).mean() > 0.3


def test_two_boxes_are_dragged_while_recording_and_one_is_removed(launch, tmp_path):
    desktop = launch("--out", "boxes:drawn.csv")
    desktop.find_window()
    # One key at a time: of two that come within one wait, OpenCV keeps only the second.
    desktop.xdotool("key", "r")
    desktop.until(lambda: any(tmp_path.glob(".recording-*.lock")))
    desktop.xdotool("key", "space")
    desktop.until(lambda: any(tmp_path.glob("recording-*.mp4")))
    desktop.point(320, 20, "click", 1)
    for id, box in enumerate(SCENE.boxes(0), 1):
        desktop.drag(box)
        desktop.until(lambda id=id: len(desktop.track(id)) > LAP // 2)
    desktop.point(*SCENE.boxes(0)[0].center, "click", 3)
    desktop.until(lambda: max(desktop.track(2)) > max(desktop.track(1)) + 10)
    desktop.xdotool("key", "q")
    status, messages = desktop.finish()
    assert status == 0, messages

    tracks = {id: desktop.track(id) for id in (1, 2)}
    marks = read_marks(tmp_path / "drawn.csv")
    drawn = [tuple(map(round, box.xyxy)) for box in SCENE.boxes(0)]
    assert [(mark.frame, mark.id, mark.box and mark.box.xyxy) for mark in marks] == [
        (min(tracks[1]), 1, drawn[0]),
        (min(tracks[2]), 2, drawn[1]),
        (max(tracks[1]) + 1, 1, None),
    ]
    for track in tracks.values():
        assert list(track) == list(range(min(track), max(track) + 1))
        steadied = [(float(row["cx"]), float(row["cy"])) - sway(index) for index, row in track.items()]
        assert np.abs(steadied - steadied[0]).max() < 4

    [video] = tmp_path.glob("recording-*.mp4")
    assert video.name in messages
    last = max(tracks[2])
    first = last + 1 - sum(1 for _ in read_video(video))
    assert 0 <= first <= min(tracks[1])
    for index, frame in enumerate(read_video(video), first):
        assert frame.shape == (360, 640, 3)
        for id, track in tracks.items():
            nearest = track[min(max(index, min(track)), max(track))]
            assert shows_tag(frame, nearest, id) == (index in track), (id, index)


def test_the_inside_view_opens_and_closing_the_window_quits(launch, display):
    desktop = launch("--tracker", "kcf", "--box", "60,120,60,80")
    desktop.find_window()
    server = xlib.Display(display)
    window = server.create_resource_object("window", int(desktop.window))
    desktop.xdotool("key", "i")
    desktop.until(lambda: desktop.width() > 700)
    desktop.xdotool("key", "i")
    desktop.until(lambda: desktop.width() == 640)

    # What a window manager sends for the close button.
    close = [server.intern_atom("WM_DELETE_WINDOW"), 0, 0, 0, 0]
    window.send_event(
        events.ClientMessage(window=window, client_type=server.intern_atom("WM_PROTOCOLS"), data=(32, close))
    )
    server.sync()
    server.close()
    status, messages = desktop.finish()
    assert status == 0, messages
    assert 0 < len(desktop.track(1)) < 30 * PATIENCE


def test_a_signal_while_paused_leaves_whole_files(launch):
    desktop = launch("--tracker", "kcf", "--box", "60,120,60,80")
    desktop.find_window()
    desktop.xdotool("key", "space")
    desktop.until(desktop.shows_yellow_badge)
    desktop.process.send_signal(signal.SIGTERM)
    status, messages = desktop.finish()
    assert status == 128 + signal.SIGTERM
    assert f"after {len(desktop.track(1))} frame" in messages


def test_a_video_waits_for_a_box_ignores_stray_keys_stays_at_its_end_and_keeps_the_box(launch, tmp_path):
    """A video is read through PyAV, which hangs the window if it is loaded before OpenCV."""
    desktop = launch("--tracker", "kcf", source=encode(tmp_path / "a.mp4", [SCENE.frame(0)] * 20))
    desktop.find_window()
    desktop.until(desktop.shows_yellow_badge)
    desktop.drag(SCENE.boxes(0)[0])
    # By their low bytes, these keys were S, Q, R, P and T.
    desktop.xdotool("key", "Right")
    desktop.until(lambda: desktop.track(1))
    for key in ("Left", "Up", "Home", "Down", "Shift_L"):
        desktop.xdotool("key", key)
        time.sleep(0.1)  # OpenCV keeps one key at a time
    assert desktop.stands_still()
    assert list(desktop.track(1)) == [0]  # the right arrow stepped, and so wrote out one frame
    assert {path.name for path in tmp_path.glob("[!.]*")} == {"a.mp4", "tracks.csv"}

    desktop.xdotool("key", "space")
    desktop.until(lambda: 18 in desktop.track(1) and desktop.shows_yellow_badge())
    desktop.xdotool("key", "q")
    status, messages = desktop.finish()
    assert status == 0, messages
    assert list(desktop.track(1)) == list(range(20))
    [saved] = tmp_path.glob("boxes-*.csv")
    assert saved.name in messages
    assert [(mark.frame, mark.id) for mark in read_marks(saved)] == [(0, 1)]
