"""The search for a lost target: where to look next, and what has been turned down so far."""

from collections import deque
from typing import NamedTuple

from tracker.engine.decide import Candidate
from tracker.engine.layout import Layout
from tracker.engine.sweep import Sweep
from tracker.engine.tuning import Tuning
from tracker.maths.features.patch import Pose, sizes_apart

_STRIDE = 0.72  # Of a window, from one of the sweep to the next.
_PAGE = 46, 30  # Target sides. The most of the frame whose colours are mapped at once.
_REMEMBERED = 24  # Rivals, and places tried.


class Rival(NamedTuple):
    """A match that was turned down, at its latest place and with its best score."""

    pose: Pose
    score: float
    age: int
    bystander: bool


class Loss:
    """One search, from the frame in which the target was lost. Its cost a frame is bounded."""

    def __init__(self, last: Pose, layout: Layout, size: tuple[int, int]) -> None:
        self.last = self.page = last  # Where the target was last followed, and the next area to map.
        self.age = 0
        self.swept_at = 0  # The age at which every place had been seen once, or 0.
        self.places: deque[Pose] = deque()  # The sweep's next windows.
        self.tried: deque[Pose] = deque(maxlen=_REMEMBERED)
        self._rivals: deque[Rival] = deque(maxlen=_REMEMBERED)
        self._windows = Sweep(
            last[:2], (last.w * layout.across * _STRIDE, last.h * layout.down * _STRIDE), size
        )
        self._pages = Sweep(last[:2], (last.w * _PAGE[0], last.h * _PAGE[1]), size)

    def advance(self, rejected: list[Candidate], tuning: Tuning) -> None:
        """End a frame in which none of these candidates was the target."""
        for candidate in rejected:
            if candidate.sample:
                self.tried.append(candidate.window)
            if self.places and candidate.window[:2] == self.places[0][:2]:
                self.places.popleft()
            if tuning.outdo * candidate.score > tuning.above(tuning.far_margin):
                self._remember(candidate, tuning)
        self.age += 1
        if not self.swept_at and self._windows.handed_out - len(self.places) >= len(self._windows):
            self.swept_at = self.age
        while len(self.places) < min(tuning.sweep * tuning.recover, len(self._windows)):
            self.places.append(Pose(*next(self._windows), *self.last[2:]))
        self.page = Pose(*next(self._pages), self._pages.step_x, self._pages.step_y)

    def is_young(self, grace: int) -> bool:
        """Whether the first sweep is still going on, or ended within `grace` frames."""
        return not self.swept_at or self.age <= self.swept_at + grace

    def rivals_at(self, pose: Pose, tuning: Tuning) -> list[Rival]:
        """Those that could have moved there since they were seen."""
        reach = tuning.rival_reach * max(pose.w, pose.h)
        return [
            rival
            for rival in self._rivals
            if abs(rival.pose.x - pose.x) < reach
            and sizes_apart(rival.pose, pose)
            < min(1 + tuning.rival_speed * (self.age - rival.age), tuning.rival_reach)
        ]

    def _remember(self, candidate: Candidate, tuning: Tuning) -> None:
        """Keep one entry for each rival. A much weaker match beside one is something else."""
        bystander = candidate.bystander
        score = max(candidate.score, (candidate.clutter or 0.0) * bystander)
        for rival in self.rivals_at(candidate.pose, tuning):
            if candidate.score * tuning.outdo**2 > rival.score:
                self._rivals.remove(rival)
                score = max(score, rival.score * tuning.rival_fade ** (self.age - rival.age))
                bystander |= rival.bystander
        self._rivals.append(Rival(candidate.pose, score, self.age, bystander))
