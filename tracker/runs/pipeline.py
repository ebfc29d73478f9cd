"""The forward loop, which takes frames from a source, through the trackers, to the outputs."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, Self

from tracker.engine.spec import DEFAULT_PRESET
from tracker.media.source import Source
from tracker.results.answers import Mark, TrackedFrame
from tracker.runs.targets import Targets


class Pipeline:
    """Tracks any number of targets through a source. Iterate over it or call `advance`, then close it.

    Between frames, `targets` may be edited. That changes the current frame, so a frame goes to the output
    only when the pipeline leaves it. A `finder` edits each frame first.
    """

    def __init__(
        self,
        source: Source,
        spec: str = DEFAULT_PRESET,
        *,
        marks: Iterable[Mark] = (),
        output: Callable[[TrackedFrame], object] = lambda frame: None,
        finder: Callable[[Targets], object] = lambda targets: None,
        **options: Any,
    ) -> None:
        self.source = source
        self.targets = Targets(spec, marks, **options)
        self.frames_done = 0
        self._output, self._finder = output, finder

    def __iter__(self) -> Iterator[TrackedFrame]:
        return iter(self.advance, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def spec(self) -> str:
        """The preset in use, with its options."""
        return self.targets.spec

    @property
    def speed(self) -> float:
        """Frames per second of the trackers alone."""
        return self.targets.stopwatch.rate

    @property
    def marks(self) -> list[Mark]:
        """The user's boxes, those still to come included."""
        return self.targets.marks

    @property
    def unreached(self) -> list[Mark]:
        """The marks whose frame has not come."""
        return self.targets.unreached

    @property
    def stopped(self) -> bool:
        """Whether `stop` has been called."""
        return self.source.interrupted

    def advance(self) -> TrackedFrame | None:
        """Write out the current frame and track the next. At the end of a file, the last stays editable."""
        if self.source.live:  # the next frame may be long in coming
            self._write()
        frame = self.source.read()
        if frame is None:
            return None
        self._write()
        self.targets.follow(frame)
        self._finder(self.targets)
        self.frames_done += 1
        return self.targets.current

    def stop(self) -> None:
        """Make `advance` report the end, even while it waits for a frame. Safe in a signal handler."""
        self.source.interrupt()

    def close(self) -> None:
        """Write out the current frame, and release the source."""
        with self.source:
            self._write()

    def _write(self) -> None:
        if frame := self.targets.settle():
            self._output(frame)
