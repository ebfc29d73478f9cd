"""Frames that wait to be read, as those of a file do."""

from collections.abc import Callable, Iterable
from typing import Protocol

import numpy as np

from tracker.base.records import Frame
from tracker.media.readers import Frames

DEFAULT_FPS = 30.0  # for frames that come without times


class Recording(Protocol):
    """Frames that can be read from any place, in either direction, by one reader at a time."""

    @property
    def times(self) -> np.ndarray:
        """The time of every frame, in seconds from the first."""

    def forwards(self, start: int, stop: int | None) -> Frames:
        """The frames from `start` to `stop - 1`, or to the end."""

    def backwards(self, start: int, stop: int) -> Frames:
        """The frames from `stop - 1` down to `start`."""

    def close(self) -> None:
        """Release the file."""


class Stills:
    """A recording of pictures that each stand alone.

    Args:
        count: How many there are.
        load: Gives the picture with a number.
        close: Releases what they come from.
        fault: Raised on reading past the last, if more are missing.
    """

    def __init__(
        self,
        count: int,
        load: Callable[[int], np.ndarray],
        close: Callable[[], None] = lambda: None,
        fault: Exception | None = None,
    ) -> None:
        self.times = np.arange(count) / DEFAULT_FPS
        self.close = close
        self._load, self._fault = load, fault

    def forwards(self, start: int, stop: int | None) -> Frames:
        yield from self._frames(range(len(self.times))[start:stop])
        if self._fault and (stop is None or stop > len(self.times)):
            raise self._fault

    def backwards(self, start: int, stop: int) -> Frames:
        return self._frames(reversed(range(start, stop)))

    def _frames(self, indices: Iterable[int]) -> Frames:
        for index in indices:
            yield Frame(index, index / DEFAULT_FPS, self._load(index))
