"""A crop that moves like a steady camera, and keeps a target in view."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tracker.base.box import Box
from tracker.base.opencv import cv2
from tracker.results.answers import TrackedFrame
from tracker.results.drawing.spans import name_frames

_REACH = 0.6  # seconds before and after a frame that steer its crop
_BORDER = 0.05  # of the crop, which the target keeps clear of where it can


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
        self._boxes: deque[Box] = deque()  # of the waiting frames, and of up to `reach` before them
        self._missed: list[int] = []

    def push(self, frame: TrackedFrame) -> Iterator[TrackedFrame]:
        if self._id is None and frame.targets:
            self._id = frame.targets[0].id
        target = next((target for target in frame.targets if target.id == self._id), None)
        if not (target and target.found):
            self._missed.append(frame.index)
        held = self._boxes[-1] if self._boxes else Box(self._frame_size[0] / 2, self._frame_size[1] / 2, 0, 0)
        self._boxes.append(target.box if target else held)
        self._waiting.append(frame)
        if len(self._waiting) > self._reach:
            yield self._crop_next()

    def finish(self) -> Iterator[TrackedFrame]:
        while self._waiting:
            yield self._crop_next()

    def warnings(self) -> list[str]:
        return [f"The crop had no target to follow in {name_frames(self._missed)}."] if self._missed else []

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
        """The mean of the target's nearby places, moved as far as it takes to hold the target in view."""
        boxes = np.array(self._boxes)
        centres = boxes[:, :2] + boxes[:, 2:] / 2
        apart = np.abs(np.arange(len(boxes)) - now) / (self._reach + 1)
        centre = np.average(centres, axis=0, weights=1 + np.cos(np.pi * apart))
        # Nearby frames bind too, the more loosely the farther they are, so that a leap becomes a pan.
        slack = np.maximum(crop * (0.5 - _BORDER) - boxes[:, 2:] / 2, 0) + np.outer(
            apart**2, self._frame_size
        )
        for index in np.argsort(-apart):
            centre = centre.clip(centres[index] - slack[index], centres[index] + slack[index])
        return centre
