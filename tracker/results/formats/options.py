"""What a user may ask of the exports, beyond their formats."""

import numbers
from collections.abc import Iterable
from dataclasses import dataclass, field

from tracker.base.errors import InputError
from tracker.results.measuring.calibration import Calibration


@dataclass(frozen=True)
class ExportOptions:
    """Each format takes what concerns it.

    Attributes:
        calibration: The units and the origin of `motion`.
        every: A data set takes the frames whose number is a multiple of this.
        split: The last share of a data set's frames, which is held out for validation.
        doubt: Whether CSV and JSON Lines have this column.
        angle: The same.
    """

    calibration: Calibration = field(default_factory=Calibration)
    every: int = 1
    split: float = 0.0
    doubt: bool = False
    angle: bool = False

    def __post_init__(self) -> None:
        if not (isinstance(self.every, numbers.Integral) and self.every >= 1):
            raise InputError(f"every must be a whole number of frames, from 1, not {self.every!r}")
        if not (isinstance(self.split, numbers.Real) and 0 <= self.split < 1):
            raise InputError(f"split must be a share from 0 to below 1, such as 0.2, not {self.split!r}")

    def check_used(self, formats: Iterable[str]) -> None:
        """Refuse options that none of these formats would heed."""
        if (self.every > 1 or self.split) and not {"coco", "yolo"}.intersection(formats):
            raise InputError("every and split choose the frames of a data set: add a coco: or yolo: output")
