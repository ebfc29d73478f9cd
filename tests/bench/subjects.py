"""Trackers whose right answers on the tiny clips are known."""

import os
import time
from types import SimpleNamespace

import numpy as np

from tracker.base.opencv import cv2


class Still:
    def init(self, frame, box):
        self.box = box

    def update(self, frame):
        return tuple(self.box)


class Blob:
    """Finds the bright square anywhere, and says when there is none."""

    def __init__(self, offset=0.0, pause=0.0):
        self.offset, self.pause = offset, pause

    def init(self, frame, box):
        pass

    def update(self, frame):
        time.sleep(self.pause)
        x, y, w, h = cv2.boundingRect((frame[..., 0] > 200).astype(np.uint8))
        return w > 0, (x + self.offset, y, w, h)


class Fussy(Blob):
    """Fails on clips of more than 30 frames."""

    seen = 0

    def update(self, frame):
        self.seen += 1
        if self.seen >= 30:
            raise RuntimeError("too long")
        return super().update(frame)


class Doubter(Blob):
    """Has the right box, and calls it lost from frame 15 on."""

    seen = 0

    def update(self, frame):
        self.seen += 1
        return SimpleNamespace(box=super().update(frame)[1], found=self.seen < 15)


class Crashing(Still):
    def update(self, frame):
        os._exit(3)


class ThreadCounter(Still):
    def update(self, frame):
        return cv2.getNumThreads(), 0, 1, 1
