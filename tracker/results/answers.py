"""A frame with the trackers' answers for it, as it goes from a run to the outputs."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, Protocol

from tracker.base.box import Box
from tracker.base.records import Frame
from tracker.engine.result import Result
from tracker.results.measuring.sameness import Repeated

DEFAULT_LABEL = "object"  # for the formats in which every target needs one


@dataclass(frozen=True, slots=True)
class Mark:
    """A user's box, which starts or corrects a target. Without a box, it is absent from this frame."""

    frame: int
    id: int
    box: Box | None
    label: str = ""


@dataclass(frozen=True, slots=True)
class TargetResult(Result):
    """A `Result`, and whose it is. On a `keyframe` the box is the user's own.

    A target that is not `marked` is a finder's, and the user has given it no box.
    """

    _: KW_ONLY
    id: int
    label: str = ""
    keyframe: bool = False
    doubt: bool = False
    marked: bool = True


@dataclass(frozen=True, slots=True, eq=False)
class TrackedFrame(Frame):
    """A frame with its targets, in order of id, and the marks that the user set on it.

    Attributes:
        whereabouts: By id, the area in which each target may be whose place is not sure. Such a target need
            not have a box. None in a forward run, which has no hindsight.
        sightings: What a detector reported on this frame. Hiding covers each, even if it is no target.
        kept: The ids of the targets that stay visible in a run that hides.
        repeated: Tells which of the run's frames repeat a picture. A project has it, since it does not decode
            every frame that it writes.
    """

    targets: tuple[TargetResult, ...] = ()
    marks: tuple[Mark, ...] = ()
    whereabouts: Mapping[int, Box] | None = None
    sightings: tuple[Box, ...] = ()
    repeated: Repeated | None = None
    kept: frozenset[int] = frozenset()


class Output(Protocol):
    """Where tracked frames go."""

    def write(self, frame: TrackedFrame) -> None: ...

    def close(self) -> None: ...


def values_of(result: Result) -> list[Any]:
    """The fields of a `Result` in order, with which to make a kind of it that says more."""
    return [getattr(result, name) for name in Result.__match_args__]
