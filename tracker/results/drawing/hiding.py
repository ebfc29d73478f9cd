"""Hiding targets, and keeping account of every frame in which that may have failed."""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from tracker.base.box import Box, box_round, iou
from tracker.base.opencv import cv2
from tracker.media.cuts import CutDetector
from tracker.results.answers import TargetResult, TrackedFrame
from tracker.results.drawing.spans import name_frames
from tracker.results.reach import RECENT, reach

MARGIN = 0.25  # on each side, as a share of the box's size
WIDE_MARGIN = 0.75  # while in doubt or lost
_SURE, _SURE_AFTER_A_CUT = 0.65, 0.85  # the confidence at which a forward run trusts a box
_MOST_LAG = 2.0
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
class _Account:
    """One target's frames: those in which it is covered, those covered widely, and those to check."""

    covered: list[int] = field(default_factory=list)
    widely: list[int] = field(default_factory=list)
    drifted: list[int] = field(default_factory=list)
    last_keyframe: int = -1
    recent: deque[Box] = field(default_factory=lambda: deque(maxlen=RECENT))  # Sure boxes, in a forward run.
    unsure_for: float = 0  # Frames since the last of those.
    smallest: float = math.inf  # Its size, since the last key frame.

    def allow_for_growth(self, target: TargetResult) -> Box:
        """A tracker's box lags behind a target that grows, by up to as much again as it has grown."""
        size = math.sqrt(target.box.w * target.box.h)
        self.smallest = size if target.keyframe else min(self.smallest, size)
        zoom = min(max(size / self.smallest / (1 + MARGIN / 2), 1.0), _MOST_LAG)
        x, y = target.box.center
        return box_round(x, y, zoom * target.box.w, zoom * target.box.h)


class Hider:
    """Covers every target's box, and wherever else it may be.

    To begin in the middle of a video, it needs each target's `smallest` size since its last key frame.
    """

    def __init__(self, cover: Cover, smallest: Mapping[int, float] | None = None) -> None:
        self._cover, self._cuts = cover, CutDetector()
        self._frames: list[int] = []
        self._accounts: dict[int, _Account] = defaultdict(_Account)
        for id, size in (smallest or {}).items():
            self._accounts[id].smallest = size

    def push(self, frame: TrackedFrame) -> Iterator[TrackedFrame]:
        self._frames.append(frame.index)
        areas = self._foresee(frame) if frame.whereabouts is None else frame.whereabouts
        boxes = {target.id: self._accounts[target.id].allow_for_growth(target) for target in frame.targets}
        # A loss that the user has accepted is still covered widely, but is nothing to warn of.
        accepted = {one.id for one in frame.targets if frame.whereabouts is not None and not one.doubt}
        for id in sorted(boxes.keys() | areas.keys()):
            self._accounts[id].covered.append(frame.index)
            if id in areas:
                self._accounts[id].widely += [frame.index] * (id not in accepted)
                self._paint(frame.image, areas[id], 0.0)
            if id in boxes:
                self._paint(frame.image, boxes[id], WIDE_MARGIN if id in areas else MARGIN)
        yield frame

    def finish(self) -> Iterator[TrackedFrame]:
        return iter(())

    def warnings(self) -> list[str]:
        if self._frames and not self._accounts:
            return [f"There is no target, so {name_frames(self._frames)} went uncovered."]
        return [
            f"Target {id} {what} in {name_frames(frames)}, where {why}."
            for id, account in sorted(self._accounts.items())
            for frames, what, why in (
                (set(self._frames).difference(account.covered), "is left uncovered", "it has no track"),
                (account.widely, "is covered wherever it may be", "its place is in doubt"),
                (account.drifted, "may show", "its box drifted before you corrected it"),
            )
            if frames
        ]

    def _foresee(self, frame: TrackedFrame) -> dict[int, Box]:
        """Whereabouts for a forward run: ever wider round the last sure box, and everywhere after a cut."""
        areas, cut = {}, self._cuts.is_cut(frame.image)
        for target in frame.targets:
            account = self._accounts[target.id]
            if target.keyframe:
                if (
                    account.recent
                    and not account.unsure_for
                    and iou(account.recent[-1], target.box) < _DRIFTED_BELOW
                ):
                    account.drifted += range(account.last_keyframe + 1, frame.index)
                account.last_keyframe = frame.index
            least = _SURE_AFTER_A_CUT if cut or math.isinf(account.unsure_for) else _SURE
            if not account.recent or (target.found and target.confidence >= least):
                if account.recent and (account.unsure_for or target.keyframe):  # A leap is not its motion.
                    leap = np.subtract(target.box, account.recent[-1])
                    account.recent = deque((Box(*(leap + box)) for box in account.recent), RECENT)
                account.recent.append(target.box)
                account.unsure_for = 0
            else:
                account.unsure_for += math.inf if cut else 1
                corners = reach(np.array(account.recent), account.unsure_for)
                areas[target.id] = Box.from_xyxy(*corners.clip(0, frame.image.shape[1::-1] * 2))
        return areas

    def _paint(self, picture: np.ndarray, box: Box, margin: float) -> None:
        size = math.sqrt(box.w * box.h)
        # A thin box gets more than its own width would give, since the tracker errs alike in every direction.
        across, down = margin * max(box.w, size), margin * max(box.h, size)
        left, top = max(math.floor(box.x - across), 0), max(math.floor(box.y - down), 0)
        right, bottom = max(math.ceil(box.x + box.w + across), 0), max(math.ceil(box.y + box.h + down), 0)
        patch = picture[top:bottom, left:right]
        if patch.size:
            patch[:] = self._cover(patch, max(size / _CELLS, 4))
