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
    learning_rate: float = 0.02  # Of the filter, the target's colours and the lasting template.
    sure: float = 1.0  # Above this confidence, the filter learns only from every second frame.
    recent_rate: float = 0.35  # Of the recent template.
    correction_rate: float = 0.35  # Of everything, from a box that corrects the tracker.
    reshaped: float = 0.35  # Such a box is always learned if the logarithm of its w/h differs by this.
    usual_rate: float = 0.08  # Of the usual evidence.
    sinking_rate: float = 0.024  # At which that falls, so that a slide onto an occluder shows.
    likeness_rate: float = 0.045  # Of the usual likeness to the given box's colours.
    # A target at rest has nothing to teach, and learning its noise would walk the filter away.
    at_rest: float = 0.04  # It is at rest within this many sizes of where it was last learned,
    unchanged: float = 0.88  # if it still has this share of that frame's peak.

    # Colour and background.
    colour_share: float = 0.9  # How far colour can raise or lower the filter's response, as a share of it.
    background_weight: float = 0.15  # The weight of a cell that shows only background.
    around_rate: float = 0.08  # Of the colours round the target.
    background_rate: float = 0.08  # Of the picture of the scene without the target.
    first_travel: float = 0.35  # Sizes. A first box that has gone further holds nothing but the target.

    # Size and shape.
    size_rate: float = 0.08  # Of the template by which they are measured.
    growth_rate: float = 0.08  # Of the growth that is expected on each frame,
    spin_rate: float = 0.35  # and of the turn.
    shape_gain: float = 0.6  # The share of a measured change of shape that is believed.
    caution: float = 0.35  # How much less a step counts when the target bends. See `scale.align`.
    shape_pull: float = 0.012  # Rate of return to the first aspect, which keeps noise from adding up.
    steady_shape: float = 0.1  # After a change of fewer steps than this, the next frame is not measured.

    # The anchor: the picture in the last given box.
    check_every: int = 16  # Frames between two comparisons with it,
    resized: float = 0.1  # unless a side of the box changes by this share sooner.
    familiar: float = 0.8  # The correlation from which a fit is believed at all,
    well_known: float = 0.9  # and in full.
    anchor_pull: float = 0.6  # The share of the way to such a fit that the box goes.
    slack: float = 0.02  # Box sides. A smaller difference from the fit is left alone.
    loose_slack: float = 0.5  # Added to that, times what the correlation lacks of 1.
    belief_rate: float = 0.2  # At which changes of size are doubted, if the anchor takes them back.
    least_belief: float = 0.3
    sound_belief: float = 0.8  # Under this, a box that the anchor does not fit goes back to its known size.
    vacant_rate: float = 0.02  # Of how unlike the anchor's picture its own place usually is.
    reappeared: float = 0.25  # With this share of that, the target may be back there.
    runaway: float = 4.0  # A box has collapsed or swollen if its size is off by this factor,
    faded: float = 0.25  # and it stands out in the given colours by less than this share of what it did,
    runaway_after: int = 30  # or if it has been lost for so many frames.
    blank: float = 0.12  # A box that stands out no more is empty, with this share of the given shading.
    known_score: float = 0.75  # Of a well-known fit, for a target that is lost.

    # The second opinion, by the given box's own filter.
    weak: float = 0.7  # Under this confidence, the box may go over to another object.
    suspect_for: int = 48  # Frames after that in which the opinion is asked,
    suspect_every: int = 5  # on one in so many,
    same_colours: float = 0.9  # unless the box has this likeness to the given one's colours.
    rival_reach: float = 10.0  # Box sides. How far off a rival is sought by its colours.
    rival_score: float = 0.6  # What it must score,
    rival_lead: float = 0.2  # and by how much more than the box does.

    # Motion.
    nearness: float = 0.3  # A peak one size from the window's middle is scaled by exp(-nearness).
    smooth: float = 0.025  # Sizes. A path with a smaller forecast error is steady, and goes straight on.
    pulled: float = 0.0375  # Sizes. A match further off such a path may have been pulled by a distractor.
    slow: float = 0.02  # Sizes a frame. A slower target is not on its way anywhere.
    near: float = 0.7  # Sizes. Two places further apart than this may be two objects.
    coast: int = 8  # Frames for which a lost target is expected to fly on.
    coast_fade: float = 0.875  # The share of its velocity that lasts each frame after that.
    leaving: float = 0.2  # With this share of its box past the frame's edge, a target is on its way out.

    # The search for a lost target.
    reach: float = 3.5  # Sizes. The furthest that a followed target is sought in one frame.
    standout: float = 0.5  # Added to the score of the only place that has the target's colours.
    faint: float = 0.3  # A match that scores this is also tried
    other_size: float = 1.2  # so many times as large, and as small.
    thumbnail_every: int = 8  # Frames between two thumbnails of the scene.
    thumbnail_grace: int = 8  # Frames for which it is still believed once every place has been searched.
    same_scene: float = 0.7  # The correlation at which the thumbnail already showed a match.
    entrance: float = 1.2  # Box sides from an edge within which a target that left may come back.


@helper
def clear_score(tuning: Tuning) -> float:
    """The score that would still be accepted with one more doubt. No other candidate is sought beside it."""
    return min(tuning.lost_below * (1 + tuning.doubt_cost), 1.0)


def promising_score(tuning: Tuning) -> float:
    """The score from which a match that falls short is worth a closer look."""
    return tuning.lost_below / (1 + tuning.doubt_cost)
