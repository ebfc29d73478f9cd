"""How a target's box maps to a search window, and that window to a patch."""

import math
from dataclasses import dataclass

from tracker.errors import InputError
from tracker.features import hog
from tracker.features.extractors import MIN_CELLS
from tracker.features.patch import Pose
from tracker.trackers.config import Config

_NARROWEST, _WIDEST = 0.5, 1.75  # Limits to squaring a window, so that a thin target keeps its cells.
_HALVE_FROM = 100  # The papers halve the picture for a target of this size.
_LARGEST_PAPER_PATCH = 4096


@dataclass(frozen=True, slots=True)
class Layout:
    """The window is `across` by `down` times the target, sampled to `width` by `height` pixels."""

    across: float
    down: float
    width: int
    height: int
    pixel_step: int = 0  # If not 0, the patch is cut on whole pixels, this many to each of its own.

    @classmethod
    def of(cls, config: Config, w: float, h: float) -> "Layout":
        """The layout for a target of that size."""
        span = 1 + config.padding
        if config.paper:
            return cls._of_paper(span, w, h, 1 if config.features == "grey" else hog.CELL)
        stretch = (h / w) ** (config.squareness / 2)
        across, down = (max(span * min(max(k, _NARROWEST), _WIDEST), 1.0) for k in (stretch, 1 / stretch))
        return cls(across, down, config.patch_side, config.patch_side)

    @classmethod
    def _of_paper(cls, span: float, w: float, h: float, cell: int) -> "Layout":
        step = 2 if math.sqrt(w * h) >= _HALVE_FROM else 1
        width, height = (max(int(side // step * span) // cell, MIN_CELLS) * cell for side in (w, h))
        if max(width, height) > _LARGEST_PAPER_PATCH:
            raise InputError(
                f"with paper=True a {w:g}x{h:g} box needs a patch of {width}x{height} pixels, "
                f"past the limit of {_LARGEST_PAPER_PATCH} a side"
            )
        return cls(width * step / w, height * step / h, width, height, step)

    def window(self, pose: Pose) -> tuple[float, float, float, float]:
        """The search window round a target, in the order of a `Pose`."""
        x, y, w, h = pose
        w, h = w * self.across, h * self.down
        if self.pixel_step:
            x, y = math.floor(x - w / 2 + 0.501) + w / 2, math.floor(y - h / 2 + 0.501) + h / 2
        return x, y, w, h
