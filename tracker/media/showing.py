"""From decoded frames to the pictures that a player shows."""

import struct
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self, TypeVar

import numpy as np

from tracker.media.libav import Filters, av, cropped_margins
from tracker.media.rgb import ColourTags, to_rgb

_Item = TypeVar("_Item")


class Presentation(NamedTuple):
    """How a stored picture is cropped, then transposed, and then flipped, to be shown.

    Attributes:
        stored: The width and height before any of that.
        crop: The left, top, width and height of the part that is shown.
        rotation: Degrees anticlockwise, by the display matrix, with any mirroring left out of account.
    """

    stored: tuple[int, int]
    crop: tuple[int, int, int, int]
    transposed: bool
    flips: tuple[bool, bool]  # left for right, and top for bottom
    rotation: int

    @classmethod
    def of(cls, frame: av.VideoFrame, stream: av.VideoStream) -> Self:
        left, right, top, bottom = cropped_margins(stream)
        crop = left, top, frame.width - left - right, frame.height - top - bottom
        if min(crop[2:]) < 1:
            crop = 0, 0, frame.width, frame.height
        matrix = frame.side_data.get("DISPLAYMATRIX")
        # It takes the point (x, y) to (ax + cy, bx + dy).
        a, b, _, c, d = struct.unpack_from("5i", matrix) if matrix else (1, 0, 0, 0, 1)
        transposed = abs(b) > abs(a)
        flips = (c < 0, b < 0) if transposed else (a < 0, d < 0)
        return cls((frame.width, frame.height), crop, transposed, flips, frame.rotation)

    def filters(self) -> list[str]:
        left, top, width, height = self.crop
        wanted = {
            f"crop={width}:{height}:{left}:{top}:exact=1": (width, height) != self.stored,
            "transpose=cclock_flip": self.transposed,
            "hflip": self.flips[0],
            "vflip": self.flips[1],
        }
        return [name for name, is_wanted in wanted.items() if is_wanted]


class Converter:
    """Turns a stream's frames into 8-bit BGR pictures, all of the size that its `first` is shown at.

    Attributes:
        interlaced: Whether a frame needs its neighbours, by which its two fields are made into one picture.
    """

    def __init__(self, first: av.VideoFrame, stream: av.VideoStream) -> None:
        self.presentation, self.interlaced = Presentation.of(first, stream), bool(first.interlaced_frame)
        self.tags = ColourTags.of(stream)
        self._form: tuple[object, ...] = ()

    def __call__(self, before: av.VideoFrame, frame: av.VideoFrame, after: av.VideoFrame) -> np.ndarray:
        if self.interlaced and frame.interlaced_frame:
            frame = _deinterlaced(before, frame, after)
        self._prepare(frame)
        image = self._filters(frame).to_ndarray()
        # A frame that needed no conversion is the decoder's own, which later frames may build on.
        return image.copy() if frame.format.name == "bgr24" else np.ascontiguousarray(image)

    def _prepare(self, frame: av.VideoFrame) -> None:
        """Broadcasts and joined recordings change their form midway."""
        if self._form != (form := _form(frame)):
            stored = self.presentation.stored
            resize = [] if form[:2] == stored else ["scale={}:{}".format(*stored)]
            chain = [
                *to_rgb(frame, self.tags),
                *resize,
                *self.presentation.filters(),
                "scale",
                "format=bgr24",
            ]
            self._filters, self._form = Filters(frame, *chain), form


def with_neighbours(items: Iterable[_Item]) -> Iterator[tuple[_Item, _Item, _Item]]:
    """Each item between those beside it. At either end, and before an error, it stands in for one itself."""
    latest: list[_Item] = []
    try:
        for item in items:
            if latest:
                yield latest[0], latest[-1], item
            latest = [*latest[-1:], item]
    except Exception:
        if latest:
            yield latest[0], latest[-1], latest[-1]
        raise
    if latest:
        yield latest[0], latest[-1], latest[-1]


def _form(frame: av.VideoFrame) -> tuple[object, ...]:
    return frame.width, frame.height, frame.format.name, frame.colorspace, frame.color_range


def _deinterlaced(before: av.VideoFrame, frame: av.VideoFrame, after: av.VideoFrame) -> av.VideoFrame:
    """A filter of its own for each frame, so that the picture is the same however the frame is reached."""
    filters = Filters(frame, "bwdif=mode=send_frame")
    for each in (before, frame, after):
        filters.push(each if _form(each) == _form(frame) else frame)
    filters.pull()
    return filters.pull()
