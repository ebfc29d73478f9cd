"""Resampling a window of a frame to a patch of fixed size, at a cost that depends on the patch alone."""

import math
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided

from tracker.features.frame import Frame
from tracker.jit import exact_kernel, f32

AS_GIVEN = np.array([[1.0, 1.0, 0.0]])
_BRIGHTEST = 1e3  # Times white. Keeps squares and sums of wild float data finite.


class Pose(NamedTuple):
    """A rectangle by its centre and size, turned clockwise by `angle` radians."""

    x: float
    y: float
    w: float
    h: float
    angle: float = 0.0


def sample(
    frame: Frame, window: tuple[float, ...], patch: np.ndarray, variants: np.ndarray = AS_GIVEN
) -> None:
    """Fill `patch` (1 or 3 planes, height, width) from a window, given like a `Pose`. Past the frame, its border repeats.

    Each row of `variants` (width factor, height factor, added angle) makes one tile; tiles lie side by side.
    """
    pixels = frame.pixels
    if pixels.dtype.char == "B" and pixels.flags.c_contiguous and pixels.size >= 4:
        _sample_bytes(pixels, *window, variants, patch)
    else:
        _sample_any(pixels, frame.black, frame.gain, *window, variants, patch)


@exact_kernel
def _sample_bytes(
    pixels: np.ndarray,
    x: float,
    y: float,
    w: float,
    h: float,
    angle: float,
    variants: np.ndarray,
    patch: np.ndarray,
) -> None:
    """Contiguous 8-bit frames: fetch each pixel as one 32-bit word, and blend a whole line at a time."""
    height, width, depth = pixels.shape
    planes, rows, length = patch.shape
    last = np.uint32(pixels.size - 4)
    words = as_strided(pixels.reshape(-1)[:4].view(np.uint32), (pixels.size - 3,), (1,))
    lines = _lines(x, y, w, h, angle, variants, rows, length)
    taps, weights = np.empty((4, length), np.uint32), np.empty((2, length), f32)
    corners, blended = np.empty((4, length), np.uint32), np.empty((3, length), f32)
    channels = 1 if depth == 1 else 3
    for row in range(rows):
        _place_taps(lines, row, width, height, taps, weights)
        furthest = np.uint32(0)
        for i in range(length):
            corners[0, i] = (taps[2, i] * width + taps[0, i]) * depth
            corners[1, i] = (taps[2, i] * width + taps[1, i]) * depth
            corners[2, i] = (taps[3, i] * width + taps[0, i]) * depth
            corners[3, i] = (taps[3, i] * width + taps[1, i]) * depth
            furthest = max(furthest, corners[3, i])
        for k in range(4):
            if furthest <= last:
                for i in range(length):
                    corners[k, i] = words[corners[k, i]]
            else:  # A word that starts at the frame's last pixel would reach past its memory.
                for i in range(length):
                    start = min(corners[k, i], last)
                    corners[k, i] = words[start] >> (8 * (corners[k, i] - start))
        for channel in range(channels):
            shift = 8 * channel
            for i in range(length):
                blended[channel, i] = _blend(
                    _byte(corners[0, i], shift),
                    _byte(corners[1, i], shift),
                    _byte(corners[2, i], shift),
                    _byte(corners[3, i], shift),
                    weights[0, i],
                    weights[1, i],
                )
        _store_line(blended, channels, patch, row)


@exact_kernel
def _sample_any(
    pixels: np.ndarray,
    black: float,
    gain: float,
    x: float,
    y: float,
    w: float,
    h: float,
    angle: float,
    variants: np.ndarray,
    patch: np.ndarray,
) -> None:
    """Any type and strides, read in place. For 8-bit values it equals `_sample_bytes` to the bit."""
    height, width, depth = pixels.shape
    planes, rows, length = patch.shape
    lines = _lines(x, y, w, h, angle, variants, rows, length)
    taps, weights = np.empty((4, length), np.uint32), np.empty((2, length), f32)
    blended = np.empty((3, length), f32)
    channels = 1 if depth == 1 else 3
    for row in range(rows):
        _place_taps(lines, row, width, height, taps, weights)
        for channel in range(channels):
            for i in range(length):
                left, right, top, bottom = taps[0, i], taps[1, i], taps[2, i], taps[3, i]
                blended[channel, i] = _blend(
                    _level(pixels[top, left, channel], black, gain),
                    _level(pixels[top, right, channel], black, gain),
                    _level(pixels[bottom, left, channel], black, gain),
                    _level(pixels[bottom, right, channel], black, gain),
                    weights[0, i],
                    weights[1, i],
                )
        _store_line(blended, channels, patch, row)


@exact_kernel
def _lines(
    x: float, y: float, w: float, h: float, angle: float, variants: np.ndarray, rows: int, length: int
) -> np.ndarray:
    """For each axis of the frame and each column of the patch: first position, step per row, tap spacing."""
    lines = np.empty((2, 3, length), f32)
    columns = length // len(variants)
    for tile in range(len(variants)):
        across, down = w * variants[tile, 0] / columns, h * variants[tile, 1] / rows
        cos, sin = math.cos(angle + variants[tile, 2]), math.sin(angle + variants[tile, 2])
        # When shrinking, the two taps of an axis move apart, which tames aliasing at no extra cost.
        spacing_x = max(1.0, np.floor(math.hypot(across * cos, down * sin) / 2 + 0.5))
        spacing_y = max(1.0, np.floor(math.hypot(across * sin, down * cos) / 2 + 0.5))
        v = (1 - rows) / 2 * down
        for column in range(columns):
            i, u = tile * columns + column, (column + (1 - columns) / 2) * across
            lines[0, 0, i], lines[1, 0, i] = x - 0.5 + u * cos - v * sin, y - 0.5 + u * sin + v * cos
            lines[0, 1, i], lines[1, 1, i] = -down * sin, down * cos
            lines[0, 2, i], lines[1, 2, i] = spacing_x, spacing_y
    return lines


@exact_kernel
def _place_taps(
    lines: np.ndarray, row: int, width: int, height: int, taps: np.ndarray, weights: np.ndarray
) -> None:
    """The left, right, top and bottom pixel of each sample in a row, and the weights of right and bottom."""
    for axis in range(2):
        edge = f32((height if axis else width) - 1)
        for i in range(taps.shape[1]):
            position, spacing = lines[axis, 0, i] + f32(row) * lines[axis, 1, i], lines[axis, 2, i]
            first = np.floor(position - (spacing - f32(1)) * f32(0.5))
            weights[axis, i] = (position - first) / spacing
            taps[2 * axis, i] = np.int32(min(max(first, f32(0)), edge))
            taps[2 * axis + 1, i] = np.int32(min(max(first + spacing, f32(0)), edge))


@exact_kernel
def _byte(word: np.uint32, shift: int) -> f32:
    return f32(np.int32(np.uint32(word >> np.uint32(shift & 31)) & np.uint32(255)))


@exact_kernel
def _level(value: float, black: float, gain: float) -> f32:
    level = (value - black) * gain
    return f32(level * 255) if abs(level) <= _BRIGHTEST else f32(0)  # NaN and infinity read as black.


@exact_kernel
def _blend(top_left: f32, top_right: f32, bottom_left: f32, bottom_right: f32, right: f32, down: f32) -> f32:
    top = top_left + (top_right - top_left) * right
    bottom = bottom_left + (bottom_right - bottom_left) * right
    return (top + (bottom - top) * down) * f32(1 / 255)


@exact_kernel
def _store_line(line: np.ndarray, channels: int, patch: np.ndarray, row: int) -> None:
    planes, _, length = patch.shape
    if channels > planes:  # Luma, in a form that leaves grey exactly as it is.
        for i in range(length):
            blue = line[0, i]
            patch[0, row, i] = blue + f32(0.587) * (line[1, i] - blue) + f32(0.299) * (line[2, i] - blue)
    else:
        for plane in range(planes):
            channel = min(plane, channels - 1)
            for i in range(length):
                patch[plane, row, i] = line[channel, i]
