"""The network as a tracker of its own: when it looks, what it believes, and where it searches when in doubt.

Beliefs are log odds, and distances are in sizes of the target, a size being √(wh).
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tracker.base.box import Box, box_round, iou
from tracker.engine.config import Config
from tracker.engine.network.nanotrack import NEAR_SIDE, NanoTrack, Sighting, context_side, moved_to
from tracker.engine.network.rules import Rule, SightingSigns
from tracker.engine.result import Result
from tracker.engine.sweep import Sweep
from tracker.maths.features import signature
from tracker.maths.features.frame import Picture
from tracker.maths.features.patch import Pose, sizes_apart

SAME_OBJECT = 0.3  # The overlap from which two boxes agree.

# A look costs as much as ten frames of the filter, so most frames have none.
_CALM_PERIOD, _WARY_PERIOD = 3, 2  # The most frames from one look to the next.
_CALM_CONFIDENCE = 0.8  # Of the filter.
_CALM_BELIEF = 1.0
_FURTHEST_CARRY = 0.35  # A look is due when the filter has carried the network's box this far.
_LONGEST_STEP = 1.5  # A longer step of the filter's is a leap to something else.
_BRISK = 0.1  # Distance a frame. Unless all is calm, a faster target is looked at in every frame,
_HOPELESS = -2.0  # while the belief is above this.

_FULL_BELIEF = 5.0  # In a box that was given.
_BELIEF_RATE = 0.5  # The share of one look in the belief.
_USUAL_RATE = 0.04  # And in the usual score and likeness.
_WORST_RECORD, _BEST_RECORD = -1.0, 3.0
_HEALING = 0.05  # The share of a belief that each frame adds to the record.
_SETTLING_FRAMES = 30
_DOUBTFUL = 0.0
_SIZE_BELIEF = -1.0

_EAGER_FRAMES = 48  # After so many in doubt, only every third look is followed by a search.
_TILE = 1.6  # The side of a tile of the sweep, in sides of the template.
_LEAST_GLIMPSE = 1.0  # The score that is worth a closer look,
_GLIMPSE_SLACK = 2.0  # unless it is this far below that of the present place.
_MARGIN = 1.0  # By which another place must be the better.


class Colours:
    """The colours of a marked box."""

    def __init__(self, picture: Picture, box: Box) -> None:
        self._marked, self._spare = np.zeros((2, signature.SIZE), np.float32)
        self._light = signature.sign(picture, _pose(box), 0.0, self._marked)

    def likeness(self, picture: Picture, box: Box) -> float:
        """A logarithm, from -3 for other colours to about 0 for the same."""
        return math.log(
            0.05 + signature.likeness(picture, _pose(box), self._marked, self._light, self._spare)
        )


class Moment(NamedTuple):
    """One frame, the filter's answer for it, and how like the target the filter finds any other box."""

    picture: Picture
    guide: Result
    resemblance: Callable[[Box], float]


class Usual(NamedTuple):
    """Running means over the looks in which the two trackers agreed."""

    score: float
    unanimity: float
    likeness: float = -0.15
    odds: float = 0.0


class Scout:
    """It keeps its own place. The filter only carries its box between looks, and only while they agree.

    Attributes:
        box: Where it takes the target to be.
        velocity: In pixels a frame, between its last two looks.
        sighting: What it last saw there, and `likeness` is that of its colours.
        belief: That it is on the target.
        record: It falls with the belief and heals slowly. While it is under 0, the scout searches.
        judged: Each box that it saw in the latest frame, with its signs.
    """

    def __init__(self, config: Config, rule: Rule[SightingSigns], picture: Picture, box: Box) -> None:
        assert config.network
        self._rule, self._sweeps = rule, config.recover
        self._network, self.colours = NanoTrack(config.network, picture, box), Colours(picture, box)
        self.sighting, self.likeness = self._network.look(picture, box, NEAR_SIDE), 0.0
        self.usual, self._agreed_looks = Usual(self.sighting.score, self.sighting.unanimity), 0
        self.odds = self.usual.odds
        self.judged: list[tuple[Box, SightingSigns]] = []
        self.place(box)

    def place(self, box: Box) -> None:
        """Take on trust that the target, and the filter, are at a box."""
        self.box = self._seen = self._anchor = self._guide = box
        self.velocity, self.belief, self.record = (0.0, 0.0), _FULL_BELIEF, _BEST_RECORD
        self._agreed, self._since_move = True, _SETTLING_FRAMES
        self._age = self._doubted_for = self._turns = self._tiles = 0

    @property
    def settled(self) -> float:
        """From 0 when a search has just moved it, to 1."""
        return math.log1p(min(self._since_move, _SETTLING_FRAMES)) / math.log1p(_SETTLING_FRAMES)

    def agrees_with(self, guide: Result) -> bool:
        """Whether the filter has found the target at the same place."""
        return guide.found and iou(guide.box, self.box) >= SAME_OBJECT

    def step(self, moment: Moment, hint: tuple[float, float] | None = None) -> None:
        """One frame. With a `hint`, it looks at that centre."""
        guide, self.judged = moment.guide, []
        self._age += 1
        self._since_move += 1
        carried = self._agreed and guide.found and _distance(self._guide, guide.box) < _LONGEST_STEP
        if hint:
            self._look(moment, moved_to(self._seen, *hint), may_search=False)
        elif self._is_due(guide, carried):
            near = moved_to(self._seen, *self._carried_by(guide.box).center) if carried else self._seen
            self._look(moment, near, may_search=True)
        else:
            self.box = self._carried_by(guide.box) if carried else self._seen
        self._agreed = self.agrees_with(guide)
        healed = max(self.record, _WORST_RECORD) + _HEALING * max(self.belief, 0.0)
        self.record = min(self.belief, healed, _BEST_RECORD)
        if self.record < _DOUBTFUL:
            self._doubted_for += 1
        else:
            self._anchor, self._doubted_for, self._turns, self._tiles = self.box, 0, 0, 0

    def _is_due(self, guide: Result, carried: bool) -> bool:
        if self._agreed and (not guide.found or _distance(self._guide, guide.box) > _FURTHEST_CARRY):
            return True
        if carried and guide.confidence >= _CALM_CONFIDENCE and self.belief >= _CALM_BELIEF:
            return self._age >= _CALM_PERIOD
        brisk = math.hypot(*self.velocity) > _BRISK * math.sqrt(self.box.w * self.box.h)
        return self._age >= _WARY_PERIOD or (brisk and self.belief > _HOPELESS)

    def _carried_by(self, now: Box) -> Box:
        """The last box that was seen, moved and scaled as the filter's has been since."""
        seen, then = self._seen, self._guide
        x, y = (seen.center[axis] + now.center[axis] - then.center[axis] for axis in (0, 1))
        return box_round(x, y, seen.w * now.w / then.w, seen.h * now.h / then.h)

    def _look(self, moment: Moment, near: Box, *, may_search: bool) -> None:
        picture, guide, _ = moment
        if self.belief < _SIZE_BELIEF:  # A box that is on nothing soon swells.
            near = moved_to(self._anchor, *near.center)
        sighting = self._network.look(picture, near, NEAR_SIDE, self._age)
        signs = self._judge(moment, sighting)
        (x, y), (old_x, old_y) = sighting.box.center, self._seen.center
        self.velocity = (x - old_x) / self._age, (y - old_y) / self._age
        self._believe(sighting, signs)
        if may_search and self.record < _DOUBTFUL and (elsewhere := self._next_place(picture, guide)):
            other = self._network.look(picture, elsewhere, NEAR_SIDE)
            other_signs = self._judge(moment, other)
            if self._is_better(other_signs, signs):
                self._believe(other, other_signs)
                self.velocity, self._since_move = (0.0, 0.0), 0
        self._guide, self._age = guide.box, 0
        if self.agrees_with(guide):
            self._agreed_looks += 1
            rate = max(_USUAL_RATE, 1 / self._agreed_looks)
            now = Usual(self.sighting.score, self.sighting.unanimity, self.likeness, self.odds)
            self.usual = Usual(*(old + rate * (new - old) for old, new in zip(self.usual, now, strict=True)))

    def _judge(self, moment: Moment, sighting: Sighting) -> SightingSigns:
        picture, guide, resemblance = moment
        agreed = guide.found and iou(guide.box, sighting.box) >= SAME_OBJECT
        signs = SightingSigns(
            agreement=agreement(guide, sighting.box),
            resemblance=guide.confidence if agreed else resemblance(sighting.box),
            score_gain=sighting.score - self.usual.score,
            rival=sighting.rival,
            unanimity=sighting.unanimity,
            likeness_gain=self.colours.likeness(picture, sighting.box) - self.usual.likeness,
            outside=share_outside(sighting.box, picture),
        )
        self.judged.append((sighting.box, signs))
        return signs

    def _believe(self, sighting: Sighting, signs: SightingSigns) -> None:
        self.sighting, self.likeness = sighting, self.usual.likeness + signs.likeness_gain
        self.box = self._seen = sighting.box
        self.odds = self._rule.odds(signs)
        self.belief += _BELIEF_RATE * (self.odds - self.belief)

    def _is_better(self, other: SightingSigns, present: SightingSigns) -> bool:
        """The filter has no say in the lead. If it could draw the network to it, they would slip together."""
        other_alone, present_alone = (
            self._rule.odds(s._replace(agreement=0.0, resemblance=0.0)) for s in (other, present)
        )
        return other_alone - present_alone > _MARGIN and self._rule.odds(other) > self.belief

    def _next_place(self, picture: Picture, guide: Result) -> Box | None:
        """In turn: where the filter is, where the scout last had no doubt, and the rest of the frame."""
        agreed = self.agrees_with(guide)
        period = 3 if self._doubted_for >= _EAGER_FRAMES else 1
        self._turns += 1
        turn, waited = divmod(self._turns, period)
        if waited or (agreed and self.belief >= _CALM_BELIEF and turn % 2):
            return None
        if guide.found and not agreed and turn % 2:
            return moved_to(self._anchor, *guide.box.center)
        if turn % 4 == 2 and iou(self._anchor, self.box) < SAME_OBJECT:
            return self._anchor
        return self._sweep(picture) if self._sweeps else None

    def _sweep(self, picture: Picture) -> Box | None:
        """The best place in the next tile, if it is worth a closer look."""
        side, (height, width, _) = _TILE * context_side(self._anchor.w, self._anchor.h), picture.shape
        centre = Sweep(_pose(self._anchor), side, side, width, height).centre(self._tiles)
        self._tiles += 1
        place, score = self._network.glimpse(picture, moved_to(self._anchor, *centre), self.box)
        return place if score > max(_LEAST_GLIMPSE, self.sighting.score - _GLIMPSE_SLACK) else None


def agreement(guide: Result, box: Box) -> float:
    """From 0 to 1, how firmly the filter backs a box."""
    return iou(guide.box, box) * guide.confidence if guide.found else 0.0


def share_outside(box: Box, picture: Picture) -> float:
    """How much of a box is past the picture's edges."""
    (left, top, right, bottom), (height, width, _) = box.xyxy, picture.shape
    across, down = min(right, width) - max(left, 0), min(bottom, height) - max(top, 0)
    return 1 - max(across, 0) * max(down, 0) / (box.w * box.h)


def _pose(box: Box) -> Pose:
    return Pose(*box.center, box.w, box.h, 0.0)


def _distance(one: Box, other: Box) -> float:
    return sizes_apart(_pose(one), _pose(other))
