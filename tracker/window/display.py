"""Finding out whether a window can open, without opening one here: a failed try aborts the process."""

import os
import re
import subprocess
import sys

from tracker.base.errors import DependencyError, OutputError
from tracker.base.opencv import cv2

_PROBE_SECONDS = 20
_PROBE = """
import os, resource, cv2
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
cv2.namedWindow("probe", cv2.WINDOW_GUI_NORMAL)
os._exit(0)
"""
_WITHOUT_WINDOW = "or work without a window: track SOURCE --box X,Y,W,H --video FILE"


def check_display() -> None:
    """Raise an error that says what to do, unless a window can open."""
    if not re.search(r"^\s*GUI:[ \t]*(?!NONE)\w", cv2.getBuildInformation(), re.MULTILINE):
        raise DependencyError(
            "this OpenCV is a headless build, which has no windows: uninstall it and "
            f"run pip install --force-reinstall opencv-python, {_WITHOUT_WINDOW}"
        )
    if sys.platform in ("win32", "darwin"):
        return
    display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    if not display:
        raise OutputError(
            f"there is no display (DISPLAY is not set): run on a desktop or over ssh -X, {_WITHOUT_WINDOW}"
        )
    dead = f"the display {display!r} does not answer: set DISPLAY to a running X server, {_WITHOUT_WINDOW}"
    try:
        probe = subprocess.run(
            [sys.executable, "-P", "-c", _PROBE],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_PROBE_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise OutputError(dead) from None
    if probe.returncode == 0:
        return
    if b"could not connect to display" in probe.stderr or b"GTK" in probe.stderr:
        raise OutputError(dead)
    raise DependencyError(
        f"OpenCV cannot open a window on the display {display!r}: on Debian or Ubuntu run "
        f"apt-get install libsm6 libice6 libxext6, {_WITHOUT_WINDOW}"
    )
