"""Looking for a lost target, at a bounded cost each frame, without settling for something else."""

from collections import deque
from typing import NamedTuple

from tracker.features.frame import Frame
from tracker.features.patch import Pose, sizes_apart
from tracker.trackers.backdrop import Backdrop
from tracker.trackers.model import Match, Model
from tracker.trackers.sweep import Sweep

# What a match must score to end the loss, over and above `lost_below`:
_NEARBY = 0.05  # where the target was last seen;
_NEW = 0.08  # where nothing like it was before, plus `_PER_SIZE` for each target size of distance;
_PER_SIZE = 0.02
_STRONG = 0.25  # anywhere, while the frame has not yet been swept once.
_NEAR_SIZES = 0.8
_OUTDO = 1.15  # A match must beat by this factor whatever was turned down near it.
_WORTH_A_LOOK = 0.8  # Of the score needed. A window off the target's centre scores it low.
_STRIDE = 0.62  # Of a window.
_LONG_SWEEP = 12  # Frames. If a sweep takes longer, one window a frame keeps to the neighbourhood.
_RESIZE_AFTER, _RESIZE = 10, 1.2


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
        self.everywhere, self.neighbourhood = Sweep(*area), Sweep(*area, rings=2)
        self.rivals: deque[_Rival] = deque(maxlen=32)
        self.age = 0
        self.closest = 0.0  # The latest frame's best score, as a share of what it needed.

    def search(
        self,
        frame: Frame,
        windows: int,
        near: Pose | None,
        *,
        at_least: float = 0.0,
        apart: Pose | None = None,
    ) -> Match | None:
        """Search round `near`, and the next `windows` of the sweep. A match returned is the model's latest."""
        self.age += 1
        first_sweep = self.everywhere.handed_out < len(self.everywhere)
        matches = [
            self.model.search(frame, self._next(i), anywhere=True)
            for i in range(min(windows, len(self.everywhere)))
        ]
        if near is not None:
            matches.append(self.model.search(frame, near))
        if apart is not None:
            matches = [match for match in matches if sizes_apart(apart, match.pose) > 0.6]

        def share(match: Match) -> float:
            return match.score / max(self._needed(match.pose, near or self.last, first_sweep), at_least)

        best = max(matches, key=share, default=None)
        self.closest = share(best) if best else 0.0
        if best and self.closest > _WORTH_A_LOOK:
            best = self._look_again(frame, best.pose)
            self.closest = share(best)
            if self.closest >= 1:
                recent = self.everywhere.handed_out < len(self.everywhere) + 4 * windows
                if not (recent and self.turns_down(frame, best)):
                    return best
                self.closest = 0.0
            matches.append(best)
        floor = (self.model.config.lost_below + _NEW) / _OUTDO
        for match in matches:
            if match.score > floor:
                self._remember(match, proven=False)
        return None

    def turns_down(self, frame: Frame, match: Match) -> bool:
        """Whether the match is of something that was in view beside the target. If so, it is remembered."""
        shown = sizes_apart(self.last, match.pose) > 0.6 and self.backdrop.showed(frame, match.pose)
        if shown:
            self._remember(match, proven=True)
        return shown

    def _next(self, slot: int) -> Pose:
        long = len(self.everywhere) > _LONG_SWEEP * self.model.config.sweep
        nearby = slot == 0 and long and self.everywhere.handed_out > 25
        return Pose(*next(self.neighbourhood if nearby else self.everywhere), *self.last[2:])

    def _look_again(self, frame: Frame, pose: Pose) -> Match:
        """Centre the window on a candidate. After a while, take turns in trying it larger and smaller."""
        factor = (
            _RESIZE ** (self.age % 3 - 1) if self.model.config.scale and self.age > _RESIZE_AFTER else 1.0
        )
        return self.model.search(frame, pose._replace(w=pose.w * factor, h=pose.h * factor))

    def _needed(self, pose: Pose, expected: Pose, first_sweep: bool) -> float:
        lost_below, distance = self.model.config.lost_below, sizes_apart(expected, pose)
        rivals = [rival for rival in self.rivals if self._could_be(rival, pose)]
        if any(
            rival.proven and (distance > _NEAR_SIZES or sizes_apart(rival.pose, pose) < 0.5)
            for rival in rivals
        ):
            return max(_OUTDO * rival.score for rival in rivals)
        if distance < _NEAR_SIZES:
            return min(lost_below + _NEARBY, 1.0)
        if first_sweep:
            return min(lost_below + _STRONG, 1.0)
        return max(
            [
                min(lost_below + _NEW + _PER_SIZE * min(distance, 6), 1.0),
                *(_OUTDO * rival.score for rival in rivals),
            ]
        )

    def _could_be(self, rival: _Rival, pose: Pose) -> bool:
        return sizes_apart(rival.pose, pose) < min(1 + 0.08 * (self.age - rival.age), 2.5)

    def _remember(self, match: Match, *, proven: bool) -> None:
        """Keep one entry for each rival, at its latest place, with a best score that fades."""
        same = [
            rival
            for rival in self.rivals
            if self._could_be(rival, match.pose) and match.score > 0.8 * rival.score
        ]
        for rival in same:
            self.rivals.remove(rival)
        score = max([match.score, *(rival.score * 0.995 ** (self.age - rival.age) for rival in same)])
        self.rivals.append(_Rival(match.pose, score, self.age, proven or any(rival.proven for rival in same)))
