"""Hiding targets, and keeping account of every frame in which that may have failed."""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from tracker.base.box import Box, iou
from tracker.base.opencv import cv2
from tracker.results.answers import TargetResult, TrackedFrame
from tracker.results.drawing.spans import name_frames

MARGIN = 0.25  # on each side, as a share of the box's size
WIDE_MARGIN = 0.75  # while in doubt or lost
SHORT_LOSS = 1.0  # seconds of playing
_CELLS = 4  # how much detail is left, across a target
_DRIFTED_BELOW = 0.3  # the IoU of a correction with the box before it

Cover = Callable[[np.ndarray, float], np.ndarray]


def _coarse(patch: np.ndarray, cell: float) -> np.ndarray:
    size = [max(round(side / cell), 1) for side in patch.shape[1::-1]]
    return cv2.resize(patch, size, interpolation=cv2.INTER_AREA)


def _pixelate(patch: np.ndarray, cell: float) -> np.ndarray:
    return cv2.resize(_coarse(patch, cell), patch.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)


def _blur(patch: np.ndarray, cell: float) -> np.ndarray:
    """Shrinking comes first, since it discards the detail that a blur alone would only weaken."""
    small = cv2.GaussianBlur(_coarse(patch, cell / 1.5), (0, 0), 1)
    return cv2.resize(small, patch.shape[1::-1], interpolation=cv2.INTER_CUBIC)


def _fill(patch: np.ndarray, cell: float) -> np.ndarray:
    return np.zeros_like(patch)


# Each makes what replaces a patch, given the size in pixels of the finest detail that may remain.
COVERS: dict[str, Cover] = {"blur": _blur, "pixelate": _pixelate, "fill": _fill}


@dataclass
class _Loss:
    """`ends` has the last box before a loss and, if it proves short, the first box after it."""

    since: int  # the frame
    ends: list[Box]
    pending: bool = True


@dataclass
class _Account:
    """One target's frames: those with a track, those among them to check, and those left uncovered."""

    tracked: list[int] = field(default_factory=list)
    unsure: set[int] = field(default_factory=set)
    lost: list[int] = field(default_factory=list)
    last_keyframe: int = -1


class Hider:
    """Covers every target. While one is lost, up to `most_waiting` frames wait for its return."""

    def __init__(self, cover: Cover, fps: float, most_waiting: int) -> None:
        self._cover, self._fps = cover, fps
        self._most_waiting = most_waiting
        self._waiting: deque[tuple[TrackedFrame, dict[int, _Loss]]] = deque()
        self._losses: dict[int, _Loss] = {}
        self._before: dict[int, TargetResult] = {}  # in the frame that was last finished
        self._frames: list[int] = []
        self._accounts: dict[int, _Account] = defaultdict(_Account)

    def push(self, frame: TrackedFrame) -> Iterator[TrackedFrame]:
        self._update_losses(frame)
        self._waiting.append((frame, self._losses))
        while self._waiting and (
            len(self._waiting) > self._most_waiting
            or not any(loss.pending for loss in self._waiting[0][1].values())
        ):
            yield self._hide(*self._waiting.popleft())

    def finish(self) -> Iterator[TrackedFrame]:
        while self._waiting:
            yield self._hide(*self._waiting.popleft())

    def warnings(self) -> list[str]:
        if self._frames and not self._accounts:
            return [f"There is no target, so {name_frames(self._frames)} went uncovered."]
        lines = []
        for id, account in sorted(self._accounts.items()):
            untracked = set(self._frames).difference(account.tracked)
            for frames, sentence in (
                (account.lost, "Target {} is left uncovered in {}, where it is lost: mark it there."),
                (untracked, "Target {} is left uncovered in {}, where it has no track."),
                (
                    account.unsure.difference(account.lost),
                    "Target {} may show in {}, where its place is in doubt.",
                ),
            ):
                if frames:
                    lines.append(sentence.format(id, name_frames(frames)))
        return lines

    def _update_losses(self, frame: TrackedFrame) -> None:
        earlier, self._losses = self._losses, {}
        for target in frame.targets:
            loss = earlier.get(target.id)
            if target.found:
                if loss and loss.pending:
                    loss.ends.append(target.box)
            elif loss:
                loss.pending = loss.pending and frame.index - loss.since < SHORT_LOSS * self._fps
                self._losses[target.id] = loss
            else:
                self._losses[target.id] = _Loss(frame.index, [target.box])
        for id in earlier.keys() - self._losses.keys():
            earlier[id].pending = False

    def _hide(self, frame: TrackedFrame, losses: dict[int, _Loss]) -> TrackedFrame:
        self._frames.append(frame.index)
        for target in frame.targets:
            account, loss = self._accounts[target.id], losses.get(target.id)
            account.tracked.append(frame.index)
            boxes = [target.box]
            if loss and len(loss.ends) == 2:
                boxes += loss.ends
            elif loss:
                account.lost.append(frame.index)
            if loss or target.doubt:
                account.unsure.add(frame.index)
            if target.keyframe:
                before = self._before.get(target.id)
                if before and before.found and iou(before.box, target.box) < _DRIFTED_BELOW:
                    account.unsure.update(
                        range(account.last_keyframe + 1, frame.index)
                    )  # it drifted in there
                account.last_keyframe = frame.index
            self._paint(frame.image, boxes, WIDE_MARGIN if loss or target.doubt else MARGIN)
        self._before = {target.id: target for target in frame.targets}
        return frame

    def _paint(self, picture: np.ndarray, boxes: list[Box], margin: float) -> None:
        """Cover the one rectangle that holds all the boxes and their margins."""
        size = max(math.sqrt(box.w * box.h) for box in boxes)
        corners = np.reshape([box.xyxy for box in boxes], (-1, 2))
        # A thin box gets more than its own width would give, since the tracker errs alike in every direction.
        reach = margin * np.max([(box.w, box.h) for box in boxes], axis=0).clip(size)
        left, top = np.floor(corners.min(axis=0) - reach).clip(0).astype(int)
        right, bottom = np.ceil(corners.max(axis=0) + reach).clip(0).astype(int)
        patch = picture[top:bottom, left:right]
        if patch.size:
            patch[:] = self._cover(patch, max(size / _CELLS, 4))
