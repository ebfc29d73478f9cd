"""The trackers that we compare with, each used the way that suits it best."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from operator import attrgetter
from typing import Any

import numpy as np

from tracker.base.box import Box
from tracker.base.errors import DependencyError
from tracker.base.opencv import cv2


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
    """One of OpenCV's trackers, made by `create`."""

    def __init__(self, create: Callable[[], Any], needs_priming: bool = False) -> None:
        self._create, self._needs_priming = create, needs_priming
        self._unused = [create()]  # now, since loading a network's files is no part of the timed `init`

    def init(self, frame: np.ndarray, box: Box) -> None:
        # A second init on one object corrupts the heap in KCF.
        self._tracker = self._unused.pop() if self._unused else self._create()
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


class NanoTrackPeer(Peer):
    """The network of the `neural` preset, without the filter."""

    def __init__(self) -> None:
        from tracker.engine.presets import configure  # The other peers need no compiled kernel.

        self._network = configure("neural", {}).network

    def init(self, frame: np.ndarray, box: Box) -> None:
        from tracker.engine.network.nanotrack import NanoTrack
        from tracker.maths.features.frame import FrameFormat

        assert self._network
        self._format = FrameFormat.of(frame, box)
        self._tracker = NanoTrack(self._network, self._format.read(frame), box)
        self._box = box

    def update(self, frame: np.ndarray) -> Box:
        self._box = self._tracker.look(self._format.read(frame), self._box).box
        return self._box


def _from_contrib(name: str, factory: str) -> OpenCVPeer:
    try:
        create = attrgetter(factory)(cv2)
    except AttributeError:
        raise DependencyError(
            f"{name} needs opencv-contrib-python in place of opencv-python: see docs/install.md"
        ) from None
    return OpenCVPeer(create, needs_priming=name == "opencv-kcf")


def _opencv_nano() -> OpenCVPeer:
    from tracker.engine.network.weights import find_weights

    settings = cv2.TrackerNano.Params()
    settings.backbone, settings.neckhead = map(str, find_weights("nanotrack-v2"))
    return OpenCVPeer(partial(cv2.TrackerNano.create, settings))


_PEERS: dict[str, Callable[[], Any]] = {
    "opencv-kcf": partial(_from_contrib, "opencv-kcf", "TrackerKCF_create"),
    "opencv-csrt": partial(_from_contrib, "opencv-csrt", "TrackerCSRT_create"),
    "opencv-mosse": partial(_from_contrib, "opencv-mosse", "legacy.TrackerMOSSE_create"),
    "dlib": DlibPeer,
    "opencv-nano": _opencv_nano,
    "nanotrack-v3": NanoTrackPeer,
}
PEER_NAMES = tuple(_PEERS)


def create_peer(name: str) -> Any:
    """Make one of `PEER_NAMES`, or say what to install."""
    return _PEERS[name]()
