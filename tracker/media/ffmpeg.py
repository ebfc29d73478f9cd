"""The ffmpeg program, run as a child process.

OpenCV's wheels cannot encode H.264, and a second FFmpeg loaded into this process can hang OpenCV's windows.
"""

import re
import subprocess
import sys
from typing import Any

from tracker.errors import DependencyError


def start_ffmpeg(*arguments: str, **streams: Any) -> subprocess.Popen[bytes]:
    """Start ffmpeg out of the reach of Ctrl-C, so that it ends only when its input does."""
    if sys.platform == "win32":
        streams["creationflags"] = subprocess.CREATE_NEW_PROCESS_GROUP
    try:
        from imageio_ffmpeg import get_ffmpeg_exe

        command = [get_ffmpeg_exe(), "-nostdin", "-loglevel", "error", *arguments]
        return subprocess.Popen(command, stdout=subprocess.DEVNULL, start_new_session=True, **streams)
    except (ImportError, RuntimeError, OSError) as error:
        raise DependencyError(f"ffmpeg does not start ({error}): run pip install imageio-ffmpeg") from error


def first_complaint(log: bytes) -> str:
    """The first line of ffmpeg's log, without the names of its internals."""
    lines = log.decode(errors="replace").strip().splitlines()
    return re.sub(r"^(\[.*?\] *)+", "", lines[0]) if lines else "ffmpeg stopped without a message"
