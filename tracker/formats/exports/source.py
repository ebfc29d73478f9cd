"""What the exports need to know of the source, besides its frames."""

from fractions import Fraction
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np


class Playback(NamedTuple):
    """A video file as a player sees it: its mean rate, its frames' own times, and its pixels' shape."""

    path: Path
    rate: Fraction
    times: np.ndarray
    pixel_aspect: Fraction


class SourceFacts(Protocol):
    """The part of `Source` that the exports use."""

    @property
    def pixel_aspect(self) -> float: ...

    def is_last(self, index: int) -> bool: ...

    def playback(self) -> Playback | None: ...
