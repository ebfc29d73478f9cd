"""What the network knows of a target: its first template, and how its outline lies round the filter's pose.

The two are kept apart because the filter does best in a box that changes slowly, whatever the outline does.
"""

import math
from itertools import product

import numpy as np

from tracker.base.box import box_round, iou
from tracker.engine.config import Config
from tracker.engine.decide import Candidate
from tracker.engine.network.nanotrack import STRIDE, TEMPLATE_SIDE, TRAINED_SIDE, context_side, rank_boxes
from tracker.engine.state import Memory, moved_within, write_box
from tracker.maths.compute.jit import f32
from tracker.maths.features.frame import Picture
from tracker.maths.features.patch import Pose, sample


class Outline:
    """One target's outline.

    Attributes:
        resting: Frames until the network is asked again, unless something changes.
        misfits: Answers in a row that the filter's box did not fit.
    """

    def __init__(self, config: Config, picture: Picture, pose: Pose) -> None:
        assert config.network
        self._config, self._network, tuning = config, config.network, config.tuning
        self._template = self._network.embed(_cut(picture, pose, TEMPLATE_SIDE))
        self._usual_odds = tuning.undecided + tuning.decisive
        # The user's box may hold more or less than the network would draw, and the user is right. Each answer
        # sizes the next window and mostly repeats that size, so a bias that was left in would add up.
        self._bias = np.zeros(4)
        nudge = STRIDE / 4 * context_side(pose.w, pose.h) / TEMPLATE_SIDE  # Answers vary between its cells.
        nudged = [pose._replace(x=pose.x + x, y=pose.y + y) for x, y in product((-nudge, nudge), repeat=2)]
        found = Pose(*np.mean([self._ask(picture, near, tuning.near_side)[0] for near in nudged], axis=0))
        self._bias = tuning.calibration * _between(found, pose) * (_overlap(found, pose) > 0.4)
        self.fit_to_pose()

    def fit_to_pose(self) -> None:
        """The outline is now the filter's pose."""
        self._offsets = np.zeros(4)
        self.resting = self.misfits = 0

    def judge(self, picture: Picture, pose: Pose, sure: bool) -> tuple[Pose, float, float, bool]:
        """Ask the network, with the filter at `pose`.

        Returns:
            Its box, its log odds, those as backing from -1 to 1, and whether it is on the filter's object.
        """
        tuning, expected = self._config.tuning, _offset(pose, self._offsets)
        found, odds = self._ask(picture, expected, tuning.near_side if sure else TRAINED_SIDE)
        # The network never gets to know some targets well, so those are held to their own usual odds.
        undecided = min(tuning.undecided, self._usual_odds - tuning.decisive)
        backing = min(max((odds - undecided) / tuning.decisive, -1.0), 1.0)
        return found, odds, backing, _overlap(found, expected) > tuning.same_object

    def fits(self, a: Pose, b: Pose) -> bool:
        """Whether two boxes of one object agree."""
        return _overlap(a, b) > self._config.tuning.fitting

    def miss(self, candidates: list[Candidate]) -> None:
        """End a frame in which the target is lost."""
        asked = any(candidate.odds is not None for candidate in candidates)
        self.resting = self._config.tuning.network_rest if asked else max(self.resting - 1, 0)

    def advance(self, chosen: Candidate, taught: bool, pose: Pose, memory: Memory) -> None:
        """End a frame in which the filter has moved to `pose`, and put the outline into the answer."""
        tuning, limits, answer = self._config.tuning, memory.limits, memory.answer
        if self.resting > 1 or not chosen.evidence.at_rest:  # While nothing changes, it would repeat itself.
            self.resting = max(self.resting - 1, 0)
        if chosen.odds is not None:
            self._usual_odds += tuning.learning_rate * (chosen.odds - self._usual_odds)
        if taught:
            self.fit_to_pose()
        elif chosen.outline:
            own, backing = not chosen.evidence.outlined, chosen.evidence.backing
            agreed = own and is_firm(backing) and self.fits(chosen.outline, _offset(pose, self._offsets))
            self._offsets += tuning.outline_rate * backing * (_between(pose, chosen.outline) - self._offsets)
            self.resting = tuning.network_rest * agreed
            self.misfits = 0 if own and self.fits(chosen.outline, pose) else self.misfits + 1
        share = np.interp(memory.usual["lasting"][0], (0.6, 0.9), (1.0, tuning.rigid_share))
        x, y, w, h, _ = _offset(pose, share * self._offsets)
        shrink = min(limits.widest / w, limits.tallest / h, 1.0)
        write_box(limits, moved_within(limits, Pose(x, y, w * shrink, h * shrink), x, y), answer)
        answer[8:10] = answer[:2] + answer[2:4] / 2

    def _ask(self, picture: Picture, near: Pose, side: int) -> tuple[Pose, float]:
        """The network's best box round `near`, and its log odds."""
        scores, boxes = self._network.search(self._template, _cut(picture, near, side))
        boxes *= context_side(near.w, near.h) / TEMPLATE_SIDE
        best = rank_boxes(scores, boxes, near.w, near.h, side)[0].argmax()
        x, y, w, h = boxes[best]
        found = _offset(Pose(near.x + x, near.y + y, w, h), self._bias)
        if not (self._config.scale and self._config.aspect):
            growth = math.sqrt(found.w * found.h / (near.w * near.h)) if self._config.scale else 1.0
            found = found._replace(w=near.w * growth, h=near.h * growth)
        return found, math.log((scores[best] + 1e-5) / (1 - scores[best] + 1e-5))


def is_firm(backing: float) -> bool:
    """Whether the network is nearer to backing a match in full than to being undecided."""
    return backing > 0.5


def _overlap(a: Pose, b: Pose) -> float:
    return iou(box_round(*a[:4]), box_round(*b[:4]))


def _between(a: Pose, b: Pose) -> np.ndarray:
    """What `_offset` needs to take `a` to `b`: a shift in box sides, and the logarithms of growth."""
    return np.array([(b.x - a.x) / a.w, (b.y - a.y) / a.h, math.log(b.w / a.w), math.log(b.h / a.h)])


def _offset(pose: Pose, offsets: np.ndarray) -> Pose:
    (x, y, w, h), (right, down, wider, taller) = map(float, pose[:4]), offsets.tolist()
    return Pose(x + right * w, y + down * h, w * math.exp(wider), h * math.exp(taller))


def _cut(picture: Picture, pose: Pose, side: int) -> np.ndarray:
    patch, extent = np.empty((3, side, side), f32), context_side(pose.w, pose.h) * side / TEMPLATE_SIDE
    sample(picture, Pose(pose.x, pose.y, extent, extent), patch, 0, side)
    patch *= 255
    return patch.clip(0, 255, out=patch) if picture.kind else patch  # Bytes are within range already.
