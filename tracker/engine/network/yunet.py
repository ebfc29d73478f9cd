"""YuNet, Wu, Peng and Yu's face detector, for pictures of one size."""

from pathlib import Path
from typing import Any

import numpy as np

from tracker.base.opencv import cv2

_MULTIPLE = 32  # OpenCV pads a picture's sides to this.


def face_detector(file: Path, size: tuple[int, int], least_score: float, same_face: float) -> Any:
    """A `cv2.FaceDetectorYN`. The file leaves its input's shape open, which OpenCV 4 refuses."""
    width, height = (-(-side // _MULTIPLE) * _MULTIPLE for side in size)
    model = np.frombuffer(file.read_bytes().replace(_shape(0, 0, 0), _shape(1, height, width)), np.uint8)
    # OpenCV 5 warns of its own call. The two versions keep these functions in different places.
    log = getattr(cv2.utils, "logging", cv2)
    level = log.getLogLevel()
    log.setLogLevel(min(level, 2))
    try:
        return cv2.FaceDetectorYN.create("onnx", model, np.zeros(0, np.uint8), size, least_score, same_face)
    finally:
        log.setLogLevel(level)


def _shape(batch: int, height: int, width: int) -> bytes:
    """ONNX's bytes for the input's shape, in which 0 is left open."""
    channels = bytes([0x0A, 2, 0x08, 3])
    return (
        _dimension(b"batch", batch) + channels + _dimension(b"height", height) + _dimension(b"width", width)
    )


def _dimension(name: bytes, value: int) -> bytes:
    """A named dimension or, padded with a comment to the same length, for a `value`."""
    fields = bytes([0x08, value & 0x7F | 0x80, value >> 7, 0x1A, len(name) - 3]) + name[3:]
    return bytes([0x0A, len(name) + 2]) + (fields if value else bytes([0x12, len(name)]) + name)
