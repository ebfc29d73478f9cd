"""The targets of a run, under the user's ids and labels, and the user's edits to them."""

import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from tracker.base.box import Box, BoxLike, as_box, check_overlap
from tracker.base.errors import InputError, StateError
from tracker.base.records import Frame
from tracker.engine.result import Inspection
from tracker.results.answers import Mark, TargetResult, TrackedFrame, values_of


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


class Targets:
    """Follows `marks`, each from its frame, and takes edits on the current frame.

    Attributes:
        spec: The preset in use, with its options.
        stopwatch: Times the trackers' updates.
    """

    def __init__(self, spec: str, marks: Iterable[Mark] = (), **options: Any) -> None:
        # Imported this late so that a missing source or a bad output is reported without waiting for numba.
        from tracker.engine.multi.group import MultiTracker

        self.spec = spec
        self.stopwatch = Stopwatch()
        self._trackers = MultiTracker(spec, **options)
        self._current: TrackedFrame | None = None
        self._unsettled = False
        self._tracker_ids: dict[int, int] = {}  # the user's ids, which may be any, to the MultiTracker's
        self._labels: dict[int, str] = {}  # of every id that has been or will be in use
        self._planned: dict[int, list[Mark]] = defaultdict(list)
        self._settled_marks: list[Mark] = []
        self._settled_ids: set[int] = set()
        for mark in marks:
            self._planned[mark.frame].append(mark)
            self._labels[mark.id] = self._labels.get(mark.id) or mark.label

    @property
    def current(self) -> TrackedFrame:
        """The latest frame, with the edits made so far."""
        if self._current is None:
            raise StateError("there is no frame yet")
        return self._current

    @property
    def marks(self) -> list[Mark]:
        """The user's boxes: those applied so far, then those whose frame is still to come."""
        return [*self._settled_marks, *(self.current.marks if self._unsettled else ()), *self.unreached]

    @property
    def unreached(self) -> list[Mark]:
        """The marks whose frame has not come."""
        return [mark for frame in sorted(self._planned) for mark in self._planned[frame]]

    def follow(self, frame: Frame) -> TrackedFrame:
        """Track every target into the next frame, and apply that frame's marks."""
        if self._current is None:
            self._check_planned(frame)
        answers = []
        if self._tracker_ids:
            with self.stopwatch:
                results = self._trackers.update(frame.image)
            for id, tracker_id in sorted(self._tracker_ids.items()):
                answers.append(TargetResult(*values_of(results[tracker_id]), id=id, label=self._labels[id]))
        self._current = TrackedFrame(frame.index, frame.time, frame.image, tuple(answers))
        for mark in self._planned.pop(frame.index, ()):
            self._apply(mark.id, mark.box)
        self._unsettled = True
        return self._current

    def settle(self) -> TrackedFrame | None:
        """End the editing of the current frame, and return it. None if that has been done."""
        if not self._unsettled:
            return None
        self._unsettled = False
        self._settled_marks += self.current.marks
        self._settled_ids.update(mark.id for mark in self.current.marks)
        return self.current

    def add(self, box: BoxLike, label: str = "") -> int:
        """Start a target on the current frame, and return its id."""
        id = max(self._labels, default=0) + 1
        self._apply(id, as_box(box), label)
        return id

    def correct(self, id: int, box: BoxLike) -> None:
        """Move a target to a box on the current frame."""
        self._check_present(id)
        self._apply(id, as_box(box))

    def remove(self, id: int) -> None:
        """End a target, so that the frame before the current one is its last."""
        self._check_present(id)
        self._apply(id, None)

    def note_sighting(self, box: Box) -> None:
        """Keep a detector's box with the current frame, so that it is hidden whatever the trackers say."""
        self._current = replace(self.current, sightings=(*self.current.sightings, box))

    def switch(self, spec: str) -> None:
        """Go on with every target under another preset."""
        self._trackers.switch(spec, self.current.image)
        self.spec = spec

    def inspect(self, id: int) -> Inspection:
        """The inside of a target's filter."""
        self._check_present(id)
        return self._trackers.inspect(self._tracker_ids[id])

    def _check_present(self, id: int) -> None:
        if id not in self._tracker_ids:
            raise InputError(f"there is no target with the id {id!r}")

    def _check_planned(self, frame: Frame) -> None:
        """Refuse a misplaced box now, not an hour into the run."""
        height, width = frame.image.shape[:2]
        for mark in self.unreached:
            if mark.box is not None:
                check_overlap(mark.box, width, height, f" of target {mark.id} on frame {mark.frame}")

    def _apply(self, id: int, box: Box | None, label: str = "") -> None:
        frame = self.current
        if box is None:
            if id in self._tracker_ids:
                self._trackers.remove(self._tracker_ids.pop(id))
        elif id in self._tracker_ids:
            self._trackers.correct(self._tracker_ids[id], frame.image, box)
        else:
            self._tracker_ids[id] = self._trackers.add(frame.image, box)
        label = self._labels.setdefault(id, label)
        targets = [target for target in frame.targets if target.id != id]
        if box is not None:
            angle = next((target.angle for target in frame.targets if target.id == id), 0.0)
            targets.append(
                TargetResult(box, 1.0, True, (0.0, 0.0), box.center, angle, id=id, label=label, keyframe=True)
            )
        marks = tuple(mark for mark in frame.marks if mark.id != id)
        # A target that is removed on the frame where it was added leaves no trace.
        if box is not None or id in self._settled_ids:
            marks += (Mark(frame.index, id, box, label),)
        targets.sort(key=lambda target: target.id)
        self._current = replace(frame, targets=tuple(targets), marks=marks)
