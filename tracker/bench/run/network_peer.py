"""NanoTrack v3 on its own, with its authors' frame step and constants."""

import numpy as np

from tracker.base.box import Box
from tracker.base.opencv import cv2
from tracker.engine.network.nanotrack import TEMPLATE_SIDE, TRAINED_SIDE, Network, context_side, rank_boxes

_SIZE_RATE = 0.348
_SMALLEST_SIDE = 10  # pixels


class NanoTrack:
    """Takes 8-bit BGR frames, and never reports a loss."""

    def __init__(self) -> None:
        self._network = Network()

    def init(self, frame: np.ndarray, box: Box) -> None:
        self._center, self._size = np.array(box.center), np.array([box.w, box.h])
        self._template = self._network.embed(self._patch(frame, TEMPLATE_SIDE))

    def update(self, frame: np.ndarray) -> Box:
        scores, boxes = self._network.search(self._template, self._patch(frame, TRAINED_SIDE))
        boxes /= self._zoom
        (offsets, sizes), (w, h) = np.hsplit(boxes, 2), self._size
        merits, scores = rank_boxes(scores, boxes, w, h, TRAINED_SIDE)
        best = merits.argmax()
        size = self._size + _SIZE_RATE * scores[best] * (sizes[best] - self._size)
        self._center = np.clip(self._center + offsets[best], 0, frame.shape[1::-1])
        self._size = np.clip(size, _SMALLEST_SIDE, frame.shape[1::-1])
        return Box(*(self._center - self._size / 2), *self._size)

    @property
    def _zoom(self) -> float:
        return float(TEMPLATE_SIDE / context_side(*self._size))

    def _patch(self, frame: np.ndarray, side: int) -> np.ndarray:
        shift = (side - 1) / 2 - self._zoom * (self._center - 0.5)
        warp = np.column_stack([self._zoom * np.eye(2), shift])
        patch = cv2.warpAffine(frame, warp, (side, side), borderMode=cv2.BORDER_REPLICATE)
        return np.ascontiguousarray(patch.transpose(2, 0, 1), np.float32)
