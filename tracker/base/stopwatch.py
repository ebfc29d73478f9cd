"""Timing of a step that repeats."""

import time


class Stopwatch:
    """Times each `with` block but the first, in which code may still be loaded.

    Attributes:
        seconds: The time spent in the timed blocks.
    """

    def __init__(self) -> None:
        self.seconds = 0.0
        self._blocks = 0
        self._began = 0.0

    def __enter__(self) -> None:
        self._began = time.perf_counter()

    def __exit__(self, *exception: object) -> None:
        if self._blocks:
            self.seconds += time.perf_counter() - self._began
        self._blocks += 1

    @property
    def rate(self) -> float:
        """Blocks a second, or 0 until one has been timed."""
        return (self._blocks - 1) / self.seconds if self.seconds else 0.0
