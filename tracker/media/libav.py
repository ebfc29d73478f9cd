"""The one place that imports PyAV, and opens FFmpeg's inputs."""

from pathlib import Path

# OpenCV comes first: with PyAV's copy of libxcb loaded before Qt's, opening a window hangs on Linux.
from tracker.base.opencv import cv2

# isort: split
import av
import numpy as np
from av.container import InputContainer, OutputContainer
from av.stream import Disposition
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

__all__ = ["ColorRange", "Colorspace", "InputContainer", "OutputContainer", "VideoReformatter", "av"]

STREAM_TIMEOUT_SECONDS = 5.0
_TURNS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}


def open_input(where: Path | str) -> InputContainer:
    """Open a file, or a URL with time limits on connecting and on each read."""
    if isinstance(where, Path):  # with the protocol, so that a colon in the name is not taken for one
        return av.open(f"file:{where.absolute()}", metadata_errors="replace")
    # Over UDP, a busy network loses parts of pictures.
    options = {"rtsp_flags": "prefer_tcp"}
    return av.open(
        where, container_options=options, metadata_errors="replace", timeout=STREAM_TIMEOUT_SECONDS
    )


def picture_stream(container: InputContainer) -> av.VideoStream | None:
    """The first moving picture that can be decoded. FFmpeg also offers cover art, and text as a terminal."""
    for stream in container.streams.video:
        playable = stream.codec_context is not None and stream.codec_context.name != "ansi"
        if playable and not stream.disposition & Disposition.attached_pic:
            return stream
    return None


class Converter:
    """Turns decoded frames into upright 8-bit BGR pictures, all of the size of `first`."""

    def __init__(self, first: av.VideoFrame) -> None:
        self.quarter_turns = round(first.rotation / 90) % 4
        self._size = first.width, first.height
        self._reformatter = VideoReformatter()

    def __call__(self, frame: av.VideoFrame) -> np.ndarray:
        # PyAV 15 heeds the frame's own colour matrix only if another is named for the result.
        converted = self._reformatter.reformat(
            frame, *self._size, "bgr24", dst_colorspace=Colorspace.ITU601, interpolation="BICUBIC"
        )
        image = converted.to_ndarray()
        if self.quarter_turns:
            return cv2.rotate(image, _TURNS[self.quarter_turns])
        # A frame that needed no conversion is the decoder's own, which later frames may build on.
        return image.copy() if converted is frame else np.ascontiguousarray(image)
