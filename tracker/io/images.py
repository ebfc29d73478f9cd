"""Still images on disk: finding them, ordering them and decoding them."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from tracker.errors import SourceError
from tracker.opencv import cv2

TIFF_SUFFIXES = frozenset({".tif", ".tiff"})
IMAGE_SUFFIXES = TIFF_SUFFIXES | {".bmp", ".jp2", ".jpeg", ".jpg", ".pgm", ".png", ".pnm", ".ppm", ".webp"}
# Keeps grey and 16-bit data as they are and, unlike IMREAD_UNCHANGED, obeys the EXIF orientation.
AS_STORED = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR


def natural_key(path: Path) -> tuple[list[str | int], str]:
    """Sort key under which `frame2` comes before `frame10`, whatever the case."""
    parts = re.split(r"(\d+)", str(path.with_suffix("")).casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path.name


def images_among(paths: Iterable[Path]) -> list[Path]:
    """The image files among `paths`, in natural order, without hidden files such as macOS's `._0001.jpg`."""
    images = (path for path in paths if path.suffix.lower() in IMAGE_SUFFIXES and path.name[0] != ".")
    return sorted((path for path in images if not path.is_dir()), key=natural_key)


def list_images(folder: str | os.PathLike[str]) -> list[Path]:
    """The images in a folder, in natural order."""
    try:
        return images_among(Path(folder).iterdir())
    except OSError as error:
        raise SourceError(f"cannot read the folder {folder}: {error.strerror}") from error


def read_image(path: str | os.PathLike[str]) -> np.ndarray:
    """Decode an image at its own depth: (height, width) if it is grey, else (height, width, 3) in BGR order."""
    try:
        data = Path(path).read_bytes()  # not imread, which fails on non-ASCII paths on Windows
    except OSError as error:
        raise SourceError(f"cannot read the image {path}: {error.strerror}") from error
    try:
        image = cv2.imdecode(np.frombuffer(data, np.uint8), AS_STORED)
    except cv2.error:  # an empty file, or a header that claims an absurd size
        image = None
    if image is None:
        raise SourceError(f"the image {path} is damaged or in an unknown format: replace or remove it")
    return image
