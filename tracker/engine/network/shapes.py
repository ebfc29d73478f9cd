"""Fits NanoTrack v3's files to patches of another side.

The layers work at any size, but the files spell out the shapes for 255 pixels. Checksums fix their every
byte, so those numbers are replaced where they stand, by others of the same length. That spares a dependency
on the onnx package.
"""

import struct
from functools import cache

import numpy as np

STRIDE = 16  # pixels from one cell of features to the next
TEMPLATE_SIDE = 127
TRAINED_SIDE = 255


@cache
def points(side: int) -> np.ndarray:
    """Where the candidates are judged from: (n, 2) as x and y from the centre, a square grid row by row."""
    count = cells(side) - 1
    steps = (np.arange(count) - (count - 1) / 2) * STRIDE
    grid = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
    grid.flags.writeable = False
    return grid


def cells(side: int) -> int:
    """The side of the backbone's output. The head's is one less."""
    return (side + 1) // STRIDE


def resized(content: bytes, side: int) -> bytes:
    """The backbone's or the head's file, for patches of `side` pixels."""
    for old, new in zip(_spellings(TRAINED_SIDE), _spellings(side), strict=True):
        content = content.replace(old, new)
    return content


def _spellings(side: int) -> list[bytes]:
    """Each way in which the files give a height and a width that depend on the side."""
    grids = cells(side) - 1, cells(side)  # smaller first, so that shrinking replaces nothing twice
    # In a Reshape's constant they are 64-bit integers.
    constants = [struct.pack("<2q", grid, grid) for grid in grids]
    # In a declared input or output each is a protobuf message round a varint, of 7 bits to the byte.
    varints = [*(bytes([grid]) for grid in grids), bytes([side & 0x7F | 0x80, side >> 7])]
    return constants + [(bytes([0x0A, len(varint) + 1, 0x08]) + varint) * 2 for varint in varints]
