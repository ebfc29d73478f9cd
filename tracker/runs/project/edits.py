"""All that the user has decided, as a value that an edit replaces and never changes."""

import numbers
import sys
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import NamedTuple, Self

import numpy as np

from tracker.base.box import Box, as_box, check_overlap
from tracker.base.errors import InputError
from tracker.base.limits import MAX_ID
from tracker.results.answers import Mark
from tracker.results.formats.cvattask import Task
from tracker.results.measuring.calibration import Calibration
from tracker.runs.project.footage import Footage
from tracker.runs.project.pieces import ends_of, give_way, part_of, renamed, samples_of, without_accepted
from tracker.runs.project.sightings import NO_SIGHTINGS, split, united
from tracker.runs.project.stretches import Span, Stretch
from tracker.runs.project.verdict import Question


class _Frames(NamedTuple):
    id: int
    first: int
    last: int


class Doubt(_Frames):
    """Frames of one target that a person should look at, as (id, first, last). Both ends are included.

    Attributes:
        frame: The one that shows best whether something went wrong.
        why: The reason, in a few words.
    """

    frame: int
    why: str

    @classmethod
    def of(cls, id: int, question: Question, frames: range) -> "Doubt | None":
        """The part of a question that lies on some frames, if any does."""
        doubt = cls(id, max(question.first, frames.start), min(question.last, frames.stop - 1))
        doubt.frame, doubt.why = min(max(question.frame, doubt.first), doubt.last), question.why
        return doubt if doubt.first <= doubt.last else None


def open_doubts(
    stretches: Iterable[Stretch], accepted: Container[tuple[Span, Doubt]], frames: range
) -> list[Doubt]:
    """The solved stretches' doubts that are not accepted. Those on which most hangs come first."""
    weighed = [
        (-question.weight, doubt)
        for stretch in stretches
        for question in (stretch.questions if stretch.solved is not None else ())
        if (doubt := Doubt.of(stretch.span.id, question, frames)) and (stretch.span, doubt) not in accepted
    ]
    return [doubt for _, doubt in sorted(weighed)]


@dataclass(frozen=True, eq=False)
class Target:
    """A target's label, and its marks by frame. None marks it absent on that frame.

    Attributes:
        found: The pieces of its track that a finder gave, in order. No mark lies within one.
        search: The key of the search that found it.
        sightings: The detections that were linked into it. They are hidden until it is deleted.
        from_task: Whether it is the track of the same id in the project's CVAT task.
    """

    label: str = ""
    marks: Mapping[int, Box | None] = field(default_factory=dict)
    found: tuple[Stretch, ...] = ()
    search: str = ""
    sightings: np.ndarray = field(default_factory=lambda: NO_SIGHTINGS)
    from_task: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.label, str):
            raise InputError(f"a label must be text, not {self.label!r}")

    @property
    def anchors(self) -> dict[int, Box | None]:
        """The boxes that tracking starts from, and the frames where it stops: marks, and the pieces' ends."""
        return {**self.marks, **{frame: box for piece in self.found for frame, box in ends_of(piece)}}


@dataclass(frozen=True, eq=False)
class Edits:
    """The user's part of a project.

    Attributes:
        spec: The preset, with its options.
        targets: By id.
        accepted: The doubts that were looked at. Each lapses when its span is tracked anew.
        fps: The rate at which the source was filmed, if the user gave it.
        dismissed: Some (frame, x, y, w, h) of each deleted found target, so that it is not found again.
        searches: The key of each search that was made, with its sightings that belong to no target.
        task: The CVAT file that marks came from.
    """

    spec: str
    targets: Mapping[int, Target] = field(default_factory=dict)
    accepted: frozenset[tuple[Span, Doubt]] = frozenset()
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
                earlier = self.targets.get(mark.id, Target())
                changed[mark.id], labels[mark.id] = dict(earlier.marks), earlier.label
            changed[mark.id][int(mark.frame)] = mark.box
            labels[mark.id] = mark.label or labels[mark.id]
        targets = {}
        for id, placed in changed.items():
            earlier = self.targets.get(id, Target())
            found = earlier.found and tuple(without_accepted(piece, self.accepted) for piece in earlier.found)
            for frame, box in (
                sorted(placed.items() - earlier.marks.items(), key=lambda mark: mark[0]) if found else ()
            ):
                found = give_way(found, placed, frame, box)
            targets[id] = replace(earlier, label=labels[id], marks=placed, found=found)
        return self._with(targets)

    def with_task(self, task: Task) -> Self:
        """With the CVAT file whose marks have been set."""
        targets = {id: replace(one, from_task=id in task.tracks) for id, one in self.targets.items()}
        return replace(self, targets=targets, task=task)

    def with_label(self, id: int, label: str) -> Self:
        """With a target renamed."""
        return self._with({id: replace(self.target(id), label=label)})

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

    def joined(self, ids: Sequence[int]) -> Self:
        """With several targets made into the first of them. The frames between their tracks are tracked."""
        targets = [self.target(id) for id in dict.fromkeys(ids)]
        if len(targets) < 2:
            raise InputError("joining takes two targets or more")
        marks: dict[int, Box | None] = {}
        found: list[Stretch] = []
        last, ordered = (
            -1,
            sorted(targets, key=lambda one: min(frame for frame, box in one.anchors.items() if box)),
        )
        for target in ordered:
            boxed = [frame for frame, box in target.anchors.items() if box and frame > last]
            if not boxed:
                raise InputError("these targets are in view together, so they cannot be one")
            marks = {frame: box for frame, box in marks.items() if frame <= last}
            start = 0 if last < 0 else min(boxed)
            marks |= {frame: box for frame, box in target.marks.items() if frame >= start}
            found += [
                part
                for piece in target.found
                for part in part_of(without_accepted(piece, self.accepted), last + 1)
            ]
            last = max(boxed)
        label = next((target.label for target in targets if target.label), "")
        kept = {id: target for id, target in self.targets.items() if id not in ids}
        origin = ids[0] if self.calibration.origin in ids else self.calibration.origin
        pieces, sightings = (
            tuple(renamed(one, ids[0]) for one in found),
            united(one.sightings for one in targets),
        )
        whole = replace(targets[0], label=label, marks=marks, found=pieces, sightings=sightings)
        return replace(
            self, targets={**kept, ids[0]: whole}, calibration=replace(self.calibration, origin=origin)
        )

    def swapped(self, id: int, other: int, frame: int) -> Self:
        """With the found tracks of two targets exchanged from a frame on, and the marks on them."""
        targets = {}
        for own, taken in (id, other), (other, id):
            head, tail = self.targets[own], self.targets[taken]
            pieces = [
                part
                for piece in head.found
                for part in part_of(without_accepted(piece, self.accepted), 0, frame - 1, asked=frame - 1)
            ]
            pieces += [
                renamed(part, own)
                for piece in tail.found
                for part in part_of(without_accepted(piece, self.accepted), frame, asked=frame)
            ]
            marks = {
                at: box
                for target, later in ((head, False), (tail, True))
                for at, box in target.marks.items()
                if (at >= frame) == later
            }
            sightings = united(
                [split(head.sightings, 0, frame - 1)[0], split(tail.sightings, 0, frame - 1)[1]]
            )
            targets[own] = replace(head, marks=marks, found=tuple(pieces), sightings=sightings)
        return self._with(targets)

    def most_in_view(self) -> int:
        """The most targets that may be on any one frame, going by where each is marked absent."""
        changes = []
        for anchors in (target.anchors for target in self.targets.values()):
            boxed, absent = ([at for at in anchors if bool(anchors[at]) == has] for has in (True, False))
            first, last = min(boxed, default=0), max(boxed, default=0)
            changes.append((max((at + 1 for at in absent if at < first), default=0), 1))
            changes.append((min((at for at in absent if at > last), default=sys.maxsize), -1))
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
