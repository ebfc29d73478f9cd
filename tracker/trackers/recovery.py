"""Looking for a lost target, at a bounded cost each frame, without settling for something else."""

from collections import deque
from typing import NamedTuple

from tracker.features.frame import Frame
from tracker.features.patch import Pose, sizes_apart
from tracker.trackers.backdrop import Backdrop
from tracker.trackers.model import Match, Model
from tracker.trackers.sweep import Sweep

# What a match must score to end the loss, over and above `lost_below`:
_NEARBY = 0.05  # within `_NEAR_SIZES` of where the target is expected;
_FIRST_SWEEP = 0.3  # elsewhere, until every place has been seen once;
_NEW, _PER_SIZE, _FAR_SIZES = 0.1, 0.02, 5  # then, by distance, where nothing like it was before;
_ALWAYS = 0.35  # and at most this, unless a look-alike is known to be there.
_NEAR_SIZES = 0.8
_OUTDO = 1.15  # A match must beat by this factor whatever was turned down near it.
_WORTH_A_LOOK = 0.75  # Of the score needed. A window that is not centred on the target scores it low.
_STRIDE = 0.72  # Of a window.
_LONG_SWEEP = 20  # Frames. If a sweep takes longer, one window a frame keeps to the neighbourhood.
_RESIZE_AFTER, _RESIZE = 10, 1.2  # After that many frames, a near miss is tried larger or smaller.
_GRACE = 4  # Frames after the first sweep for which the backdrop is still believed.


class _Rival(NamedTuple):
    """A match that was turned down."""

    pose: Pose
    score: float
    age: int
    proven: bool  # It was in view together with the target.


class Recovery:
    """One search, from the frame in which the target was lost. Keeps the model as it was then."""

    def __init__(self, model: Model, frame: Frame, last: Pose, backdrop: Backdrop) -> None:
        height, width, _ = frame.pixels.shape
        _, _, w, h = model.layout.window(last)
        area = (last.x, last.y), (w * _STRIDE, h * _STRIDE), (width, height)
        self.model, self.memory = model, model.save()
        self.last, self.backdrop = last, backdrop
        self.closest = 0.0  # The latest frame's best score, as a share of what it needed.
        self._everywhere, self._neighbourhood = Sweep(*area), Sweep(*area, rings=2)
        self._rivals: deque[_Rival] = deque(maxlen=32)
        self._age = self._first_sweep_ends = 0
        self._resized: Pose | None = None
        self._zoom = _RESIZE

    def find(self, frame: Frame, windows: int, expected: Pose) -> Match | None:
        """Search round `expected`, and in the next `windows` of the sweep."""
        matches = [*self._sweep(frame, windows), self.model.search(frame, expected)]
        return self._choose(frame, matches, expected, 0.0)

    def find_better(self, frame: Frame, windows: int, present: Pose, score: float) -> Match | None:
        """Search the next `windows` of the sweep for a match apart from `present` that has that score."""
        matches = [
            match for match in self._sweep(frame, windows) if sizes_apart(present, match.pose) > _NEAR_SIZES
        ]
        return self._choose(frame, matches, self.last, score)

    def _sweep(self, frame: Frame, windows: int) -> list[Match]:
        self._age += 1
        everywhere = self._everywhere
        if everywhere.handed_out < len(everywhere):
            self._first_sweep_ends = self._age
        matches = []
        if self._resized and windows > 1:
            matches.append(self.model.search(frame, self._resized))
            self._resized = None
        long = len(everywhere) > _LONG_SWEEP * windows and self._age > _RESIZE_AFTER
        for slot in range(min(windows - len(matches), len(everywhere))):
            centre = next(self._neighbourhood if long and slot == 1 else everywhere)
            matches.append(self.model.search(frame, Pose(*centre, self.last.w, self.last.h), anywhere=True))
        return matches

    def _choose(self, frame: Frame, matches: list[Match], expected: Pose, at_least: float) -> Match | None:
        """Take a second, centred look at the best match. One that is returned is the model's latest."""

        def merit(match: Match) -> float:
            return match.score / max(self._needed(match.pose, expected), at_least)

        self.closest, best = max(((merit(match), match) for match in matches), default=(0.0, None))
        if best and self.closest > _WORTH_A_LOOK:
            best = self.model.search(frame, best.pose)
            self.closest = merit(best)
            if self.closest < 1:
                matches.append(best)
                self._plan_resize(best.pose)
            elif self._age <= self._first_sweep_ends + _GRACE and self.backdrop.showed(frame, best.pose):
                self._remember(best, proven=True)
                self.closest = 0.0
            else:
                return best
        for match in matches:
            if _OUTDO * match.score > self.model.config.lost_below + _NEW:
                self._remember(match, proven=False)
        return None

    def _plan_resize(self, pose: Pose) -> None:
        if self.model.scale and self._age > _RESIZE_AFTER:
            self._zoom = 1 / self._zoom
            self._resized = Pose(pose.x, pose.y, self.last.w * self._zoom, self.last.h * self._zoom)

    def _needed(self, pose: Pose, expected: Pose) -> float:
        lost_below, distance = self.model.config.lost_below, sizes_apart(expected, pose)
        rivals = [rival for rival in self._rivals if self._could_be(rival, pose)]
        for rival in rivals:
            if rival.proven and sizes_apart(rival.pose, pose) < distance:
                return _OUTDO * max(rival.score, 1.0)
        if distance < _NEAR_SIZES:
            needed = lost_below + _NEARBY
        elif self._age <= self._first_sweep_ends:
            needed = lost_below + _FIRST_SWEEP
        else:
            new = lost_below + _NEW + _PER_SIZE * min(distance, _FAR_SIZES)
            needed = min(max([new, *(_OUTDO * rival.score for rival in rivals)]), lost_below + _ALWAYS)
        return min(needed, 1.0)

    def _could_be(self, rival: _Rival, pose: Pose) -> bool:
        """A rival may have moved since it was seen."""
        return sizes_apart(rival.pose, pose) < min(1 + 0.08 * (self._age - rival.age), 2.5)

    def _remember(self, match: Match, *, proven: bool) -> None:
        """Keep one entry for each rival, at its latest place, with a best score that fades."""
        score = match.score
        for rival in list(self._rivals):
            if self._could_be(rival, match.pose) and match.score > 0.8 * rival.score:
                self._rivals.remove(rival)
                score = max(score, rival.score * 0.995 ** (self._age - rival.age))
                proven |= rival.proven
        self._rivals.append(_Rival(match.pose, score, self._age, proven))
