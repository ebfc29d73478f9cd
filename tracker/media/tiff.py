"""The pages of a multi-page TIFF, read a few at a time."""

import os
import struct
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from tracker.errors import SourceError
from tracker.media.images import AS_STORED
from tracker.opencv import cv2

_BATCH_BYTES = 32 * 2**20  # OpenCV walks from the first page on every call, so one call reads many
_LARGEST_BUFFER = 2**31 - 1
# By version, classic or BigTIFF: where the first link is, the types of a link and a count, an entry's size.
_LAYOUTS = {42: (4, "I", "H", 12), 43: (8, "Q", "Q", 20)}


def count_pages(path: Path) -> tuple[int, bool]:
    """The number of pages, and whether their chain is whole. OpenCV takes a broken link for the end."""
    seen: set[int] = set()
    try:
        with path.open("rb") as file:
            order = "<" if file.read(2) == b"II" else ">"

            def number(code: str) -> int:
                return int(struct.unpack(order + code, file.read(struct.calcsize(order + code)))[0])

            first_link, link, count, entry_size = _LAYOUTS[number("H")]
            file.seek(first_link)
            offset = number(link)
            while offset and offset not in seen:
                file.seek(offset)
                file.seek(number(count) * entry_size, os.SEEK_CUR)
                page, offset = offset, number(link)
                seen.add(page)
    except (KeyError, OverflowError, ValueError, struct.error):
        return len(seen), False
    except OSError as error:
        raise SourceError(f"cannot read {path}: {error.strerror}") from error
    return len(seen), bool(seen) and not offset


def read_pages(path: Path, start: int, stop: int) -> Iterator[np.ndarray]:
    """The pages from `start` up to `stop`, at their own depth."""
    batch = 1
    while start < stop:
        pages = _decode(path, start, min(start + batch, stop))
        if not pages and batch == 1:
            raise SourceError(f"page {start} of {path} is truncated or damaged: copy it again, or end there")
        yield from pages
        start += len(pages)
        batch = max(1, _BATCH_BYTES // pages[0].nbytes) if pages else 1


def _decode(path: Path, start: int, stop: int) -> Sequence[np.ndarray]:
    try:
        data = np.memmap(path, np.uint8, "r")  # by content, since names outside ASCII fail on Windows
        if data.size <= _LARGEST_BUFFER:
            return cv2.imdecodemulti(data, AS_STORED, None, (start, stop))[1] or ()
        return cv2.imreadmulti(os.fspath(path), start, stop - start, flags=AS_STORED)[1] or ()
    except (OSError, ValueError, cv2.error):
        return ()
