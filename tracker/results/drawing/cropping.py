"""A crop that moves like a steady camera, and keeps a target in view."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tracker.base.box import Box
from tracker.base.opencv import cv2
from tracker.media.cuts import CutDetector
from tracker.results.answers import TrackedFrame
from tracker.results.drawing.spans import Spans

_REACH = 0.6  # seconds before and after a frame that steer its crop
_BORDER = 0.05  # of the crop, which the target keeps clear of where it can
_LEAP = 0.25  # of the crop. A sudden step of this much is a cut, even if the two shots look alike.
_SUDDEN = 3.0  # times the step before


class Cropper:
    """Crops frames of `frame_size` to `size` round one target: that with `id`, or else the first to appear.

    Where `size` does not fit in the frame, the largest crop of its shape is enlarged.
    """

    def __init__(
        self,
        size: tuple[int, int],
        id: int | None,
        frame_size: tuple[int, ...],
        fps: float,
        most_waiting: int,
    ) -> None:
        self._size, self._id, self._frame_size = size, id, np.array(frame_size)
        self._scale = min(1, *self._frame_size / size)
        self._reach = min(max(round(_REACH * fps), 2), most_waiting)
        self._waiting: deque[TrackedFrame] = deque()
        # For the waiting frames, and up to `reach` before them: the box, and the number of the shot.
        self._boxes: deque[np.ndarray] = deque()
        self._unseen = 0  # The latest frames in a row without the target.
        self._cuts, self._shot = CutDetector(), 0
        self._missed = Spans()
        self._step = 0.0  # The target's latest, as a share of the crop.

    def push(self, frame: TrackedFrame) -> Iterator[TrackedFrame]:
        if self._id is None and frame.targets:
            self._id = frame.targets[0].id
        target = next((target for target in frame.targets if target.id == self._id), None)
        leaps = self._leaps_to(target.box) if target and target.found else False
        self._shot += self._cuts.is_cut(frame.image) or leaps
        held = self._boxes[-1][:4] if self._boxes else (*self._frame_size / 2, 0, 0)
        row = np.array([*(target.box if target else held), self._shot], float)
        if target and target.found:
            self._pan_to(row)
        else:
            self._missed.add(frame.index)
            self._unseen += 1
        self._boxes.append(row)
        self._waiting.append(frame)
        if len(self._waiting) > self._reach:
            yield self._crop_next()

    def finish(self) -> Iterator[TrackedFrame]:
        while self._waiting:
            yield self._crop_next()

    def warnings(self) -> list[str]:
        return [f"The crop had no target to follow in {self._missed}."] if self._missed else []

    def _leaps_to(self, box: Box) -> bool:
        """Whether the target, which was in view on the last frame too, is suddenly far away."""
        if self._unseen or not self._boxes:
            return False
        shift = np.subtract(box.center, Box(*self._boxes[-1][:4]).center)
        before, self._step = self._step, float(np.abs(shift / self._size).max() / self._scale)
        return self._step > max(_LEAP, _SUDDEN * before)

    def _pan_to(self, row: np.ndarray) -> None:
        """Lead the waiting frames that lack the target to where it is found again."""
        count, self._unseen = min(self._unseen, len(self._waiting)), 0
        for back in range(1, count + 1):
            if (old := self._boxes[-back])[4] == row[4]:
                old += (row - old) * (1 - back / (count + 1))

    def _crop_next(self) -> TrackedFrame:
        now = len(self._boxes) - len(self._waiting)
        frame, crop = self._waiting.popleft(), np.multiply(self._size, self._scale)
        corner = np.clip(self._centre(now, crop) - crop / 2, 0, np.maximum(self._frame_size - crop, 0))
        if now == self._reach:
            self._boxes.popleft()
        # A slow pan in whole pixels would judder. OpenCV puts the centres of pixels at whole numbers.
        matrix = np.column_stack([np.eye(2) * self._scale, corner + (self._scale - 1) / 2])
        flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        picture = cv2.warpAffine(
            frame.image, matrix, self._size, flags=flags, borderMode=cv2.BORDER_REPLICATE
        )
        return replace(frame, image=picture)

    def _centre(self, now: int, crop: np.ndarray) -> np.ndarray:
        """The mean of the target's nearby places in this shot, moved until the target is in view."""
        rows = np.array(self._boxes)
        same_shot = rows[:, 4] == rows[now, 4]
        boxes = rows[same_shot, :4]
        centres = boxes[:, :2] + boxes[:, 2:] / 2
        apart = np.abs(np.flatnonzero(same_shot) - now) / (self._reach + 1)
        centre = np.average(centres, axis=0, weights=1 + np.cos(np.pi * apart))
        # Nearby frames bind too, the more loosely the farther they are, so that a leap becomes a pan.
        slack = np.maximum(crop * (0.5 - _BORDER) - boxes[:, 2:] / 2, 0) + np.outer(
            apart**2, self._frame_size
        )
        for index in np.argsort(-apart):
            centre = centre.clip(centres[index] - slack[index], centres[index] + slack[index])
        return centre
