"""Resampling a window of a frame to a patch of fixed size, at a cost that depends on the patch alone."""

import math
from typing import NamedTuple

import numpy as np

from tracker.maths.compute.jit import exact_kernel, f32, helper, index
from tracker.maths.compute.machine import peek, prefetch
from tracker.maths.features.frame import Picture

_ROWS_AHEAD, _CACHE_LINE = 4, 64
_BRIGHTEST = 1e3  # Times white. Keeps squares and sums of wild float data finite.


class Pose(NamedTuple):
    """A rectangle by its centre and size, turned clockwise by `angle` radians."""

    x: float
    y: float
    w: float
    h: float
    angle: float = 0.0


def sizes_apart(a: Pose, b: Pose) -> float:
    """The distance between two centres, in units of the first one's size."""
    return math.hypot(a.x - b.x, a.y - b.y) / math.sqrt(a.w * a.h)


@exact_kernel
def sample(picture: Picture, window: Pose, patch: np.ndarray, first: int, columns: int) -> None:
    """Fill `columns` columns of `patch` (1 or 3 planes, height, width), from column `first`, with a window.

    It is bilinear, along rows and then between them. Past the frame, its border repeats.
    """
    if window.angle:
        _sample_turned(picture, window, patch, first, columns)
        return
    height, width, depth = picture.shape
    planes, rows, _ = patch.shape
    channels = 1 if depth == 1 else 3
    lines, words = np.empty((2, 3, columns), f32), np.empty((2, columns), np.uint32)
    across, right = _taps(window.x, window.w, columns, width, picture.strides[1])
    down, lower = _taps(window.y, window.h, rows, height, picture.strides[0])
    packed = picture.kind == 0 and picture.strides[1] > 0 and (depth == 1 or picture.strides[2] == 1)
    held = np.empty(2, np.int64)  # The frame's row in each line, kept for the patch's next row.
    held[0] = held[1] = -1
    for row in range(rows):
        top = 1 if held[1] == picture.start + down[0, row] else 0
        for side in range(2):
            slot, start = top ^ side, picture.start + down[side, row]
            if held[slot] == start:
                continue
            held[slot] = start
            # A word that starts at the frame's last pixel would reach past its memory.
            if packed and start + across[1, -1] + 4 <= picture.memory.size:
                ahead = picture.start + down[side, min(row + _ROWS_AHEAD, rows - 1)]
                _prefetch_row(np.intp(picture.memory.ctypes.data) + ahead, across)
                _read_words(picture.memory, start, channels, across, right, words, lines, slot)
            else:
                _read_values(picture, start, channels, across, right, lines, slot)
            if channels > planes:
                for i in range(columns):
                    lines[slot, 0, i] = _luma(lines[slot, 0, i], lines[slot, 1, i], lines[slot, 2, i])
        share = lower[row]
        for plane in range(planes):
            channel = min(plane, channels - 1)
            for i in range(columns):
                above, below = lines[top, channel, i], lines[1 - top, channel, i]
                patch[plane, row, index(first + i)] = (above + (below - above) * share) * f32(1 / 255)


@exact_kernel
def _taps(centre: float, extent: float, count: int, limit: int, stride: int) -> tuple[np.ndarray, np.ndarray]:
    """The byte offsets of the two pixels round each sample along an axis, and the second's weight."""
    step = extent / count
    taps, weights = np.empty((2, count), np.int64), np.empty(count, f32)
    for i in range(count):
        before, after, weight = _neighbours(centre - 0.5 + (i + (1 - count) / 2) * step, step, limit)
        taps[0, i], taps[1, i], weights[i] = before * stride, after * stride, weight
    return taps, weights


@helper
def _neighbours(position: float, step: float, limit: int) -> tuple[int, int, float]:
    """When shrinking, the two pixels move apart, which tames aliasing at no extra cost."""
    spacing = max(math.floor(step / 2 + 0.5), 1)
    first = math.floor(position - (spacing - 1) / 2)
    return (
        min(max(first, 0), limit - 1),
        min(max(first + spacing, 0), limit - 1),
        (position - first) / spacing,
    )


@helper
def _prefetch_row(address: int, taps: np.ndarray) -> None:
    """A new frame is not in the cache, and the processor does not foresee a step from row to row."""
    start, stop = address + taps[0, 0], address + taps[1, -1] + _CACHE_LINE
    for line in range(start, stop, max(_CACHE_LINE, (stop - start) // taps.shape[1])):
        prefetch(line)


@helper
def _read_words(
    memory: np.ndarray,
    start: int,
    channels: int,
    taps: np.ndarray,
    right: np.ndarray,
    words: np.ndarray,
    lines: np.ndarray,
    slot: int,
) -> None:
    """8-bit pixels whose channels adjoin: fetch each as one 32-bit word, then blend a whole line."""
    for i in range(right.size):
        words[0, i] = peek(memory, start + taps[0, i], np.uint32)
        words[1, i] = peek(memory, start + taps[1, i], np.uint32)
    if channels == 1:
        for i in range(right.size):
            lines[slot, 0, i] = _blend_bytes(words[0, i], words[1, i], 0, right[i])
    else:
        for i in range(right.size):
            first, second, share = words[0, i], words[1, i], right[i]
            lines[slot, 0, i] = _blend_bytes(first, second, 0, share)
            lines[slot, 1, i] = _blend_bytes(first, second, 8, share)
            lines[slot, 2, i] = _blend_bytes(first, second, 16, share)


@helper
def _blend_bytes(first: int, second: int, shift: int, share: f32) -> f32:
    a, b = f32(np.int32((first >> shift) & 255)), f32(np.int32((second >> shift) & 255))
    return a + (b - a) * share


@exact_kernel
def _read_values(
    picture: Picture,
    start: int,
    channels: int,
    taps: np.ndarray,
    right: np.ndarray,
    lines: np.ndarray,
    slot: int,
) -> None:
    """Any type and strides. For 8-bit values it equals `_read_words` to the bit."""
    for channel in range(channels):
        first = start + channel * picture.strides[2]
        for i in range(right.size):
            lines[slot, channel, i] = _between(picture, first + taps[0, i], first + taps[1, i], right[i])


@exact_kernel
def _sample_turned(picture: Picture, window: Pose, patch: np.ndarray, first: int, columns: int) -> None:
    height, width, depth = picture.shape
    planes, rows, _ = patch.shape
    step_x, step_y = window.w / columns, window.h / rows
    cos, sin, step = math.cos(window.angle), math.sin(window.angle), min(step_x, step_y)
    row_bytes, column_bytes, channel_bytes = picture.strides
    values = np.empty(3, f32)
    for row in range(rows):
        for column in range(columns):
            u, v = (column + (1 - columns) / 2) * step_x, (row + (1 - rows) / 2) * step_y
            left, right, across = _neighbours(window.x - 0.5 + cos * u - sin * v, step, width)
            top, bottom, down = _neighbours(window.y - 0.5 + sin * u + cos * v, step, height)
            for channel in range(3):
                a = picture.start + min(channel, depth - 1) * channel_bytes + left * column_bytes
                b = a + (right - left) * column_bytes
                above = _between(picture, a + top * row_bytes, b + top * row_bytes, f32(across))
                below = _between(picture, a + bottom * row_bytes, b + bottom * row_bytes, f32(across))
                values[channel] = (above + (below - above) * f32(down)) * f32(1 / 255)
            for plane in range(planes):
                grey = _luma(values[0], values[1], values[2])
                patch[plane, row, first + column] = grey if planes == 1 else values[plane]


@helper
def _between(picture: Picture, first: int, second: int, share: f32) -> f32:
    """A blend of the values at two byte offsets, with white at 255."""
    a, b = _level(picture, first), _level(picture, second)
    return a + (b - a) * share


@helper
def _level(picture: Picture, at: int) -> f32:
    memory, kind = picture.memory, picture.kind
    if kind == 0:
        return f32(peek(memory, at, np.uint8))
    if kind == 1:
        value = float(peek(memory, at, np.int8))
    elif kind == 2:
        value = float(peek(memory, at, np.uint16))
    elif kind == 3:
        value = float(peek(memory, at, np.int16))
    elif kind == 4:
        value = float(peek(memory, at, np.uint32))
    elif kind == 5:
        value = float(peek(memory, at, np.int32))
    elif kind == 6:
        value = float(peek(memory, at, np.uint64))
    elif kind == 7:
        value = float(peek(memory, at, np.int64))
    elif kind == 8:
        value = float(peek(memory, at, np.float32))
    else:
        value = peek(memory, at, np.float64)
    level = (value - picture.levels[0]) * picture.levels[1]
    return f32(level * 255) if abs(level) <= _BRIGHTEST else f32(0)  # NaN and infinity read as black.


@helper
def _luma(blue: f32, green: f32, red: f32) -> f32:
    """In a form that leaves grey exactly as it is."""
    return blue + f32(0.587) * (green - blue) + f32(0.299) * (red - blue)
