"""The network as a tracker of its own: when it looks, what it believes, and when it moves elsewhere.

Beliefs are log odds, and distances are in sizes of the target.
"""

import math
from typing import NamedTuple

import numpy as np

from tracker.base.box import Box, box_round
from tracker.engine.config import Config
from tracker.engine.network.guide import Colours, Guide, distance
from tracker.engine.network.nanotrack import NEAR_SIDE, NanoTrack, Sighting, moved_to
from tracker.engine.network.rules import MoveSigns, Rules, SightingSigns
from tracker.engine.network.search import Search
from tracker.engine.result import Result
from tracker.maths.features.frame import Picture

# A look costs as much as ten frames of the filter, so most frames have none.
_CALM_PERIOD, _WARY_PERIOD = 3, 2  # The most frames from one look to the next.
_CALM_CONFIDENCE = 0.8  # Of the filter.
_CALM_BELIEF = 1.0
_FURTHEST_CARRY = 0.35  # A look is due when the filter has carried the network's box this far.
_LONGEST_STEP = 1.5  # A longer step of the filter's is a leap to something else.
_BRISK = 0.1  # Distance a frame. Unless all is calm, a faster target is looked at in every frame,
_HOPELESS = -2.0  # while the belief is above this.

_FULL_BELIEF = 5.0  # In a box that was given.
_SIZE_BELIEF = -1.0  # Under this the box keeps its last sure size, since a box that is on nothing swells.
_BELIEF_RATE = 0.5  # The share of one look in the belief.
_USUAL_RATE = 0.04  # And in the usual values.
_WORST_RECORD, _BEST_RECORD = -1.0, 3.0
_HEALING = 0.015  # The share of a belief that each frame adds to the record.
_SETTLING_FRAMES = 30

_EAGER_FRAMES = 48  # For so many frames of doubt, each look is followed by a search,
_EAGER_PLACES = 2  # in this many places if the belief is under 0.
_LATE_PERIOD = 3  # Later on, only one look in so many is.
_MARGIN = 0.5  # The log odds by which another place must be the better.


class Usual(NamedTuple):
    """Running means over the looks in which the two trackers agreed."""

    score: float
    unanimity: float
    likeness: float = 0.0


class Look(NamedTuple):
    """A sighting, the likeness of its colours to the mark's, and its signs."""

    sighting: Sighting
    likeness: float
    signs: SightingSigns


class Scout:
    """It keeps its own place. The filter only carries its box between looks, and only while they agree.

    Attributes:
        box: Where it takes the target to be.
        velocity: In pixels a frame, between its last two looks.
        sighting: What it last saw at its place, and `likeness` is that of its colours.
        belief: That it is on the target.
        looks: All those of the latest frame.
        contests: For each place searched in it: the scout's box, the other box, and the other's lead.
    """

    def __init__(self, config: Config, rules: Rules, picture: Picture, box: Box) -> None:
        assert config.network
        self._rules, self._recovers = rules, config.recover
        self._network, self.colours = NanoTrack(config.network, picture, box), Colours(picture, box)
        self._network.calibrate(picture, box)
        self.sighting, self.likeness = self._network.look(picture, box, NEAR_SIDE), 0.0
        self.usual, self._agreed_looks = Usual(self.sighting.score, self.sighting.unanimity), 0
        self.looks: list[Look] = []
        self.contests: list[tuple[Box, Box, MoveSigns]] = []
        self.place(box)

    def place(self, box: Box) -> None:
        """Take on trust that the target, and the filter, are at a box."""
        self.box = self._seen = self._anchor = self._filters_box = box
        self.velocity, self.belief = (0.0, 0.0), _FULL_BELIEF
        self._record = _BEST_RECORD  # It falls with the belief, and heals slowly.
        self._agreed, self._since_move = True, _SETTLING_FRAMES
        self._age = self._doubted_for = self._doubted_looks = 0
        self._search: Search | None = None

    @property
    def in_doubt(self) -> bool:
        """Whether its belief has been under 0, and has not made up for that since."""
        return self._record < 0

    @property
    def settled(self) -> float:
        """From 0 when a search has just moved it, to 1."""
        return math.log1p(min(self._since_move, _SETTLING_FRAMES)) / math.log1p(_SETTLING_FRAMES)

    def strayed(self, box: Box) -> float:
        """How far a box is from where the scout last had no doubt, as a logarithm that starts at 0."""
        return math.log1p(distance(self._anchor, box))

    def step(self, guide: Guide, hint: tuple[float, float] | None = None) -> None:
        """One frame. With a `hint`, it looks only at that centre."""
        self.looks, self.contests = [], []
        self._age += 1
        self._since_move += 1
        own = guide.result
        carried = self._agreed and own.found and not self._has_leapt(own)
        self.box = self._carried_to(own.box) if carried else self._seen
        if hint or self._is_due(guide, carried):
            look = self._follow(guide, hint or self.box.center)
            for _ in range(0 if hint else self._places_to_search(guide)):
                look = self._try_elsewhere(guide, look)
            self._filters_box, self._age = own.box, 0
            if guide.agrees_with(self.box):
                self._note_usual()
        self._agreed = guide.agrees_with(self.box)
        healed = max(self._record, _WORST_RECORD) + _HEALING * max(self.belief, 0.0)
        self._record = min(self.belief, healed, _BEST_RECORD)
        if self.in_doubt:
            self._doubted_for += 1
        else:
            self._anchor, self._search, self._doubted_for = self.box, None, 0

    def _has_leapt(self, own: Result) -> bool:
        """A long step is no leap if the filter's velocity accounts for it, as with a thrown ball."""
        then, (vx, vy) = self._filters_box, own.velocity
        flown = then._replace(x=then.x + vx * self._age, y=then.y + vy * self._age)
        return min(distance(then, own.box), distance(flown, own.box)) >= _LONGEST_STEP

    def _is_due(self, guide: Guide, carried: bool) -> bool:
        own = guide.result
        if self._agreed and (not own.found or distance(self._filters_box, own.box) > _FURTHEST_CARRY):
            return True
        if carried and own.confidence >= _CALM_CONFIDENCE and self.belief >= _CALM_BELIEF:
            return self._age >= _CALM_PERIOD
        brisk = math.hypot(*self.velocity) > _BRISK * math.sqrt(self.box.w * self.box.h)
        return self._age >= _WARY_PERIOD or (brisk and self.belief > _HOPELESS)

    def _carried_to(self, now: Box) -> Box:
        """The last box that was seen, moved and scaled as the filter's has been since."""
        seen, then = self._seen, self._filters_box
        x, y = (seen.center[axis] + now.center[axis] - then.center[axis] for axis in (0, 1))
        return box_round(x, y, seen.w * now.w / then.w, seen.h * now.h / then.h)

    def _follow(self, guide: Guide, centre: tuple[float, float]) -> Look:
        sized = self._anchor if self.belief < _SIZE_BELIEF else self._seen
        look = self._look(guide, moved_to(sized, *centre), self._age)
        (x, y), (old_x, old_y) = look.sighting.box.center, self._seen.center
        self.velocity = (x - old_x) / self._age, (y - old_y) / self._age
        self._believe(look)
        return look

    def _places_to_search(self, guide: Guide) -> int:
        if not self.in_doubt:
            return 0
        self._doubted_looks += 1
        mending = self.belief >= _CALM_BELIEF and guide.agrees_with(self.box)
        if mending or self._doubted_for >= _EAGER_FRAMES:
            return int(self._doubted_looks % _LATE_PERIOD == 0)
        return _EAGER_PLACES if self.belief < 0 else 1

    def _try_elsewhere(self, guide: Guide, present: Look) -> Look:
        """Look at the search's next place, and move there if it is clearly the better."""
        self._search = self._search or Search(self._network, self._anchor, self._recovers)
        place = self._search.next_place(guide, present.sighting)
        if not place:
            return present
        other = self._look(guide, place, 1)
        theirs, ours = ([*look.signs, self.strayed(look.sighting.box)] for look in (other, present))
        lead = MoveSigns(*np.subtract(theirs, ours).tolist())
        self.contests.append((self.box, other.sighting.box, lead))
        if self._rules.move.odds(lead) <= _MARGIN:
            return present
        self._believe(other)
        self.velocity, self._since_move = (0.0, 0.0), 0
        return other

    def _look(self, guide: Guide, near: Box, frames: int) -> Look:
        sighting = self._network.look(guide.picture, near, NEAR_SIDE, frames)
        likeness = self.colours.likeness(guide.picture, sighting.box)
        signs = SightingSigns(
            agreement=guide.agreement(sighting.box),
            resemblance=guide.resemblance(sighting.box),
            score_gain=sighting.score - self.usual.score,
            rival=sighting.rival,
            unanimity=sighting.unanimity,
            likeness_gain=likeness - self.usual.likeness,
            outside=guide.share_outside(sighting.box),
        )
        self.looks.append(Look(sighting, likeness, signs))
        return self.looks[-1]

    def _believe(self, look: Look) -> None:
        self.sighting, self.likeness = look.sighting, look.likeness
        self.box = self._seen = look.sighting.box
        self.belief += _BELIEF_RATE * (self._rules.sighting.odds(look.signs) - self.belief)

    def _note_usual(self) -> None:
        self._agreed_looks += 1
        rate = max(_USUAL_RATE, 1 / self._agreed_looks)
        now = Usual(self.sighting.score, self.sighting.unanimity, self.likeness)
        self.usual = Usual(*(old + rate * (new - old) for old, new in zip(self.usual, now, strict=True)))
