"""What the exports need to know, beyond their formats and their frames."""

import numbers
from collections.abc import Mapping
from dataclasses import dataclass, field

from tracker.base.errors import InputError
from tracker.results.answers import DEFAULT_LABEL
from tracker.results.formats.cvattask import Task

DATA_SETS = ("coco", "yolo")


@dataclass(frozen=True, eq=False)
class ExportOptions:
    """Each format takes what concerns it.

    Attributes:
        labels: Those of the targets that are known before the run, by id.
        every: A data set takes the frames whose number is a multiple of this.
        split: The last share of a data set's frames, which is held out for validation.
        doubt: Whether CSV and JSON Lines have this column.
        angle: The same.
        timed: Whether the frames' times are real. If not, those two formats leave them blank.
        task: The CVAT file that the marks came from, which a `cvat` output is an edited copy of.
    """

    labels: Mapping[int, str] = field(default_factory=dict)
    every: int = 1
    split: float = 0.0
    doubt: bool = False
    angle: bool = False
    timed: bool = True
    task: Task | None = None

    def __post_init__(self) -> None:
        if not (isinstance(self.every, numbers.Integral) and self.every >= 1):
            raise InputError(f"every must be a whole number of frames, from 1, not {self.every!r}")
        if not (isinstance(self.split, numbers.Real) and 0 <= self.split < 1):
            raise InputError(f"split must be a share from 0 to below 1, such as 0.2, not {self.split!r}")


class Classes:
    """Numbers for labels, from 0 in sorted order, so that they do not depend on which frames are exported."""

    def __init__(self, labels: Mapping[int, str]) -> None:
        self.names = sorted({label or DEFAULT_LABEL for label in labels.values()})

    def number(self, label: str) -> int:
        """A label that was not known before the run, as of a box drawn in the window, comes last."""
        if (name := label or DEFAULT_LABEL) not in self.names:
            self.names.append(name)
        return self.names.index(name)
