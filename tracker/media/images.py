"""Still images: which files in a folder are frames, in what order, and decoding them."""

import contextlib
import logging
import os
import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from tracker.base.errors import SourceError
from tracker.base.opencv import cv2
from tracker.base.records import PixelSize
from tracker.media.planes import NO_CHOICE, PageChoice

TIFF_SUFFIXES = frozenset({".btf", ".tf8", ".tif", ".tiff"})
IMAGE_SUFFIXES = TIFF_SUFFIXES | {".bmp", ".jp2", ".jpeg", ".jpg", ".pgm", ".png", ".pnm", ".ppm", ".webp"}

logger = logging.getLogger(__name__)
# Keeps grey and 16-bit data as they are and, unlike IMREAD_UNCHANGED, obeys the EXIF orientation.
_AS_STORED = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR


def natural_key(path: Path) -> tuple[list[str | int], str]:
    """Sort key under which `frame2` comes before `frame10`, whatever the case."""
    parts = re.split(r"(\d+)", str(path.with_suffix("")).casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path.name


def images_among(paths: Iterable[Path]) -> list[Path]:
    """The frames among `paths`, in natural order.

    Left out are other kinds of file, hidden files such as macOS's `._0001.jpg` and, where most of the images
    are numbered, those that are not, such as `preview.png`.
    """
    named = (path for path in paths if path.suffix.lower() in IMAGE_SUFFIXES and path.name[0] != ".")
    images = sorted((path for path in named if not path.is_dir()), key=natural_key)
    strays = {path for path in images if not re.search(r"\d", path.stem)}
    if not 0 < len(strays) < len(images) / 2:
        return images
    logger.warning(
        "Leaving out images that are not numbered: %s", ", ".join(sorted(p.name for p in strays)[:5])
    )
    return [path for path in images if path not in strays]


def frame_numbers(images: list[Path]) -> np.ndarray:
    """Each image's place in the sequence, from 0, with gaps where the numbers in the names have them.

    Names that go up in tens count as one frame a step, as those do that have no number.
    """
    for column in zip(*(re.findall(r"\d{1,18}", image.stem) for image in images), strict=False):
        numbers = np.array([int(digits) for digits in column])
        steps = np.diff(numbers)
        if steps.size and steps.min() > 0:
            steps = np.rint(steps / np.quantile(steps, 0.5, method="lower")).clip(1)
            # A time of day, such as 120059 and then 120100, leaps at each minute with nothing missing.
            minutes = (np.diff(numbers // 100) > 0) & (numbers % 100 < 60).all()
            return np.cumsum([0, *np.where(minutes, 1, steps)])
    return np.arange(len(images))


def list_images(folder: str | os.PathLike[str]) -> list[Path]:
    """The images in a folder, in natural order."""
    try:
        return images_among(Path(folder).iterdir())
    except OSError as error:
        raise SourceError(f"cannot read the folder {folder}: {error.strerror}") from error


def read_image(path: str | os.PathLike[str], plane: PageChoice = NO_CHOICE) -> np.ndarray:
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
