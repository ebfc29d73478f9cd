"""Frames that do not wait: cameras through OpenCV, and streams through PyAV."""

import contextlib
import logging
import math
import re
import threading
import time
from collections.abc import Callable, Generator
from typing import NamedTuple

import numpy as np

from tracker.base.errors import SourceError
from tracker.base.opencv import cv2
from tracker.base.records import Frame
from tracker.media.decoding import Decoder
from tracker.media.libav import av
from tracker.media.readers import Frames
from tracker.media.showing import Converter

RECONNECT_SECONDS = 20.0
_RETRY_SECONDS = 0.25
_LAST_CAMERA = 99  # OpenCV reads the hundreds as a back end

logger = logging.getLogger(__name__)


class Connection(NamedTuple):
    """A camera or a stream while it lasts: `images` ends when it drops out."""

    images: Generator[np.ndarray, None, None]
    fps: float | None
    close: Callable[[], None]


def is_url(source: object) -> bool:
    """Whether a source is written as scheme://..."""
    return isinstance(source, str) and re.match(r"[A-Za-z][A-Za-z0-9+.-]+://", source) is not None


def without_secrets(url: str) -> str:
    """A URL fit for a message. Cameras take passwords before the host, in the query and in the path."""
    url = re.sub(r"(?<=://).*@", "***@", url, flags=re.DOTALL)
    url = re.sub(r"=[^&;]*", "=***", url)
    return re.sub(r"(?i)^(rtmps?://[^/]*/[^/]*/).+", r"\1***", url)  # the stream key


class Camera(NamedTuple):
    """A camera's number, and the width and height to ask it for."""

    number: int
    size: tuple[int, int] | None = None


def connect_camera(camera: Camera) -> Connection:
    """Open one."""
    index, size = camera
    if not 0 <= index <= _LAST_CAMERA:
        raise SourceError(f"there is no camera {index}: their numbers run from 0 to {_LAST_CAMERA}")
    capture = cv2.VideoCapture(index)
    if not capture.isOpened():
        raise SourceError(
            f"cannot open camera {index}: connect one, allow access to it and close other programs "
            "that use it, or try another number"
        )
    if size:
        sides = cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT
        for side, length in zip(sides, size, strict=True):
            capture.set(side, length)
        if (given := tuple(round(capture.get(side)) for side in sides)) != size:
            logger.warning("Warning: camera %d has no size of %dx%d, and gives %dx%d.", index, *size, *given)

    def images() -> Generator[np.ndarray, None, None]:
        while (received := capture.read())[0]:
            yield received[1]

    fps = capture.get(cv2.CAP_PROP_FPS)  # where it is unknown, OpenCV 4 says 0 and OpenCV 5 says -1
    return Connection(images(), fps if math.isfinite(fps) and fps > 0 else None, capture.release)


def connect_stream(decoder: Decoder) -> Connection:
    """Play a URL that has no end."""
    decoder.stream.thread_count = 2  # every thread after the first holds back one frame

    def images() -> Generator[np.ndarray, None, None]:
        convert = latest = None
        with contextlib.suppress(av.FFmpegError):
            for packet in decoder.container.demux(decoder.stream):
                with contextlib.suppress(av.InvalidDataError):  # damage in transit heals at a key frame
                    for frame in packet.decode():
                        convert = convert or Converter(frame, decoder.stream)
                        yield convert(latest or frame, frame, frame)  # waiting for the next would add lag
                        latest = frame

    return Connection(images(), decoder.fps, decoder.close)


def live_frames(
    connection: Connection, name: str, reconnect: Callable[[], Connection], closing: threading.Event
) -> Frames:
    """Frames as they arrive, timed from the first one, across reconnections."""
    first, interrupted, count = math.nan, None, 0
    while True:
        with contextlib.closing(connection), contextlib.closing(connection.images):
            for image in connection.images:
                now = time.monotonic()
                if interrupted is not None:
                    logger.warning("%s is back after %.1f s", name, now - interrupted)
                first, interrupted = (first if count else now), None
                yield Frame(count, now - first, image)
                count += 1
        if interrupted is None and not closing.is_set():
            interrupted = time.monotonic()
            logger.warning("%s sends no frames; reconnecting for up to %g s", name, RECONNECT_SECONDS)
        while True:
            if closing.wait(_RETRY_SECONDS) or interrupted is None:
                return
            if time.monotonic() - interrupted > RECONNECT_SECONDS:
                raise SourceError(f"{name} stopped sending frames: check that it is on and connected")
            with contextlib.suppress(SourceError):
                connection = reconnect()
                break
