"""A machine that cannot show a window gets one line that says what to do, where OpenCV would abort."""

import os
import socket
import subprocess
import sys

import cv2
import numpy as np
import pytest

from tracker.base.errors import TrackerError
from tracker.window import display

HAS_GUI = bool(cv2.currentUIFramework())
x11 = pytest.mark.skipif(
    sys.platform != "linux" or not HAS_GUI, reason="needs Linux and a GUI wheel of OpenCV"
)


@pytest.fixture
def server():
    """A port of our own, and the DISPLAY that leads to it, as an ssh tunnel's does."""
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        yield port, f"127.0.0.1:{port.getsockname()[1] - 6000}"


def error_line(folder, **variables):
    cv2.imwrite(str(folder / "1.png"), np.zeros((40, 40), np.uint8))
    earlier = folder / "tracks.csv"
    earlier.write_text("an earlier run")
    environment = {name: value for name, value in os.environ.items() if "DISPLAY" not in name} | variables
    command = [sys.executable, "-m", "tracker", "track", folder, "--show", "--out", earlier]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    [line] = done.stderr.splitlines()
    assert (done.returncode, earlier.read_text()) == (1, "an earlier run")
    assert "--video" in line
    return line


@x11
def test_no_display(tmp_path):
    assert "DISPLAY is not set" in error_line(tmp_path)


@x11
def test_a_dead_display(tmp_path, server):
    assert f"{server[1]!r} does not answer" in error_line(tmp_path, DISPLAY=server[1])


@x11
def test_a_display_that_hangs(server, monkeypatch):
    server[0].listen()
    monkeypatch.setenv("DISPLAY", server[1])
    monkeypatch.setattr(display, "_PROBE_SECONDS", 2)
    with pytest.raises(TrackerError, match="does not answer"):
        display.check_display()


@x11
def test_a_gui_that_does_not_load_names_its_libraries(server, monkeypatch):
    monkeypatch.setenv("DISPLAY", server[1])
    monkeypatch.setenv("QT_QPA_PLATFORM", "absent")
    with pytest.raises(TrackerError, match="apt-get install libsm6"):
        display.check_display()


@pytest.mark.peers  # whose OpenCV is a headless one
@pytest.mark.skipif(HAS_GUI, reason="needs a headless wheel of OpenCV")
def test_a_headless_wheel(tmp_path):
    line = error_line(tmp_path)
    assert "headless" in line
    assert "pip install" in line
