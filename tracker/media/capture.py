"""Frames from OpenCV's VideoCapture: video files, streams and cameras."""

import itertools
import logging
import math
import os
import re
import subprocess
import threading
import time
from collections.abc import Callable
from pathlib import Path

from tracker.errors import SourceError
from tracker.media.ffmpeg import first_complaint, start_ffmpeg
from tracker.media.readers import Frames
from tracker.opencv import cv2
from tracker.records import Frame

STREAM_TIMEOUT_SECONDS = 5.0
RECONNECT_SECONDS = 20.0
_RETRY_SECONDS = 0.25
_MOST_THREADS = 16  # FFmpeg advises no more

logger = logging.getLogger(__name__)


def is_url(source: object) -> bool:
    """Whether a source is written as scheme://..."""
    return isinstance(source, str) and re.match(r"[A-Za-z][A-Za-z0-9+.-]+://", source) is not None


def without_secrets(url: str) -> str:
    """A URL fit for a message. Cameras take passwords before the host, in the query and in the path."""
    url = re.sub(r"(?<=://).*@", "***@", url, flags=re.DOTALL)
    url = re.sub(r"=[^&;]*", "=***", url)
    return re.sub(r"(?i)^(rtmps?://[^/]*/[^/]*/).+", r"\1***", url)  # the stream key


def declared(capture: cv2.VideoCapture, property_id: int) -> float | None:
    """A property such as the rate, or None if it is unknown: OpenCV 4 then says 0, and OpenCV 5 says -1."""
    value = capture.get(property_id)
    return value if math.isfinite(value) and value > 0 else None


def open_video(path: Path) -> cv2.VideoCapture:
    """Open a video file, turned upright."""
    # One thread more than OpenCV's default keeps the cores busy while a frame is converted and tracked.
    threads = [cv2.CAP_PROP_N_THREADS, min(cv2.getNumberOfCPUs() + 1, _MOST_THREADS)]
    try:
        with path.open("rb") as file:
            capture = _open_with_ffmpeg(_spell_for_opencv(path, file.fileno()), threads)
    except OSError as error:
        raise SourceError(f"cannot read {path}: {error.strerror}") from error
    # FFmpeg would play a text file as the picture of a terminal.
    if not capture.isOpened() or capture.get(cv2.CAP_PROP_FOURCC) == cv2.VideoWriter.fourcc(*"ansi"):
        raise SourceError(f"{path} is not a video, or is damaged or cut short: check that it plays")
    return capture


def _spell_for_opencv(path: Path, descriptor: int) -> str:
    """An absolute path, so that a colon names no protocol. OpenCV crashes on a name that is not UTF-8."""
    name = os.fspath(path.absolute())
    return f"/dev/fd/{descriptor}" if re.search("[\ud800-\udfff]", name) else name


def open_stream(url: str) -> cv2.VideoCapture:
    """Connect to a URL, with time limits on connecting and on each read."""
    milliseconds = round(STREAM_TIMEOUT_SECONDS * 1000)
    timeouts = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, milliseconds, cv2.CAP_PROP_READ_TIMEOUT_MSEC, milliseconds]
    # Every decoding thread after the first holds back one frame.
    capture = _open_with_ffmpeg(url.encode(errors="replace").decode(), [*timeouts, cv2.CAP_PROP_N_THREADS, 2])
    if not capture.isOpened():
        raise SourceError(
            f"cannot open the stream {without_secrets(url)}: check the address, the password and the network"
        )
    return capture


def open_camera(index: int) -> cv2.VideoCapture:
    """Open a camera by its number."""
    capture = cv2.VideoCapture(index)
    if not capture.isOpened():
        raise SourceError(
            f"cannot open camera {index}: connect one, allow access to it and close other programs "
            "that use it, or try another number"
        )
    return capture


def _open_with_ffmpeg(name: str, parameters: list[int]) -> cv2.VideoCapture:
    capture = cv2.VideoCapture(name, cv2.CAP_FFMPEG, parameters)
    capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
    return capture


def recorded_frames(
    capture: cv2.VideoCapture, name: str, path: Path | None, start: int, end: int | None, fps: float
) -> Frames:
    """Every frame from `start` to `end`, at the file's own times. `fps` fills in where it has none."""
    seconds = -1 / fps
    try:
        for index in itertools.islice(itertools.count(), end):
            if not capture.grab():  # frames before the start are decoded too, because seeking is inexact
                _check_complete(capture, name, path, index, seconds)
                return
            stamp = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            seconds = stamp if stamp > seconds else seconds + 1 / fps
            if index >= start:
                decoded, image = capture.retrieve()
                if not decoded:
                    raise SourceError(f"frame {index} of {name} cannot be decoded: check that it plays")
                yield Frame(index, seconds, image)
    finally:
        capture.release()


def _check_complete(
    capture: cv2.VideoCapture, name: str, path: Path | None, count: int, seconds: float
) -> None:
    """Raise if a video that ended after `count` frames broke off.

    OpenCV reports the end and a fault alike. Falling short of the header's count is no proof either: sound
    files do so if they were trimmed, vary their rate or have longer audio. So ffmpeg is asked about the tail.
    """
    expected = round(declared(capture, cv2.CAP_PROP_FRAME_COUNT) or 0)
    if count >= expected:
        return
    missing = expected - 1 - seconds * (declared(capture, cv2.CAP_PROP_FPS) or 0)
    if path is None or not path.is_file():  # a URL or a pipe cannot be read again
        cause = "the transfer stopped" if missing > max(2, 0.02 * expected) else None
    elif path.suffix.lower() == ".avi" and missing > 2:  # its count is exact, and its reader skips damage
        cause = "frames are missing"
    else:
        cause = _fault_after(path, max(seconds, 0))
    if cause is not None:
        raise SourceError(
            f"{name} is truncated or damaged: it breaks off after {count} of about {expected} frames "
            f"({cause}). Copy it again, or end at frame {count}"
        )


def _fault_after(path: Path, seconds: float) -> str | None:
    tail = ["-ss", f"{seconds:.3f}", "-i", f"file:{path}", "-map", "0:v:0", "-f", "null", "-"]
    process = start_ffmpeg("-xerror", *tail, stderr=subprocess.PIPE)
    log = process.communicate()[1]
    # The Matroska reader only logs its faults. Decoders log harmless ones after a seek.
    return first_complaint(log) if process.returncode or b"matroska" in log else None


def live_frames(
    capture: cv2.VideoCapture, name: str, reopen: Callable[[], cv2.VideoCapture], closing: threading.Event
) -> Frames:
    """Frames as they arrive, timed from the first one, across reconnections."""
    first, interrupted, count = math.nan, None, 0
    try:
        while not closing.is_set():
            received, image = capture.read()
            now = time.monotonic()
            if received:
                if interrupted is not None:
                    logger.warning("%s is back after %.1f s", name, now - interrupted)
                first, interrupted = (first if count else now), None
                yield Frame(count, now - first, image)
                count += 1
                continue
            if interrupted is None:
                interrupted = now
                logger.warning("%s sends no frames; reconnecting for up to %g s", name, RECONNECT_SECONDS)
            elif now - interrupted > RECONNECT_SECONDS:
                raise SourceError(f"{name} stopped sending frames: check that it is on and connected")
            capture.release()  # after a stall it stays open, yet never recovers
            if not closing.wait(_RETRY_SECONDS):
                try:
                    capture = reopen()
                except SourceError:
                    continue
    finally:
        capture.release()
