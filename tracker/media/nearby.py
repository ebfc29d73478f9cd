"""Decoded frames round one place in a video, which all of that file's readers share."""

import threading
from dataclasses import dataclass
from pathlib import Path
from weakref import WeakValueDictionary

from tracker.media.libav import av


@dataclass(frozen=True)
class Decoded:
    """A frame as the decoder gave it."""

    index: int
    seconds: float
    frame: av.VideoFrame


class Nearby:
    """Keeps the frames of `window` as they are offered, and frame 0, which every reader needs."""

    def __init__(self) -> None:
        self.window = range(0)
        self._frames: dict[int, Decoded] = {}
        self._lock = threading.Lock()

    def get(self, index: int) -> Decoded | None:
        """A frame, if it is kept."""
        return self._frames.get(index)

    def offer(self, decoded: Decoded) -> None:
        """Keep a frame if it is in the window."""
        with self._lock:
            if self._wants(decoded.index):
                self._frames.setdefault(decoded.index, decoded)

    def move(self, window: range) -> None:
        """Take another window, and let go of the frames outside it."""
        with self._lock:
            self.window = window
            self._frames = {index: kept for index, kept in self._frames.items() if self._wants(index)}

    def _wants(self, index: int) -> bool:
        return index in self.window or (index == 0 and bool(self.window))


_SHARED: WeakValueDictionary[object, Nearby] = WeakValueDictionary()


def version_of(path: Path) -> tuple[object, ...]:
    """What differs between two files, and between two states of one."""
    status = path.stat()
    return path.resolve(), status.st_size, status.st_mtime_ns, status.st_ctime_ns


def nearby_in(version: tuple[object, ...]) -> Nearby:
    """That of a version of a file. It lasts as long as a reader holds it."""
    return _SHARED.setdefault(version, Nearby())
