"""What a tracker accepts as a frame, and how its values map to black and white."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.lib.stride_tricks import as_strided

from tracker.base.box import Box, check_overlap
from tracker.base.errors import InputError
from tracker.base.limits import MAX_FRAME_SIDE

KINDS = tuple(map(np.dtype, ("u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8")))
_SURVEY_SIDE = 24


class Picture(NamedTuple):
    """A frame as kernels read it: in place, and in one form for every type and layout.

    Attributes:
        memory: The read-only bytes that hold the frame. The top-left pixel is at `start`.
        strides: Bytes from one row, column and channel to the next.
        kind: The place of the values' type in `KINDS`.
        levels: Black and gain: `(value - black) * gain` runs from 0 to 1.
    """

    memory: np.ndarray
    start: int
    shape: tuple[int, int, int]
    strides: tuple[int, int, int]
    kind: int
    levels: tuple[float, float]


@dataclass(frozen=True)
class FrameFormat:
    """The size, levels and colourfulness of a video, fixed by its first frame."""

    height: int
    width: int
    colour: bool
    dtype: np.dtype
    levels: tuple[float, float]
    usual: tuple[Any, ...]  # The shape, strides and type of the first frame, if it could be read in place,
    description: tuple[Any, ...]  # and the rest of its `Picture`.

    @classmethod
    def of(cls, frame: np.ndarray, box: Box) -> "FrameFormat":
        """Judge from a sparse grid of pixels over the frame and another over the target."""
        pixels = as_pixels(frame)
        height, width = pixels.shape[:2]
        check_overlap(box, width, height)
        left, top, right, bottom = (max(0, int(edge)) for edge in box.xyxy)
        parts = _survey(pixels), _survey(pixels[top : bottom + 1, left : right + 1])
        colour = any(_is_colourful(part) for part in parts)
        levels, in_place = _levels(*parts), pixels.dtype is frame.dtype and frame.flags.c_contiguous
        usual = (frame.shape, frame.strides, frame.dtype) if in_place else ()
        return cls(height, width, colour, pixels.dtype, levels, usual, _picture(pixels, levels)[1:])

    @cached_property
    def key(self) -> str:
        """Formats with the same key read every frame alike."""
        return repr((self.height, self.width, self.dtype, self.levels))

    def read(self, frame: np.ndarray) -> Picture:
        """Check a later frame against the first, and view it without a copy."""
        if type(frame) is np.ndarray and (frame.shape, frame.strides, frame.dtype) == self.usual:
            return Picture(np.frombuffer(frame.data.toreadonly(), np.uint8), *self.description)
        pixels = as_pixels(frame)
        height, width, _ = pixels.shape
        if height != self.height or width != self.width:
            raise InputError(
                f"the frame size changed from {self.width}x{self.height} to {width}x{height}: call init "
                "again with a box in the new size"
            )
        return _picture(pixels, self.levels if pixels.dtype == self.dtype else _levels(_survey(pixels)))


def _picture(pixels: np.ndarray, levels: tuple[float, float]) -> Picture:
    """Its memory is a flat view from the first byte that the array uses to the last."""
    (height, width, depth), (row, column, channel) = pixels.shape, pixels.strides
    low, high = byte_bounds(pixels)
    lowest = pixels[tuple(slice(-1, None) if stride < 0 else slice(1) for stride in pixels.strides)]
    memory = as_strided(lowest.view(np.uint8), (high - low,), (1,), writeable=False)
    start, kind = pixels.ctypes.data - low, KINDS.index(pixels.dtype)
    return Picture(memory, start, (height, width, depth), (row, column, channel), kind, levels)


def as_pixels(frame: np.ndarray) -> np.ndarray:
    """Check a frame, and view it as (height, width, channels) in a type that kernels read."""
    if not isinstance(frame, np.ndarray):
        cause = " (did reading it fail?)" if frame is None else ""
        raise InputError(f"a frame must be a NumPy array, not {type(frame).__name__}{cause}")
    pixels = np.asarray(frame)
    pixels = pixels[:, :, None] if pixels.ndim == 2 else pixels
    if pixels.ndim != 3 or pixels.shape[2] not in (1, 3, 4) or pixels.size == 0:
        raise InputError(
            "a frame must be (height, width) grey or have 1, 3 (BGR) or 4 (BGRA) channels last, but its "
            f"shape is {frame.shape}"
        )
    if max(pixels.shape) > MAX_FRAME_SIDE:
        raise InputError(
            f"a frame of shape {frame.shape} is past the limit of {MAX_FRAME_SIDE} pixels a side"
        )
    if pixels.dtype in KINDS:
        return pixels
    if pixels.dtype.kind not in "uifb":
        raise InputError(f"a frame must hold real numbers, not {pixels.dtype}")
    return pixels.astype(np.float32)


def _survey(pixels: np.ndarray) -> np.ndarray:
    height, width, _ = pixels.shape
    return pixels[:: height // _SURVEY_SIDE + 1, :: width // _SURVEY_SIDE + 1, :3]


def _is_colourful(pixels: np.ndarray) -> bool:
    return pixels.shape[2] == 3 and bool((pixels[:, :, 1:] != pixels[:, :, :2]).any())


def _levels(*parts: np.ndarray) -> tuple[float, float]:
    """Black level and gain: the customary range that the values fill, else the values' own range."""
    if parts[0].dtype == np.uint8:
        return 0.0, 1 / 255
    values = np.concatenate([part.ravel() for part in parts]).astype(np.float64)
    values = values[np.isfinite(values)]
    if not values.any():
        return 0.0, 1.0
    # A few hot or dead pixels must not decide the range.
    low, high = np.quantile(values, (0.002, 0.998))
    if low == high:
        low, high = min(values.min(), 0.0), values.max()
    if low >= 0:
        for white in (1, 255, 1023, 4095, 16383, 65535):
            if high <= white * 1.1 and high - low >= white / 4:
                return 0.0, 1 / white
    return float(low), 1 / max(float(high - low), 1e-300)
