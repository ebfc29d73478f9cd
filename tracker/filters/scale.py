"""A one-dimensional correlation over sizes of the target, after DSST (Danelljan et al., 2014).

DSST windows its samples and correlates them cyclically. With only a few samples that pulls the answer towards
"no change", so here they slide past the template's without wrapping.
"""

import math

import numpy as np

from tracker.compute.jit import f32, helper, index, kernel
from tracker.features import hog
from tracker.features.frame import Frame
from tracker.features.patch import Pose, sample
from tracker.filters.response import dot, vertex

_TILES = 5
_STEP = 1.05
_ZOOMS = _STEP ** (np.arange(_TILES) - _TILES // 2)
_SIDE = 6  # Cells a side of each tile.
_CELLS = _SIDE * _SIDE
_MARGIN = 1.25  # A tile takes in the target's outline too.
_RATE = 0.025
_ANCHOR = (
    0.5  # The first frame's weight beside the running template. Its size is the only one known to be true.
)
_TRUST = 3  # A step counts by its correlation to this power: a target that bends says little about its size.
_FADE = np.sqrt(np.outer(*[np.hanning(_SIDE + 2)[1:-1]] * 2)).ravel().astype(f32)


class ScaleFilter:
    """Finds how much the target has grown, from tiles sampled at sizes a step apart."""

    def __init__(self) -> None:
        self.strip = np.zeros((1, _SIDE * hog.CELL, _TILES * _SIDE * hog.CELL), f32)
        self.channels = np.zeros((hog.CHANNELS, _TILES * _CELLS), f32)
        # The latest sample, the running template and the first sample.
        self.tiles = np.zeros((3, _TILES, hog.CHANNELS * _CELLS), f32)

    def start(self, frame: Frame, pose: Pose) -> None:
        """Forget everything, and learn the target at `pose`."""
        self.follow(frame, pose, learn=False)
        self.tiles[1:] = self.tiles[0]

    def follow(self, frame: Frame, pose: Pose, *, learn: bool) -> float:
        """The target's size over that of `pose`. To `learn` is to learn it at that size."""
        x, y, w, h = pose
        sample(frame, (x, y, w * _MARGIN, h * _MARGIN), self.strip, _ZOOMS)
        hog.fhog(self.strip, self.channels)
        return float(_STEP ** _follow(self.channels, self.tiles, _RATE * learn))


@kernel
def _follow(channels: np.ndarray, tiles: np.ndarray, rate: float) -> float:
    z, template, first = tiles[0], tiles[1], tiles[2]
    _unit_tiles(channels.reshape(-1), z)
    # scores[2 + d] is the mean correlation of each template tile with the sample's tile d steps on.
    scores, known = np.zeros(5), np.empty(z.shape[1], f32)
    for t in range(_TILES):
        for i in range(known.size):
            known[i] = template[t, i] + f32(_ANCHOR) * first[t, i]
        length = math.sqrt(dot(known, known) + 1e-9)
        for u in range(max(t - 2, 0), min(t + 3, _TILES)):
            scores[2 + u - t] += dot(known, z[u]) / (length * (_TILES - abs(u - t)))
    best = 2
    for d in (1, 3):
        if scores[d] > scores[best]:
            best = d
    between = vertex(scores[best - 1], scores[best], scores[best + 1])
    steps = (best - 2 + between) * max(scores[best], 0.0) ** _TRUST
    for t in range(_TILES):
        position = min(max(t + steps, 0.0), _TILES - 1.000001)
        u, share = int(position), f32(position - int(position))
        for i in range(known.size):
            known[i] = z[u, i] + share * (z[u + 1, i] - z[u, i])
        for i in range(known.size):
            template[t, i] += f32(rate) * (known[i] - template[t, i])
    return steps


@helper
def _unit_tiles(features: np.ndarray, z: np.ndarray) -> None:
    """Cut the strip's features into tiles, each less its channels' means, faded at the rim, of length 1."""
    for t in range(_TILES):
        tile = z[t]
        for channel in range(hog.CHANNELS):
            total = f32(0)
            for row in range(_SIDE):
                for x in range(_SIDE):
                    value = features[index(((channel * _SIDE + row) * _TILES + t) * _SIDE + x)]
                    tile[channel * _CELLS + row * _SIDE + x] = value
                    total += value
            for i in range(_CELLS):
                tile[channel * _CELLS + i] = (tile[channel * _CELLS + i] - total * f32(1 / _CELLS)) * _FADE[i]
        gain = f32(1 / math.sqrt(dot(tile, tile) + 1e-6))
        for i in range(tile.size):
            tile[i] *= gain
