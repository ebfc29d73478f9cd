"""OpenCV's and dlib's trackers, each used the way that suits it best."""

from importlib import import_module
from operator import attrgetter
from typing import Any

import numpy as np

from tracker.box import Box
from tracker.errors import DependencyError
from tracker.opencv import cv2

_OPENCV_FACTORIES = {
    "opencv-kcf": "TrackerKCF_create",
    "opencv-csrt": "TrackerCSRT_create",
    "opencv-mosse": "legacy.TrackerMOSSE_create",
}
PEER_NAMES = (*_OPENCV_FACTORIES, "dlib")


class Peer:
    """A tracker that takes only 8-bit frames."""

    _gain: float | None = None

    def prepare(self, frame: np.ndarray) -> np.ndarray:
        """Convert a frame, outside the timed part. The first frame's brightest value becomes 255."""
        if frame.dtype == np.uint8:
            return frame
        self._gain = self._gain or 255 / (float(frame.max()) or 1)
        return cv2.convertScaleAbs(frame, alpha=self._gain)


class OpenCVPeer(Peer):
    """One of the trackers in OpenCV's contrib wheels."""

    def __init__(self, name: str) -> None:
        try:
            self._create = attrgetter(_OPENCV_FACTORIES[name])(cv2)
        except AttributeError:
            raise DependencyError(
                f"{name} needs opencv-contrib-python in place of opencv-python: see docs/install.md"
            ) from None
        self._needs_priming = name == "opencv-kcf"

    def init(self, frame: np.ndarray, box: Box) -> None:
        self._tracker = self._create()  # a second init on one object corrupts the heap in KCF
        self._tracker.init(frame, (round(box.x), round(box.y), max(round(box.w), 1), max(round(box.h), 1)))
        if self._needs_priming:  # KCF learns in its first update, and does not move the box there
            self._tracker.update(frame)

    def update(self, frame: np.ndarray) -> tuple[bool, Any]:
        try:
            return self._tracker.update(frame)
        except cv2.error:  # they assert when the box has left the picture or shrunk to nothing
            return False, None


class DlibPeer(Peer):
    """dlib's `correlation_tracker`, which takes RGB and never reports a loss."""

    def __init__(self) -> None:
        try:
            self._dlib = import_module("dlib")
        except ImportError as error:
            raise DependencyError(f"the tracker dlib needs pip install dlib-bin ({error})") from error

    def prepare(self, frame: np.ndarray) -> np.ndarray:
        return cv2.cvtColor(super().prepare(frame), cv2.COLOR_BGR2RGB)

    def init(self, frame: np.ndarray, box: Box) -> None:
        self._tracker = self._dlib.correlation_tracker()
        # Its rectangles end on their last pixel, not after it.
        left, top, right, bottom = box.xyxy
        self._tracker.start_track(frame, self._dlib.drectangle(left, top, right - 1, bottom - 1))

    def update(self, frame: np.ndarray) -> Box:
        self._tracker.update(frame)
        position = self._tracker.get_position()
        return Box(position.left(), position.top(), position.width(), position.height())


def create_peer(name: str) -> OpenCVPeer | DlibPeer:
    """Make one of `PEER_NAMES`, or say what to install."""
    return DlibPeer() if name == "dlib" else OpenCVPeer(name)
