"""Resampling a window of a frame to a patch of fixed size, at a cost that depends on the patch alone."""

import math
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided

from tracker.compute.jit import exact_helper, exact_kernel, f32, index, prefetch
from tracker.features.frame import Frame

_ONE_TILE = np.ones(1)
_ROWS_AHEAD, _CACHE_LINE = 4, 64
_BRIGHTEST = 1e3  # Times white. Keeps squares and sums of wild float data finite.


class Pose(NamedTuple):
    """A rectangle by its centre and size."""

    x: float
    y: float
    w: float
    h: float


def sizes_apart(a: Pose, b: Pose) -> float:
    """The distance between two centres, in units of the first one's size."""
    return math.hypot(a.x - b.x, a.y - b.y) / math.sqrt(a.w * a.h)


def sample(
    frame: Frame, window: tuple[float, float, float, float], patch: np.ndarray, zooms: np.ndarray = _ONE_TILE
) -> None:
    """Fill `patch` (1 or 3 planes, height, width) from a window, given like a `Pose`.

    Each of `zooms` makes one tile, from a window that many times as large; tiles lie side by side.
    Past the frame, its border repeats.
    """
    pixels = frame.pixels
    plain = pixels.dtype.char == "B" and pixels.flags.c_contiguous and pixels.size >= 4
    _sample(pixels, pixels.ravel() if plain else None, (frame.black, frame.gain), *window, zooms, patch)


@exact_kernel
def _sample(
    pixels: np.ndarray,
    raw: np.ndarray | None,
    levels: tuple[float, float],
    x: float,
    y: float,
    w: float,
    h: float,
    zooms: np.ndarray,
    patch: np.ndarray,
) -> None:
    """Bilinear, along rows and then between them. `raw` is the bytes of a contiguous 8-bit frame."""
    height, width, depth = pixels.shape
    planes, rows, length = patch.shape
    columns, channels = length // len(zooms), 1 if depth == 1 else 3
    lines, words = np.empty((2, 3, columns), f32), np.empty((2, columns), np.uint32)
    if raw is not None:  # The 32-bit word that starts at each byte.
        memory = as_strided(raw[:4].view(np.uint32), (raw.size - 3,), (1,))
    held = np.empty(2, np.int64)  # The frame's row in each line, kept for the patch's next row.
    for tile in range(len(zooms)):
        across, right = _taps(x, w * zooms[tile], columns, width)
        down, lower = _taps(y, h * zooms[tile], rows, height)
        held[0] = held[1] = -1
        for row in range(rows):
            top = 1 if held[1] == down[0, row] else 0
            for side in range(2):
                slot, wanted = top ^ side, down[side, row]
                if held[slot] != wanted:
                    held[slot] = wanted
                    if raw is not None:
                        _announce_row(pixels, down[side, min(row + _ROWS_AHEAD, rows - 1)], across)
                        _read_bytes(memory, pixels.shape, wanted, across, right, words, lines, slot)
                    else:
                        _read_any(pixels, levels, wanted, across, right, lines, slot)
                    if channels > planes:
                        _to_luma(lines, slot)
            share = lower[row]
            for plane in range(planes):
                channel = min(plane, channels - 1)
                for i in range(columns):
                    above, below = lines[top, channel, i], lines[1 - top, channel, i]
                    patch[plane, row, index(tile * columns + i)] = (above + (below - above) * share) * f32(
                        1 / 255
                    )


@exact_kernel
def _taps(centre: float, extent: float, count: int, limit: int) -> tuple[np.ndarray, np.ndarray]:
    """The two pixels that each sample along an axis lies between, and the weight of the second."""
    step = extent / count
    # When shrinking, the two move apart, which tames aliasing at no extra cost.
    spacing = max(math.floor(step / 2 + 0.5), 1)
    taps, weights = np.empty((2, count), np.uint32), np.empty(count, f32)
    for i in range(count):
        position = centre - 0.5 + (i + (1 - count) / 2) * step
        first = math.floor(position - (spacing - 1) / 2)
        taps[0, i], taps[1, i] = min(max(first, 0), limit - 1), min(max(first + spacing, 0), limit - 1)
        weights[i] = (position - first) / spacing
    return taps, weights


@exact_helper
def _announce_row(pixels: np.ndarray, row: int, taps: np.ndarray) -> None:
    """A new frame is not in the cache, and the processor does not foresee a step from row to row."""
    first, depth = np.intp(pixels.ctypes.data) + row * pixels.strides[0], pixels.shape[2]
    start, stop = first + taps[0, 0] * depth, first + taps[1, -1] * depth + _CACHE_LINE
    for address in range(start, stop, max(_CACHE_LINE, (stop - start) // taps.shape[1])):
        prefetch(address)


@exact_helper
def _read_bytes(
    memory: np.ndarray,
    shape: tuple[int, ...],
    row: int,
    taps: np.ndarray,
    right: np.ndarray,
    words: np.ndarray,
    lines: np.ndarray,
    slot: int,
) -> None:
    """Contiguous 8-bit frames: fetch each pixel as one 32-bit word, then blend a whole line at a time."""
    _, width, depth = shape
    start, stride, last = index(row * width * depth), index(depth), index(memory.size - 1)
    if start + taps[1, -1] * stride <= last:
        for i in range(right.size):
            words[0, i], words[1, i] = (
                memory[start + taps[0, i] * stride],
                memory[start + taps[1, i] * stride],
            )
    else:  # A word that starts at the frame's last pixel would reach past its memory.
        for side in range(2):
            for i in range(right.size):
                at = start + taps[side, i] * stride
                words[side, i] = memory[min(at, last)] >> (index(8) * (at - min(at, last)))
    if depth == 1:
        for i in range(right.size):
            lines[slot, 0, i] = _blend_bytes(words[0, i], words[1, i], 0, right[i])
    else:
        for i in range(right.size):
            first, second, share = words[0, i], words[1, i], right[i]
            lines[slot, 0, i] = _blend_bytes(first, second, 0, share)
            lines[slot, 1, i] = _blend_bytes(first, second, 8, share)
            lines[slot, 2, i] = _blend_bytes(first, second, 16, share)


@exact_helper
def _blend_bytes(first: int, second: int, shift: int, share: f32) -> f32:
    a, b = f32(np.int32((first >> shift) & 255)), f32(np.int32((second >> shift) & 255))
    return a + (b - a) * share


@exact_helper
def _read_any(
    pixels: np.ndarray,
    levels: tuple[float, float],
    row: int,
    taps: np.ndarray,
    right: np.ndarray,
    lines: np.ndarray,
    slot: int,
) -> None:
    """Any type and strides, read in place. For 8-bit values it equals `_read_bytes` to the bit."""
    for channel in range(min(pixels.shape[2], 3)):
        for i in range(right.size):
            a, b = (
                _level(pixels[row, taps[0, i], channel], levels),
                _level(pixels[row, taps[1, i], channel], levels),
            )
            lines[slot, channel, i] = a + (b - a) * right[i]


@exact_helper
def _level(value: float, levels: tuple[float, float]) -> f32:
    level = (value - levels[0]) * levels[1]
    return f32(level * 255) if abs(level) <= _BRIGHTEST else f32(0)  # NaN and infinity read as black.


@exact_helper
def _to_luma(lines: np.ndarray, slot: int) -> None:
    """In a form that leaves grey exactly as it is."""
    for i in range(lines.shape[2]):
        blue = lines[slot, 0, i]
        lines[slot, 0, i] = (
            blue + f32(0.587) * (lines[slot, 1, i] - blue) + f32(0.299) * (lines[slot, 2, i] - blue)
        )
