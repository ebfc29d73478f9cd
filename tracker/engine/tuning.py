"""Every threshold and rate of the frame step, each with its unit and its reason.

A score is a match's confidence before it is cut off at 1. A size is √(wh) of the target. A rate is the share
that one frame has in a running mean. The defaults are those of the papers' presets.
"""

from typing import NamedTuple


class Tuning(NamedTuple):
    """Kernels read it too, so each field must keep the type of its default."""

    # What a match must score. Each margin is added to `lost_below`.
    lost_below: float = 0.5
    learn_margin: float = 0.04  # Under it, the target is followed, but the filter and the size stay.
    clear_margin: float = 0.2  # Under it, the other sources of candidates are asked too.
    leap_margin: float = 0.14  # For each size from the expected place, since clutter grows with distance.
    near_margin: float = 0.05  # To end a loss near the expected place, so that `found` does not flicker.
    far_margin: float = 0.12  # To end it elsewhere, once the clutter there is known.
    unknown_margin: float = 0.25  # To end it elsewhere, until then.
    most_margin: float = 0.35  # Ends a loss anywhere, but for a known look-alike.

    # Confidence: the power to which each kind of evidence is raised, as a share of its usual value.
    peak_power: float = 0.45
    likeness_power: float = 0.55
    lasting_power: float = 0.0
    stray_power: float = (
        0.0  # Added to the last for a match that strays from a steady path, as one on a cover does.
    )
    headroom: float = 1.1  # No kind of evidence can make up for another by more than this factor.
    least_likeness: float = 0.7  # However much a target changes, a good match should correlate this well.
    first_drop: float = (
        0.6  # The first peak is of the very sample learned, so later ones are this share of it.
    )
    absence: float = 0.3  # With less than this share of its usual movement, a box holds only scenery.

    # Rates of learning.
    learning_rate: float = 0.02
    colour_rate: float = 0.03
    around_rate: float = 0.1  # Of the colours round the target, which change faster than its own.
    size_rate: float = 0.06
    recent_rate: float = 0.3  # Of the look that notices sudden change.
    lasting_rate: float = 0.02  # Of the look that outlasts a slow cover.
    usual_rate: float = 0.1  # Of the evidence that counts as normal.
    settling_rate: float = 0.04  # Of the likeness to the lasting look that counts as normal.
    unsure_share: float = 0.35  # Of the recent and usual rates, on a frame under `learn_margin`.
    correction_rate: float = 0.4  # Of everything, for a given box on a look that is new.
    reshaped: float = 0.2  # The logarithm of a change of aspect that makes a given box a new look.
    # A target at rest has nothing to teach, and learning its noise would walk the template away.
    at_rest: float = 0.04  # Sizes from the last frame learned,
    unchanged: float = 0.88  # with at least this share of that frame's peak.

    # Colour and scenery.
    colour_share: float = 0.9  # How far colour can raise or lower the filter's response, as a share of it.
    colour_bonus: float = 0.08  # What colour adds to the response by itself.
    scenery: float = 0.15  # The weight of a cell that shows only what was always there.
    filled: float = 0.75  # With mean colour odds above this, a first box holds an object and not scenery.
    odds_channel: float = (
        0.0  # If not 0, the colour odds take the place of the last channel, with this weight.
    )

    # Size and shape.
    size_gain: float = 1.1  # On the tiles' step, which falls short wherever the look has changed.
    shape_gain: float = 0.6
    caution: float = 0.35  # See `filters.scale.align`.
    anchor: float = 0.4  # The first look's weight beside the running template,
    familiar: float = 0.6  # down to this correlation with it. Past that it would only hold the size back.
    trend_rate: float = 0.1  # Of the mean growth. The template absorbs much of a growth that goes on,
    trend_gain: float = 2.5  # so this multiple of the mean is added to each step,
    trend_noise: float = 0.05  # less this many steps, which a target of one size also shows.
    steady_shape: float = 0.15  # Steps of the tiles. After a smaller change, the next frame is not measured.
    spin_rate: float = 0.4  # Of the turn that is expected on each frame.
    cut_off: float = 0.2  # Box sides. With its centre nearer the frame's edge, too little shows to size it.
    shape_pull: float = 0.012  # Rate of return to the first aspect, which keeps noise from adding up.

    # Motion.
    lead: bool = False  # Whether the window goes to the forecast place, or stays at the last.
    nearness: float = 0.0  # A match one size from the window's middle is scaled by exp(-nearness).
    favour: float = 0.5  # A peak at the forecast place beats one that is higher by this share.
    twin: float = 0.6  # A second peak with this share of the first may be a look-alike that is crossing,
    predictable: float = 0.03  # and a path with a smaller error than this, in sizes, then goes straight on.
    smooth: float = 0.008  # So does one with an error this small, when the match suddenly strays.
    near: float = 0.7  # Sizes. Two places further apart than this may be two objects.
    off_centre: float = 0.15  # Sizes. Nearer than this, a second window would show nothing new.
    jump: float = 3.0  # Sizes in one frame. More is a cut, and not a velocity.
    coast: int = 8  # Frames for which a lost target is expected to fly on.
    coast_fade: float = 0.93  # The share of its velocity that lasts each frame after that.
    leaving: float = 0.2  # The share of a box past the frame's edge from which it is on its way out.

    # The search for a lost target.
    recover: bool = True
    sweep: int = 2  # Windows in each lost frame, besides the one at the expected place.
    second_look: float = 0.42  # A window that is not centred scores low, so from this score it is centred.
    colour_reach: float = 11.0  # Box sides across the area whose colours are mapped for a doubtful match.
    least_colour: float = 0.12  # The colour odds, less half its surroundings', for a place to be searched.
    unique: float = 0.3  # With this lead in those odds over every other place, a match needs no margin.
    same_scene: float = 0.8  # The correlation at which the snapshot already showed a match.
    waning: float = 0.9  # Under this score a loss may be near, and look-alikes move,
    haste: int = 16  # so the snapshot ages by this many frames at a time.
    ageing: float = 0.2  # A hidden target changes, so scores up to `most_margin` are raised by this share,
    ageing_frames: int = 30  # over this many frames.
    outdo: float = 1.15  # A match must beat by this factor what was turned down at its place.
    rival_speed: float = 0.08  # Sizes a frame that a turned-down match may have moved,
    rival_reach: float = 2.5  # up to this many.
    rival_fade: float = 0.995  # The share of its score that lasts a frame.
    snapshot_grace: int = 4  # Frames after the first sweep for which the snapshot is still believed.
    entrance: float = 1.2  # Box sides from an edge within which a target that left may come back.

    # The network.
    network_rest: int = 1  # Frames without it after each answer, while the two agree.
    agreed: float = 0.7  # The IoU with the last outline at which they do.
    same_object: float = 0.25  # Under this IoU, the network has found something else.
    vote: float = 0.1  # What overlap with a sure filter adds to the merit of one of the network's boxes.
    worth_asking: float = 0.75  # The share of the score it needs, for a match to be shown to the network.
    undecided: float = 6.0  # The most log odds that neither back nor doubt a match. They are `decisive` under
    decisive: float = 2.5  # the usual ones, and this far from there they back or doubt in full.
    odds_rate: float = 0.03  # Of its usual log odds.
    backing: float = 0.4  # The most that it adds to a score,
    lost_backing: float = 0.6  # of which this share once the target is lost, since it also knows its kind.
    doubt: float = 0.45  # The most that it takes from a score.
    outline_rate: float = 0.6
    outline_share: float = 0.95  # The outline's weight in the reported box, beside the filter's,
    rigid_share: float = 0.5  # and for a target that keeps its look, whose size the filter knows well.
    calibration: float = 0.6  # The share of its first disagreement with the user that is taken off its boxes.
    strained: float = 0.58  # Under this IoU with the outline, the filter's box no longer fits,
    patience: int = 2  # and after this many answers in a row, it starts again from the outline.

    def above(self, margin: float) -> float:
        """The score that is `margin` over `lost_below`, but no more than a perfect match has."""
        return min(self.lost_below + margin, 1.0)
