"""The thresholds and rates of the frame step. `python -m benchmarks.ablate` shows what each is worth.

A size is √(wh) of the target. A rate is the share that one frame has in a running mean.
"""

from typing import NamedTuple

from tracker.maths.compute.jit import helper


class Tuning(NamedTuple):
    """Kernels read it too, so each field must keep the type of its default."""

    # The score.
    lost_below: float = 0.5
    doubt_cost: float = 0.15  # Each doubt about a match's place raises the score that it needs by this share.
    fair_match: float = 0.65  # A match on a later frame should have this share of a perfect one's evidence.
    likeness_power: float = 0.1  # The weight of the given box's colours, and of the lasting template.
    absence: float = 0.3  # With less than this share of its usual movement, a box holds only background.

    # Learning.
    learning_rate: float = 0.02  # Of the filter and the lasting template.
    medium_rate: float = 0.08  # Of the usual evidence, the size's template and the surroundings.
    slow_rate: float = 0.024  # At which the usual evidence falls, so that a slide onto an occluder shows.
    quick_rate: float = 0.35  # Of the recent template and the spin, and of everything from a given box.
    # A target at rest has nothing to teach, and learning its noise would walk the filter away.
    at_rest: float = 0.04  # It is at rest within this many sizes of where it was last learned,
    unchanged: float = 0.88  # if it still has this share of that frame's peak.

    # Colour and background.
    colour_share: float = 0.9  # How far colour can raise or lower the filter's response, as a share of it.
    background_weight: float = 0.15  # The weight of a cell that shows only background.

    # Size and shape.
    shape_gain: float = 0.6  # The share of a measured change of shape that is believed.
    caution: float = 0.35  # How much less a step counts when the target bends. See `scale.align`.
    shape_pull: float = 0.012  # Rate of return to the first aspect, which keeps noise from adding up.
    steady_shape: float = 0.1  # After a change of fewer steps than this, the next frame is not measured.

    # Motion.
    nearness: float = 0.3  # A peak one size from the window's middle is scaled by exp(-nearness).
    smooth: float = 0.025  # Sizes. A path with a smaller forecast error is steady, and goes straight on.
    near: float = 0.7  # Sizes. Two places further apart than this may be two objects.
    coast: int = 8  # Frames for which a lost target is expected to fly on.
    leaving: float = 0.2  # With this share of its box past the frame's edge, a target is on its way out.

    # The search for a lost target.
    reach: float = 3.5  # Sizes. The furthest that a followed target is sought in one frame.
    standout: float = 0.5  # Added to the score of the only place that has the target's colours.
    same_scene: float = 0.7  # The correlation at which the thumbnail already showed a match.
    entrance: float = 1.2  # Box sides from an edge within which a target that left may come back.


@helper
def clear_score(tuning: Tuning) -> float:
    """The score that would still be accepted with one more doubt. No other candidate is sought beside it."""
    return min(tuning.lost_below * (1 + tuning.doubt_cost), 1.0)


def promising_score(tuning: Tuning) -> float:
    """The score from which a match that falls short is worth a closer look."""
    return tuning.lost_below / (1 + tuning.doubt_cost)
