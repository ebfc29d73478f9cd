"""How a target's box maps to a search window, and that window to a patch."""

import math
from typing import NamedTuple

from tracker.base.errors import InputError
from tracker.engine.config import Config
from tracker.maths.compute.jit import kernel
from tracker.maths.features.channels import MIN_CELLS
from tracker.maths.features.hog import CELL
from tracker.maths.features.patch import Pose

_NARROWEST, _WIDEST = 0.5, 1.75  # Limits to squaring a window, so that a thin target keeps its cells.
_HALVE_FROM = 100  # The papers halve the picture for a target of this size.
_LARGEST_PAPER_PATCH = 4096


class Layout(NamedTuple):
    """The window is `across` by `down` times the target, sampled to `width` by `height` pixels."""

    across: float
    down: float
    width: int
    height: int
    paper: bool  # The window is cut on whole pixels, and the target moves by whole cells.


def layout_for(config: Config, w: float, h: float) -> Layout:
    """The layout for a target of that size."""
    span = 1 + config.padding
    if not config.paper:
        stretch = (h / w) ** (config.squareness / 2)
        across, down = (max(span * min(max(k, _NARROWEST), _WIDEST), 1.0) for k in (stretch, 1 / stretch))
        return Layout(across, down, config.patch_side, config.patch_side, False)
    step, cell = 2 if math.sqrt(w * h) >= _HALVE_FROM else 1, 1 if config.features == "grey" else CELL
    width, height = (max(int(side // step * span) // cell, MIN_CELLS) * cell for side in (w, h))
    if max(width, height) > _LARGEST_PAPER_PATCH:
        raise InputError(
            f"with paper=True a {w:g}x{h:g} box needs a patch of {width}x{height} pixels, "
            f"past the limit of {_LARGEST_PAPER_PATCH} a side"
        )
    return Layout(width * step / w, height * step / h, width, height, True)


@kernel
def window_round(layout: Layout, pose: Pose) -> Pose:
    """The search window round a target."""
    x, y, w, h = pose.x, pose.y, pose.w * layout.across, pose.h * layout.down
    if layout.paper:
        x, y = math.floor(x - w / 2 + 0.501) + w / 2, math.floor(y - h / 2 + 0.501) + h / 2
    return Pose(x, y, w, h, pose.angle)
