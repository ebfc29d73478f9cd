"""All that the user has decided, as a value that an edit replaces and never changes."""

import numbers
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from typing import Self

import numpy as np

from tracker.base.box import Box, as_box, check_overlap
from tracker.base.errors import InputError
from tracker.base.limits import MAX_ID
from tracker.results.answers import Mark
from tracker.results.formats.cvattask import Task
from tracker.results.measuring.calibration import Calibration
from tracker.runs.project.answers import Answer
from tracker.runs.project.pieces import pieces_of, samples_of
from tracker.runs.tracks.footage import Footage
from tracker.runs.tracks.sightings import NO_SIGHTINGS
from tracker.runs.tracks.track import Track


@dataclass(frozen=True, eq=False)
class Target:
    """A target's label, its marks by frame, and the answers to its doubts. None marks it absent on a frame.

    Attributes:
        found: The tracks that a finder gave, in order.
        search: The key of the search that found it.
        sightings: The detections that were linked into it. They are hidden until it is deleted.
        from_task: Whether it is the track of the same id in the project's CVAT task.
        kept: Whether it stays visible in a run that hides.
    """

    label: str = ""
    marks: Mapping[int, Box | None] = field(default_factory=dict)
    answers: tuple[Answer, ...] = ()
    found: tuple[Track, ...] = ()
    search: str = ""
    sightings: np.ndarray = field(default_factory=lambda: NO_SIGHTINGS)
    from_task: bool = False
    kept: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.label, str):
            raise InputError(f"a label must be text, not {self.label!r}")

    @cached_property
    def boxes(self) -> dict[int, Box]:
        """The marks that have a box."""
        return {frame: box for frame, box in self.marks.items() if box}

    @cached_property
    def pieces(self) -> tuple[Track, ...]:
        """What its marks leave of the found tracks."""
        accepted = {frame for one in self.answers if one.right for frame in one.boxes[:, 0].tolist()}
        return pieces_of(self.found, self.marks, accepted)

    @cached_property
    def anchors(self) -> dict[int, Box | None]:
        """The boxes that tracking starts from, and the frames where it stops: marks, and the pieces' ends."""
        ends = {frame: piece.box_on(frame) for piece in self.pieces for frame in (piece.first, piece.last)}
        return {**self.marks, **ends}

    @cached_property
    def extent(self) -> range:
        """The frames from the first anchor that has a box to the last."""
        boxed = [frame for frame, box in self.anchors.items() if box]
        return range(min(boxed, default=0), max(boxed, default=-1) + 1)

    @cached_property
    def standing_answers(self) -> list[Answer]:
        """Those that no mark overrules."""
        marks = self.boxes.items()
        return [one for one in self.answers if not any(one.is_overruled_by(*mark) for mark in marks)]


@dataclass(frozen=True, eq=False)
class Edits:
    """The user's part of a project.

    Attributes:
        spec: The preset, with its options.
        targets: By id.
        fps: The rate at which the source was filmed, if the user gave it.
        dismissed: Some (frame, x, y, w, h) of each deleted found target, so that it is not found again.
        searches: The key of each search that was made, with its sightings that belong to no target.
        task: The CVAT file that marks came from.
    """

    spec: str
    targets: Mapping[int, Target] = field(default_factory=dict)
    calibration: Calibration = field(default_factory=Calibration)
    fps: float | None = None
    dismissed: tuple[np.ndarray, ...] = ()
    searches: Mapping[str, np.ndarray] = field(default_factory=dict)
    task: Task | None = None

    @property
    def has_strays(self) -> bool:
        """Whether a detector saw anything that is part of no target."""
        return any(map(len, self.searches.values()))

    def target(self, id: int) -> Target:
        """The target with an id, which must exist."""
        if not isinstance(id, numbers.Integral) or int(id) not in self.targets:
            raise InputError(f"there is no target with the id {id!r}")
        return self.targets[id]

    def with_marks(self, marks: Iterable[Mark], footage: Footage) -> Self:
        """With these marks set, and with any new targets that they name."""
        changed: dict[int, dict[int, Box | None]] = {}
        labels: dict[int, str] = {}
        for mark in marks:
            _check(mark, footage)
            if mark.id not in changed:
                target = self.targets.get(mark.id, Target())
                changed[mark.id], labels[mark.id] = dict(target.marks), target.label
            changed[mark.id][int(mark.frame)] = mark.box
            labels[mark.id] = mark.label or labels[mark.id]
        earlier = {id: self.targets.get(id, Target()) for id in changed}
        return self._with({id: replace(earlier[id], label=labels[id], marks=changed[id]) for id in changed})

    def with_task(self, task: Task) -> Self:
        """With the CVAT file whose marks have been set."""
        targets = {id: replace(one, from_task=id in task.tracks) for id, one in self.targets.items()}
        return replace(self, targets=targets, task=task)

    def with_label(self, id: int, label: str) -> Self:
        """With a target renamed."""
        return self._with({id: replace(self.target(id), label=label)})

    def with_kept(self, id: int, kept: bool) -> Self:
        """With a target kept visible, or hidden again."""
        return self._with({id: replace(self.target(id), kept=kept)})

    def with_answer(self, id: int, answer: Answer) -> Self:
        """With one more answer about a target."""
        return self._with({id: replace(self.targets[id], answers=(*self.targets[id].answers, answer))})

    def without(self, id: int, frame: int | None) -> Self:
        """Without a target's mark on a frame or, for None, without any. One left with no box is deleted."""
        target = self.target(id)
        if frame is not None and frame not in target.marks:
            raise InputError(f"target {id} has no mark on frame {frame!r}")
        marks = {other: box for other, box in target.marks.items() if frame not in (None, other)}
        if any(marks.values()) or (target.found and frame is not None):
            return self._with({id: replace(target, marks=marks)})
        calibration = self.calibration
        return replace(
            self,
            targets={other: target for other, target in self.targets.items() if other != id},
            dismissed=self.dismissed + ((samples_of(target.found),) if target.found else ()),
            calibration=replace(calibration, origin=None) if calibration.origin == id else calibration,
        )

    def most_in_view(self) -> int:
        """The most targets that may be on any one frame, going by where each is marked absent."""
        changes = []
        for target in self.targets.values():
            absent, extent = target.marks.keys() - target.boxes.keys(), target.extent
            changes.append((max((at + 1 for at in absent if at < extent.start), default=0), 1))
            changes.append((min((at for at in absent if at >= extent.stop), default=sys.maxsize), -1))
        return max(accumulate(change for _, change in sorted(changes)), default=0)

    def _with(self, targets: Mapping[int, Target]) -> Self:
        return replace(self, targets={**self.targets, **targets})


def _check(mark: Mark, footage: Footage) -> None:
    frames, (height, width) = range(footage.count), footage.shape[:2]
    if not isinstance(mark.frame, numbers.Integral) or int(mark.frame) not in frames:
        raise InputError(
            f"target {mark.id} cannot be marked on frame {mark.frame!r}: "
            f"the frames of {footage.name} are {frames[0]} to {frames[-1]}"
        )
    if mark.id > MAX_ID:
        raise InputError(f"the id {mark.id} is past the limit of {MAX_ID:,}")
    if mark.box:
        check_overlap(as_box(mark.box), width, height, f" of target {mark.id} on frame {mark.frame}")
