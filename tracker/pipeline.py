"""The one loop that takes frames from a source, through the trackers, to the outputs."""

import time
from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from tracker.box import Box, BoxLike, as_box, check_overlap
from tracker.errors import InputError, StateError
from tracker.files import Output
from tracker.media.live import is_url
from tracker.media.sources import Source, SourceLike, open_source
from tracker.records import Frame, Mark, Sighting, TrackedFrame
from tracker.trackers.result import Inspection, Result
from tracker.trackers.spec import DEFAULT_PRESET


@dataclass(frozen=True, slots=True, eq=False)
class Step:
    """One frame of `track`.

    Attributes:
        index: The frame's number in the source, from 0.
        time: The source's own time for it, in seconds.
        frame: The picture.
        box: The target, or its last good box while it is lost.
        confidence: From 0 to 1, as in `Result`.
        found: False while the target is lost.
    """

    index: int
    time: float
    frame: np.ndarray
    box: Box
    confidence: float
    found: bool


def track(
    source: SourceLike,
    box: BoxLike,
    *,
    tracker: str = DEFAULT_PRESET,
    start: int = 0,
    end: int | None = None,
    fps: float | None = None,
    **options: Any,
) -> Generator[Step, None, None]:
    """Follow one target through a source, and yield a `Step` for each frame, the start frame included.

    Args:
        source: A video, image folder, glob, multi-page TIFF, stream URL, camera number or iterable of frames.
        box: The target in the start frame, as (x, y, w, h).
        tracker: A preset, as `NAME` or `NAME:option=value,...`.
        start: The first frame, counted from 0.
        end: The first frame left out.
        fps: Replaces the source's own rate and times. Images and arrays have none, and default to 30.
        **options: Passed to the tracker, as in `create`.

    Raises:
        TrackerError: At once for a bad argument or a missing source, and in its turn for a bad frame.
    """
    if not isinstance(tracker, str):
        raise InputError(f"tracker must be a name such as 'kcf', with options as keywords, not {tracker!r}")
    marks = [Mark(start, 1, as_box(box))]
    opened = open_for_tracking(source, tracker, start=start, end=end, fps=fps, **options)
    return _steps(Pipeline(opened, tracker, marks=marks, **options))


def _steps(pipeline: "Pipeline") -> Generator[Step, None, None]:
    with pipeline:
        for frame in pipeline:
            (target,) = frame.targets
            yield Step(frame.index, frame.time, frame.image, target.box, target.confidence, target.found)


def open_for_tracking(
    source: SourceLike, spec: str, *, start: int, end: int | None, fps: float | None, **options: Any
) -> Source:
    """Open a source. A live one does not wait, so the tracker's code is loaded before its first frame."""
    if is_url(source):  # a stream runs from the moment of connecting, and a camera from the first read
        warm_up(spec, **options)
    opened = open_source(source, start=start, end=end, fps=fps)
    if opened.live:
        warm_up(spec, **options)
    return opened


def warm_up(spec: str = DEFAULT_PRESET, **options: Any) -> None:
    """Load, or compile, the code that a tracker runs on 8-bit colour frames, while lost too."""
    from tracker.trackers.presets import create

    frame = np.random.default_rng(0).integers(0, 256, (96, 96, 3), np.uint8)
    tracker = create(spec, **options)
    tracker.init(frame, (32, 32, 32, 32))
    for image in [frame] * 3 + [np.zeros_like(frame)] * 3 + [frame]:
        tracker.update(image)


class Pipeline:
    """Tracks any number of targets through a source. Iterate over it or call `advance`, then close it.

    Targets come from `marks`, each on its frame, and from `add`, `correct` and `remove` between frames. Those
    edit the current frame, so a frame goes to the outputs only when the pipeline leaves it.

    Attributes:
        current: The latest frame, with the edits made so far.
        frames_done: How many frames have been tracked.
        tracking_seconds: The time spent in updates, but for the first, which loads the trackers' code.
    """

    def __init__(
        self,
        source: Source,
        spec: str = DEFAULT_PRESET,
        *,
        marks: Iterable[Mark] = (),
        outputs: Sequence[Output] = (),
        **options: Any,
    ) -> None:
        # Imported this late so that a missing source or a bad output is reported without waiting for numba.
        from tracker.trackers.multi import MultiTracker

        self.source = source
        self.spec = spec
        self.current: TrackedFrame | None = None
        self.frames_done = 0
        self.tracking_seconds = 0.0
        self._updates = 0
        self._outputs = outputs
        self._trackers = MultiTracker(spec, **options)
        self._handles: dict[int, int] = {}  # the user's ids, which may be any, to the MultiTracker's
        self._labels: dict[int, str] = {}  # of every id that has been or will be in use
        self._planned: dict[int, list[Mark]] = defaultdict(list)
        self._past_marks: list[Mark] = []
        self._written_ids: set[int] = set()
        self._unwritten = False
        for mark in marks:
            self._planned[mark.frame].append(mark)
            self._labels[mark.id] = self._labels.get(mark.id) or mark.label

    def __iter__(self) -> Iterator[TrackedFrame]:
        return iter(self.advance, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def stopped(self) -> bool:
        """Whether `stop` has been called."""
        return self.source.interrupted

    @property
    def speed(self) -> float:
        """Frames per second of the trackers alone."""
        return (self._updates - 1) / self.tracking_seconds if self.tracking_seconds else 0.0

    @property
    def marks(self) -> list[Mark]:
        """The user's boxes: those applied so far, then those whose frame is still to come."""
        latest = self.current.marks if self.current and self._unwritten else ()
        return [*self._past_marks, *latest, *self.unreached]

    @property
    def unreached(self) -> list[Mark]:
        """The marks whose frame has not come."""
        return [mark for frame in sorted(self._planned) for mark in self._planned[frame]]

    def advance(self) -> TrackedFrame | None:
        """Write out the current frame and track the next one. Returns None at the end."""
        self._write()
        frame = self.source.read()
        if frame is None:
            return None
        if self.current is None:
            self._check_planned(frame)
        results = self._update(frame.image) if self._handles else {}
        targets = tuple(self._sighting(id, results[handle]) for id, handle in sorted(self._handles.items()))
        self.current = TrackedFrame(frame.index, frame.time, frame.image, targets)
        for mark in self._planned.pop(frame.index, ()):
            self._apply(mark.id, mark.box)
        self.frames_done += 1
        self._unwritten = True
        return self.current

    def add(self, box: BoxLike) -> int:
        """Start a target on the current frame, and return its id."""
        id = max(self._labels, default=0) + 1
        self._apply(id, as_box(box))
        return id

    def correct(self, id: int, box: BoxLike) -> None:
        """Move a target to a box on the current frame."""
        self._handle(id)
        self._apply(id, as_box(box))

    def remove(self, id: int) -> None:
        """End a target, so that the frame before the current one is its last."""
        self._handle(id)
        self._apply(id, None)

    def switch(self, spec: str) -> None:
        """Go on with every target under another preset."""
        self._trackers.switch(spec, self._frame().image)
        self.spec = spec

    def inspect(self, id: int) -> Inspection:
        """The inside of a target's filter."""
        return self._trackers.inspect(self._handle(id))

    def stop(self) -> None:
        """Make `advance` report the end, even while it waits for a frame. Safe in a signal handler."""
        self.source.interrupt()

    def close(self) -> None:
        """Write out the current frame, finish every output even if one fails, and release the source."""
        with ExitStack() as stack:
            stack.callback(self.source.close)
            for output in self._outputs:
                stack.callback(output.close)
            self._write()

    def _frame(self) -> TrackedFrame:
        if self.current is None:
            raise StateError("there is no frame yet: call advance first")
        return self.current

    def _handle(self, id: int) -> int:
        if id not in self._handles:
            raise InputError(f"there is no target with the id {id!r}")
        return self._handles[id]

    def _update(self, image: np.ndarray) -> dict[int, Result]:
        began = time.perf_counter()
        results = self._trackers.update(image)
        if self._updates:
            self.tracking_seconds += time.perf_counter() - began
        self._updates += 1
        return results

    def _sighting(self, id: int, result: Result) -> Sighting:
        return Sighting(id, result.box, result.confidence, result.found, self._labels[id])

    def _check_planned(self, frame: Frame) -> None:
        """Refuse a misplaced box now, not an hour into the run."""
        height, width = frame.image.shape[:2]
        for mark in self.unreached:
            if mark.box is not None:
                check_overlap(mark.box, width, height, f" of target {mark.id} on frame {mark.frame}")

    def _apply(self, id: int, box: Box | None) -> None:
        frame = self._frame()
        if box is None:
            if id in self._handles:
                self._trackers.remove(self._handles.pop(id))
        elif id in self._handles:
            self._trackers.correct(self._handles[id], frame.image, box)
        else:
            self._handles[id] = self._trackers.add(frame.image, box)
        label = self._labels.setdefault(id, "")
        targets = [target for target in frame.targets if target.id != id]
        if box is not None:
            targets.append(Sighting(id, box, 1.0, True, label, keyframe=True))
        marks = tuple(mark for mark in frame.marks if mark.id != id)
        if (
            box is not None or id in self._written_ids
        ):  # a target that never reached an output leaves no trace
            marks += (Mark(frame.index, id, box, label),)
        self.current = replace(
            frame, targets=tuple(sorted(targets, key=lambda target: target.id)), marks=marks
        )

    def _write(self) -> None:
        if self._unwritten:
            self._unwritten = False
            frame = self._frame()
            self._past_marks += frame.marks
            self._written_ids.update(mark.id for mark in frame.marks)
            with ExitStack() as stack:  # so that one failing output costs the others nothing
                for output in reversed(self._outputs):
                    stack.callback(output.write, frame)
