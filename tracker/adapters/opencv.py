"""OpenCV's tracker interface, on any OpenCV wheel: `fast` stands behind KCF and `accurate` behind CSRT."""

import warnings
from types import SimpleNamespace
from typing import Any, ClassVar, Self

import numpy as np

from tracker.base.box import Box, BoxLike, as_box
from tracker.base.opencv import cv2
from tracker.engine.presets import create

__all__ = [
    "TRACKER_KCF_CN",
    "TRACKER_KCF_CUSTOM",
    "TRACKER_KCF_GRAY",
    "MultiTracker",
    "MultiTracker_create",
    "TrackerCSRT",
    "TrackerCSRT_Params",
    "TrackerCSRT_create",
    "TrackerKCF",
    "TrackerKCF_CN",
    "TrackerKCF_CUSTOM",
    "TrackerKCF_GRAY",
    "TrackerKCF_Params",
    "TrackerKCF_create",
    "legacy",
]

# The values of `desc_pca` and `desc_npca` in KCF's parameters, under both of OpenCV's spellings.
TrackerKCF_GRAY = TRACKER_KCF_GRAY = 1
TrackerKCF_CN = TRACKER_KCF_CN = 2
TrackerKCF_CUSTOM = TRACKER_KCF_CUSTOM = 4

_Image = np.ndarray | cv2.UMat


def _to_frame(image: _Image) -> np.ndarray:
    return image.get() if isinstance(image, cv2.UMat) else image


class _Params(SimpleNamespace):
    """Takes any attribute, so that code which fills in OpenCV's parameters runs without a contrib wheel."""


class _Adapter:
    """What OpenCV's current and legacy trackers have in common."""

    Params = _Params
    _preset: ClassVar[str]
    _clips: ClassVar[bool]  # whether OpenCV's tracker of this name keeps its box inside the frame

    def __init__(self, parameters: object = None, **options: Any) -> None:
        if parameters is not None:
            warnings.warn(
                f"OpenCV's tracker parameters are ignored, since the {self._preset!r} preset is another "
                "algorithm: pass its options as keywords, such as lost_below=0.3",
                stacklevel=2,
            )
        self._tracker = create(self._preset, **options)
        self._score = -1.0

    @classmethod
    def create(cls, parameters: object = None, **options: Any) -> Self:
        """Make a tracker. OpenCV's `parameters` are ignored with a warning; `options` are the preset's."""
        return cls(parameters, **options)

    def getTrackingScore(self) -> float:
        """The latest frame's confidence, from 0 to 1, or -1 before `init`."""
        return self._score

    def _start(self, image: _Image, box: BoxLike) -> None:
        self._tracker.init(_to_frame(image), box)
        self._score = 1.0

    def _locate(self, image: _Image) -> Box | None:
        frame = _to_frame(image)
        result = self._tracker.update(frame)
        self._score = result.confidence
        if not result.found:
            return None
        if not self._clips:
            return result.box
        height, width = frame.shape[:2]
        left, top, right, bottom = result.box.xyxy
        box = Box.from_xyxy(max(left, 0), max(top, 0), min(right, width), min(bottom, height))
        return box if min(box.w, box.h) > 0.5 else None


class _Tracker(_Adapter):
    def init(self, image: _Image, boundingBox: BoxLike) -> None:
        """Start, or start again, on the box (x, y, w, h)."""
        self._start(image, boundingBox)

    def update(self, image: _Image) -> tuple[bool, tuple[int, int, int, int]]:
        """Whether the target is found, and its box in whole pixels, which is all zeros while it is lost."""
        box = self._locate(image)
        if box is None:
            return False, (0, 0, 0, 0)
        left, top, right, bottom = map(round, box.xyxy)
        return True, (left, top, max(right - left, 1), max(bottom - top, 1))


class _LegacyTracker(_Adapter):
    def init(self, image: _Image, boundingBox: BoxLike) -> bool:
        """Start, or start again, on the box (x, y, w, h). Gives True: bad input raises."""
        self._start(image, boundingBox)
        return True

    def update(self, image: _Image) -> tuple[bool, tuple[float, ...]]:
        """Whether the target is found, and its box, which is all zeros before `init` and while it is lost."""
        box = self._locate(image) if self._score >= 0 else None
        return (False, (0.0, 0.0, 0.0, 0.0)) if box is None else (True, tuple(box))


class TrackerKCF(_Tracker):
    """`cv2.TrackerKCF`, with the `fast` preset behind it."""

    _preset, _clips = "fast", True


class TrackerCSRT(_Tracker):
    """`cv2.TrackerCSRT`, with the `accurate` preset behind it."""

    _preset, _clips = "accurate", False


class _LegacyKCF(_LegacyTracker):
    _preset, _clips = TrackerKCF._preset, TrackerKCF._clips


class _LegacyCSRT(_LegacyTracker):
    _preset, _clips = TrackerCSRT._preset, TrackerCSRT._clips


class MultiTracker:
    """`cv2.legacy.MultiTracker`. It takes any tracker with OpenCV's `init` and `update`, OpenCV's own too."""

    def __init__(self) -> None:
        self._trackers: list[Any] = []
        self._boxes: list[BoxLike] = []

    @classmethod
    def create(cls) -> Self:
        """Make one with no targets."""
        return cls()

    def add(self, newTracker: Any, image: _Image, boundingBox: BoxLike) -> bool:
        """Start `newTracker` on the box (x, y, w, h), and say whether it accepted."""
        box = as_box(boundingBox)
        if newTracker.init(image, boundingBox) is False:
            return False
        self._trackers.append(newTracker)
        self._boxes.append(box)
        return True

    def update(self, image: _Image) -> tuple[bool, np.ndarray]:
        """Whether every target is found, and the boxes as `getObjects` gives them."""
        outcomes = [tracker.update(image) for tracker in self._trackers]
        self._boxes = [box for _, box in outcomes]
        return all(found for found, _ in outcomes), self.getObjects()

    def getObjects(self) -> np.ndarray:
        """The latest boxes as an (N, 4) float array in the order of adding, with zeros for a lost target."""
        return np.array(self._boxes, dtype=np.float64).reshape(-1, 4)


TrackerKCF_create = TrackerKCF.create
TrackerCSRT_create = TrackerCSRT.create
MultiTracker_create = MultiTracker.create
TrackerKCF_Params = TrackerCSRT_Params = _Params

legacy = SimpleNamespace(
    MultiTracker=MultiTracker,
    MultiTracker_create=MultiTracker.create,
    TrackerCSRT=_LegacyCSRT,
    TrackerCSRT_create=_LegacyCSRT.create,
    TrackerKCF=_LegacyKCF,
    TrackerKCF_create=_LegacyKCF.create,
)
