"""Frames that wait to be read, as those of a file do."""

from collections.abc import Callable, Iterable
from typing import Protocol

import numpy as np

from tracker.base.records import Frame
from tracker.media.clock import DEFAULT_FPS, Clock
from tracker.media.readers import Frames


class Recording(Protocol):
    """Frames that can be read from any place, in either direction, by one reader at a time."""

    clock: Clock

    @property
    def times(self) -> np.ndarray:
        """Its own time for every frame, in seconds from the first."""

    def forwards(self, start: int, stop: int | None) -> Frames:
        """The frames from `start` to `stop - 1`, or to the end."""

    def backwards(self, start: int, stop: int) -> Frames:
        """The frames from `stop - 1` down to `start`."""

    def close(self) -> None:
        """Release the file."""


class Stills:
    """A recording of pictures that each stand alone.

    Args:
        numbers: Each one's place in the sequence, from 0, which skips those that are missing.
        load: Gives the Nth picture.
        close: Releases what they come from.
        fault: Raised on reading past the last, if more are missing.
        times: When each was taken, if that is recorded.
    """

    def __init__(
        self,
        numbers: np.ndarray,
        load: Callable[[int], np.ndarray],
        close: Callable[[], None] = lambda: None,
        fault: Exception | None = None,
        times: np.ndarray | None = None,
    ) -> None:
        self.times = numbers / DEFAULT_FPS if times is None else times
        self.clock = Clock(recorded=times is not None)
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
            yield Frame(index, float(self.times[index]), self._load(index))
