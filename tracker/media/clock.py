"""When each frame was taken, and when it is played."""

from dataclasses import dataclass
from typing import Any

import numpy as np

DEFAULT_FPS = 30.0  # at which frames play that have no rate of their own
LONGEST_PAUSE = 10.0  # seconds; FFmpeg takes a longer one for a jump of the clock
_LONGEST_STEP_BACK = 0.1  # seconds, likewise


@dataclass(frozen=True)
class Clock:
    """Turns the times that a source gives its frames into those at which they were taken.

    Attributes:
        rate: The frames a second at which the source plays.
        recorded: Whether its times are real. If not, they are the frames' numbers over `rate`.
        slowdown: How many times longer it takes to play than it took to film.
        fps: The rate at which the user says that it was filmed, which replaces all of the above.
    """

    rate: float = DEFAULT_FPS
    recorded: bool = False
    slowdown: float = 1.0
    fps: float | None = None

    @property
    def known(self) -> bool:
        """Whether speeds can be measured by it."""
        return self.recorded or self.fps is not None

    def taken(self, index: Any, own: Any) -> Any:
        """Seconds from the first frame, from a frame's number and its own time, or from arrays of them."""
        if self.fps is None:
            return own / self.slowdown
        return (index if self.recorded else np.rint(own * self.rate)) / self.fps


class SteadyTime:
    """Makes a stream's times rise from 0, through gaps, repeats and jumps of its clock.

    Args:
        period: The usual seconds between two frames.
        may_leap: Whether the format's clock can jump forwards, as that of joined recordings does.

    Attributes:
        offsets: What is added to the stream's own times, for each stretch between two jumps so far.
    """

    def __init__(self, period: float, *, may_leap: bool) -> None:
        self.offsets = [0.0]
        self._period = self._step = period
        self._longest_pause = period + LONGEST_PAUSE if may_leap else np.inf
        self._seconds = -period
        self._own: float | None = None

    def __call__(self, own: float | None) -> float:
        """The next frame's time, from its own in seconds since the first's, if it has one."""
        expected = self._seconds + self._step
        if own is not None:
            if self._own is not None and not -_LONGEST_STEP_BACK <= own - self._own <= self._longest_pause:
                self.offsets.append(expected - own)
            self._own = own
            if (seconds := own + self.offsets[-1]) > self._seconds:
                expected, self._step = seconds, min(seconds - self._seconds, self._period)
        self._seconds = expected
        return expected
