"""What the network knows of a target: its first look, and how its outline lies round the filter's pose.

The two are kept apart because the filter does best in a box that changes slowly, whatever the outline does.
"""

import math
from itertools import product

import numpy as np

from tracker.base.box import box_round, iou
from tracker.engine.config import Config
from tracker.engine.decide import Candidate
from tracker.engine.motion import Motion
from tracker.engine.network.shapes import STRIDE, TEMPLATE_SIDE, points
from tracker.engine.tuning import Tuning
from tracker.maths.compute.jit import f32
from tracker.maths.features.frame import Picture
from tracker.maths.features.patch import Pose, sample

NEAR_SIDE, WIDE_SIDE = 191, 255  # Patch pixels. The smaller window costs 0.6 of the larger.
# The authors' values: the penalty on a change of size or shape, and the weight and reach of the Hann window.
_PENALTY, _WINDOW_SHARE, _WINDOW_REACH = 0.138, 0.455, 112


class Outline:
    """One target's outline.

    Attributes:
        wait: Frames until the network is asked again, if the filter stays sure.
        usual: The running mean of its log odds on the target.
        strain: Answers in a row in which the filter's box was far from the network's.
    """

    def __init__(self, config: Config, picture: Picture, pose: Pose) -> None:
        assert config.network
        self._network, self._scale, self._aspect = config.network, config.scale, config.aspect
        self._template = self._network.embed(_cut(picture, pose, TEMPLATE_SIDE))
        self.usual = config.tuning.undecided + config.tuning.decisive
        # The user's box may hold more or less than the network would draw, and the user is right. Each answer
        # sizes the next window and mostly repeats that size, so a bias that was left in would add up.
        self._bias = np.zeros(4)
        nudge = STRIDE / 4 * _context(pose.w, pose.h) / TEMPLATE_SIDE  # Answers vary between its cells.
        nudged = [pose._replace(x=pose.x + x, y=pose.y + y) for x, y in product((-nudge, nudge), repeat=2)]
        found = Pose(*np.mean([self.ask(picture, near, NEAR_SIDE, 1.0)[0] for near in nudged], axis=0))
        self._bias = config.tuning.calibration * _between(found, pose) * (overlap(found, pose) > 0.4)
        self.fit_to_pose()

    def fit_to_pose(self) -> None:
        """The outline is now the filter's pose."""
        self._offsets = np.zeros(4)
        self.wait = self.strain = 0

    def undecided(self, tuning: Tuning) -> float:
        """The log odds that neither back nor doubt a match. The network never gets to know some targets."""
        return min(tuning.undecided, self.usual - tuning.decisive)

    def around(self, pose: Pose) -> Pose:
        """The outline, if the filter is at `pose`."""
        return _offset(pose, self._offsets)

    def ask(self, picture: Picture, near: Pose, side: int, vote: float) -> tuple[Pose, float]:
        """The network's best box round `near`, and its log odds. `vote` favours those that overlap `near`."""
        scores, boxes = self._network.search(self._template, _cut(picture, near, side))
        zoom = _context(near.w, near.h) / TEMPLATE_SIDE
        x, y, w, h = np.maximum(boxes * zoom, (-np.inf, -np.inf, 1e-3, 1e-3)).T
        change = np.abs(np.log(_context(w, h) / (zoom * TEMPLATE_SIDE))) + np.abs(
            np.log(w * near.h / (h * near.w))
        )
        window = (0.5 + 0.5 * np.cos(np.pi / _WINDOW_REACH * points(side))).prod(axis=1)
        shared = _shared(x, w, near.w) * _shared(y, h, near.h)
        merit = (1 - _WINDOW_SHARE) * scores * np.exp(
            -_PENALTY * np.expm1(np.minimum(change, 9))
        ) + _WINDOW_SHARE * window
        best = (merit + vote * shared / (w * h + near.w * near.h - shared)).argmax()
        found = _offset(Pose(near.x + x[best], near.y + y[best], w[best], h[best]), self._bias)
        if not (self._scale and self._aspect):
            growth = math.sqrt(found.w * found.h / (near.w * near.h)) if self._scale else 1.0
            found = found._replace(w=near.w * growth, h=near.h * growth)
        return found, math.log((scores[best] + 1e-5) / (1 - scores[best] + 1e-5))

    def advance(self, chosen: Candidate, motion: Motion, likeness: float, tuning: Tuning) -> None:
        """End a frame in which the filter has moved to `chosen`, and put the outline into the box."""
        self.wait -= 1
        if chosen.odds is not None:
            self.usual += tuning.odds_rate * (chosen.odds - self.usual)
        if chosen.teach:
            self.fit_to_pose()
        elif chosen.outline:
            agreed = (
                chosen.teach is None and overlap(chosen.outline, self.around(motion.pose)) > tuning.agreed
            )
            agreed &= (chosen.odds or 0.0) > self.undecided(tuning) + tuning.decisive / 2
            self._offsets += tuning.outline_rate * (_between(motion.pose, chosen.outline) - self._offsets)
            strained = chosen.teach is not None or overlap(chosen.outline, motion.pose) < tuning.strained
            self.wait, self.strain = tuning.network_rest * agreed, (self.strain + 1) * strained
        share = float(
            np.interp(
                likeness, (tuning.least_likeness - 0.1, 0.9), (tuning.outline_share, tuning.rigid_share)
            )
        )
        x, y, w, h, _ = _offset(motion.pose, share * self._offsets)
        shrink = min(max(motion.width, motion.pose.w) / w, max(motion.height, motion.pose.h) / h, 1.0)
        motion.box = motion.box_of(Pose(*motion.inside(x, y), w * shrink, h * shrink))


def overlap(a: Pose, b: Pose) -> float:
    """The IoU of two poses, taken as upright."""
    return iou(box_round(*a[:4]), box_round(*b[:4]))


def _between(a: Pose, b: Pose) -> np.ndarray:
    """What `_offset` needs to take `a` to `b`: a shift in box sides, and the logarithms of growth."""
    return np.array([(b.x - a.x) / a.w, (b.y - a.y) / a.h, math.log(b.w / a.w), math.log(b.h / a.h)])


def _offset(pose: Pose, offsets: np.ndarray) -> Pose:
    (x, y, w, h), (right, down, wider, taller) = map(float, pose[:4]), offsets.tolist()
    return Pose(x + right * w, y + down * h, w * math.exp(wider), h * math.exp(taller))


def _shared(centres: np.ndarray, sides: np.ndarray, side: float) -> np.ndarray:
    """The length that each of some intervals has in common with one about 0."""
    return np.maximum(
        np.minimum(centres + sides / 2, side / 2) - np.maximum(centres - sides / 2, -side / 2), 0
    )


def _context(w: float | np.ndarray, h: float | np.ndarray) -> float:
    """The side of the square that the network takes for a target's surroundings."""
    return ((1.5 * w + 0.5 * h) * (0.5 * w + 1.5 * h)) ** 0.5  # type: ignore[return-value]


def _cut(picture: Picture, pose: Pose, side: int) -> np.ndarray:
    patch, extent = np.empty((3, side, side), f32), _context(pose.w, pose.h) * side / TEMPLATE_SIDE
    sample(picture, Pose(pose.x, pose.y, extent, extent), patch, 0, side)
    return np.clip(patch * 255, 0, 255)
