"""Decoding still images."""

import contextlib
import os
from pathlib import Path

import numpy as np

from tracker.base.errors import SourceError
from tracker.base.opencv import cv2
from tracker.base.records import PixelSize
from tracker.media.imagefiles import TIFF_SUFFIXES
from tracker.media.planes import NO_CHOICE, Plane

# Keeps grey and 16-bit data as they are and, unlike IMREAD_UNCHANGED, obeys the EXIF orientation.
_AS_STORED = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR


def read_image(path: str | os.PathLike[str], plane: Plane = NO_CHOICE) -> np.ndarray:
    """Decode an image at its own depth: (height, width) if it is grey, else (height, width, 3) BGR."""
    if Path(path).suffix.lower() in TIFF_SUFFIXES:
        from tracker.media.tiff import Stack

        with contextlib.closing(Stack(Path(path), plane, single=True)) as stack:
            return stack.load(0)
    plane.check_unused(os.fspath(path))
    try:
        data = Path(path).read_bytes()  # not imread, which fails on non-ASCII paths on Windows
    except OSError as error:
        raise SourceError(f"cannot read the image {path}: {error.strerror}") from error
    try:
        image = None if _is_cut_short(data) else cv2.imdecode(np.frombuffer(data, np.uint8), _AS_STORED)
    except cv2.error:  # an empty file, or a header that claims an absurd size
        image = None
    if image is None:
        raise SourceError(f"the image {path} is damaged or in an unknown format: replace or remove it")
    return image


def read_scales(path: Path) -> tuple[float | None, PixelSize | None]:
    """The seconds between frames and the size of a pixel, where an image of a sequence records them."""
    if path.suffix.lower() not in TIFF_SUFFIXES:
        return None, None
    from tracker.media.tiff import recorded_scales

    scales = recorded_scales(path)
    return scales.step, scales.pixel


def _is_cut_short(data: bytes) -> bool:
    """Whether a JPEG or PNG lacks its end marker. Their decoders may fill in the rest, or print."""
    if data.startswith(b"\xff\xd8"):
        return data.find(b"\xff\xd9", max(data.find(b"\xff\xda"), 0)) < 0
    return data.startswith(b"\x89PNG") and data.rfind(b"IEND") < 0
