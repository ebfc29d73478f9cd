"""A generated video with exact ground truth: balloons over a valley, with zoom, dusk and a passing cloud."""

import math
from collections.abc import Iterator

import numpy as np

from tracker.base.box import Box
from tracker.base.opencv import cv2
from tracker.media.demo.scenery import (
    BALLOON_ASPECT,
    CLOUD_ASPECT,
    paint_balloon,
    paint_cloud,
    paint_landscape,
)

PERIOD = 240  # frames after which the scene repeats, so that an animation of it loops
_ZOOM = 1.3  # a balloon's size swings between its mean divided and multiplied by this
_CLOUD_FRAME = 100  # when the cloud is in front of the first balloon
_DUSK = np.array([0.62, 0.72, 0.96])  # gains of blue, green and red half-way through


class Scene:
    """The scene at any size. Iterate over it for its frames, which are 8-bit BGR.

    Args:
        size: Width and height of a frame.
        length: Number of frames. It does not change what happens in a frame.
        targets: Number of balloons. Each keeps to its own part of the picture.
        occluder: Whether a cloud passes in front of the first balloon.
        seed: Picks the landscape.
    """

    fps = 30.0

    def __init__(
        self,
        size: tuple[int, int] = (960, 540),
        *,
        length: int = PERIOD,
        targets: int = 1,
        occluder: bool = True,
        seed: int = 0,
    ) -> None:
        self.size = width, height = size
        self._length = length
        self._columns = min(targets, math.ceil(math.sqrt(targets * width / height)))
        self._cell = width / self._columns, height / math.ceil(targets / self._columns)
        self._mean_height = min(0.22 * height, 0.38 * min(self._cell))
        rng = np.random.default_rng(seed)
        self._landscape = paint_landscape(width, height, rng)
        self._balloons = [paint_balloon(math.ceil(self._mean_height * _ZOOM), n) for n in range(targets)]
        self._cloud = paint_cloud(math.ceil(self._mean_height * 1.8), rng) if occluder else None

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[np.ndarray]:
        return map(self.frame, range(self._length))

    def frame(self, index: int) -> np.ndarray:
        """Render one frame."""
        frame = self._landscape.copy()
        for balloon, box in zip(self._balloons, self.boxes(index), strict=True):
            _paste(frame, balloon, box)
        if self._cloud is not None:
            _paste(frame, self._cloud, self._cloud_box(index))
        dusk = math.sin(math.pi * index / PERIOD) ** 4
        return cv2.transform(frame, np.diag(1 + (_DUSK - 1) * dusk))

    def boxes(self, index: int) -> list[Box]:
        """The exact box of each balloon in one frame, whether or not the cloud hides it."""
        return [self._balloon_box(index, number) for number in range(len(self._balloons))]

    def visibility(self, index: int) -> float:
        """The share of the first balloon that the cloud leaves in view."""
        if self._cloud is None:
            return 1.0
        box, cloud = self._balloon_box(index, 0), self._cloud_box(index)
        size = math.ceil(box.w), math.ceil(box.h)
        balloon = _warp(self._balloons[0], box._replace(x=0, y=0), size)[..., 3]
        cover = _warp(self._cloud, cloud._replace(x=cloud.x - box.x, y=cloud.y - box.y), size)[..., 3]
        return float((balloon * (1 - cover)).sum() / balloon.sum())

    def _balloon_box(self, index: int, number: int) -> Box:
        turn = 2 * math.pi * index / PERIOD + 2.4 * number
        h = self._mean_height * _ZOOM ** math.sin(turn)
        w = h * BALLOON_ASPECT
        row, column = divmod(number, self._columns)
        (cell_w, cell_h), largest = self._cell, self._mean_height * _ZOOM
        cx = (column + 0.5) * cell_w - 0.36 * (cell_w - largest) * math.cos(turn)
        cy = (row + 0.5) * cell_h + (cell_h - largest) * (
            0.2 * math.sin(turn) - 0.16 * math.sin(2 * turn) - 0.04
        )
        return Box(cx - w / 2, cy - h / 2, w, h)

    def _cloud_box(self, index: int) -> Box:
        cx, cy = self._balloon_box(_CLOUD_FRAME, 0).center
        h = self._mean_height * 1.8
        w = h * CLOUD_ASPECT
        speed = (self.size[0] + w) / 150
        return Box(cx - w / 2 - speed * (index % PERIOD - _CLOUD_FRAME), cy - 0.54 * h, w, h)


def _warp(sprite: np.ndarray, box: Box, size: tuple[int, int]) -> np.ndarray:
    """The sprite stretched over `box`, to a fraction of a pixel, on an empty canvas of `size`."""
    sx, sy = box.w / sprite.shape[1], box.h / sprite.shape[0]
    matrix = np.array([[sx, 0, box.x + (sx - 1) / 2], [0, sy, box.y + (sy - 1) / 2]])
    return cv2.warpAffine(sprite, matrix, size)


def _paste(frame: np.ndarray, sprite: np.ndarray, box: Box) -> None:
    left, top = max(math.floor(box.x), 0), max(math.floor(box.y), 0)
    under = frame[top : max(math.ceil(box.y + box.h), 0), left : max(math.ceil(box.x + box.w), 0)]
    if under.size:
        over = _warp(sprite, box._replace(x=box.x - left, y=box.y - top), (under.shape[1], under.shape[0]))
        under[:] = under * (1 - over[..., 3:]) + over[..., :3] + 0.5
