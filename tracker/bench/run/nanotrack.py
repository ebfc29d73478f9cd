"""NanoTrack v3 on its own, with its authors' frame step and constants."""

import numpy as np

from tracker.base.box import Box
from tracker.base.opencv import cv2
from tracker.engine.network.nanotrack import SEARCH_SIDES, TEMPLATE_SIDE, Network, points

_SEARCH_SIDE = SEARCH_SIDES[-1]
_CHANGE_PENALTY = 0.138  # on a candidate's change of size and aspect
_WINDOW_WEIGHT = 0.455  # of nearness to the last position, against the score
_SIZE_RATE = 0.348
_SMALLEST_SIDE = 10  # pixels
_HANN = (0.5 + 0.5 * np.cos(np.pi * points(_SEARCH_SIDE) / points(_SEARCH_SIDE).max())).prod(axis=1)


class NanoTrack:
    """Takes 8-bit BGR frames, and never reports a loss."""

    def __init__(self) -> None:
        self._network = Network()

    def init(self, frame: np.ndarray, box: Box) -> None:
        self._center, self._size = np.array(box.center), np.array([box.w, box.h])
        self._template = self._network.embed(self._patch(frame, TEMPLATE_SIDE))

    def update(self, frame: np.ndarray) -> Box:
        scores, boxes = self._network.search(self._template, self._patch(frame, _SEARCH_SIDE))
        offsets, sizes = np.hsplit(boxes / self._zoom, 2)
        growth = _padded_side(*sizes.T) / _padded_side(*self._size)
        stretch = (sizes[:, 0] / sizes[:, 1]) / (self._size[0] / self._size[1])
        change = np.maximum(growth, 1 / growth) * np.maximum(stretch, 1 / stretch)
        scores = scores * np.exp(-_CHANGE_PENALTY * (change - 1))
        best = np.argmax((1 - _WINDOW_WEIGHT) * scores + _WINDOW_WEIGHT * _HANN)
        size = self._size + _SIZE_RATE * scores[best] * (sizes[best] - self._size)
        self._center = np.clip(self._center + offsets[best], 0, frame.shape[1::-1])
        self._size = np.clip(size, _SMALLEST_SIDE, frame.shape[1::-1])
        return Box(*(self._center - self._size / 2), *self._size)

    @property
    def _zoom(self) -> float:
        return float(TEMPLATE_SIDE / _padded_side(*self._size))

    def _patch(self, frame: np.ndarray, side: int) -> np.ndarray:
        shift = (side - 1) / 2 - self._zoom * (self._center - 0.5)
        warp = np.column_stack([self._zoom * np.eye(2), shift])
        patch = cv2.warpAffine(frame, warp, (side, side), borderMode=cv2.BORDER_REPLICATE)
        return np.ascontiguousarray(patch.transpose(2, 0, 1), np.float32)


def _padded_side(w: np.ndarray, h: np.ndarray) -> np.ndarray:
    padding = (w + h) / 2
    return np.sqrt((w + padding) * (h + padding))
