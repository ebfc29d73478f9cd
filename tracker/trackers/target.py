"""The one frame step that every preset shares: search, judge, learn, move."""

import numpy as np

from tracker.box import Box
from tracker.features.frame import Frame, FrameFormat
from tracker.features.patch import Pose, sizes_apart
from tracker.trackers.backdrop import Backdrop
from tracker.trackers.config import Config
from tracker.trackers.model import Match, Model
from tracker.trackers.motion import Motion
from tracker.trackers.recovery import Recovery
from tracker.trackers.result import Result

# Scores over and above `lost_below`:
_SURE = 0.04  # under this, no filter learns and the size stays;
_CLEAR = 0.2  # under this, the whole window gets a second look;
_PER_SIZE = 0.14  # and a match needs this for each target size that it is from where it was expected.
_CERTAIN = 0.9
_LEAP = 0.6  # In target sizes. A match further off than this may be another object.
_PREFER_NEAR = 1.2  # So it must beat a nearer one by this factor.
_PROBATION = 40  # Frames for which the search goes on after a match that may not be the target.
_OUTDO = 1.05


class Target:
    """One target from its first frame on. It is followed, or lost, or found again but on probation."""

    def __init__(self, config: Config, first: np.ndarray, box: Box, previous: "Target | None") -> None:
        self.config = config
        self.format = FrameFormat.of(first, box)
        self.motion = Motion(box, self.format.width, self.format.height)
        frame, pose = self.format.read(first), self.motion.pose
        self.model: Model = Model(
            config, frame, pose, self.format.colour, previous.model if previous else None
        )
        self.backdrop = Backdrop(frame, pose)
        self.lost = False
        self.recovery: Recovery | None = None  # While lost, and on probation.
        self.probation = 0  # Frames left.
        self.probation_score = 0.0  # The best that the model from before the loss has given the new match.

    def update(self, frame: Frame, hint: list[float] | None) -> Result:
        """The next frame."""
        expected, steered = self.motion.expected(self.config.momentum, hint), hint is not None
        match = None
        if self.recovery and self.lost:
            windows = self.config.sweep if self.config.recover else 0
            match = self.recovery.find(frame, windows, expected if steered else self.recovery.last)
            if not match:
                return self._hold(self.recovery.closest)
        elif steered:
            self.recovery = None
        elif self.recovery:
            match = self._review(self.recovery, frame, expected)
        if match:
            self._resume(frame, match, steered=steered)
        else:
            match, merit = self._follow(frame, expected, steered=steered)
            if merit < 1:
                self._lose(frame)
                return self._hold(merit)
            self._accept(frame, match, steady=True)
        return Result(self.motion.box, min(match.score, 1.0), True)

    def correct(self, frame: Frame, box: Box) -> None:
        """Take a box on trust."""
        self.motion.place(box)
        self.recovery, self.lost = None, False
        pose = self.motion.pose
        match = self.model.search(frame, pose)
        # A box that the model agrees with teaches nothing, and a detector's jitter would blur the template.
        if match.score < self.config.lost_below + _CLEAR or sizes_apart(pose, match.pose) > _LEAP / 2:
            self.model.relearn(frame, pose)
        self.backdrop = Backdrop(frame, pose)

    def _follow(self, frame: Frame, expected: Pose, *, steered: bool) -> tuple[Match, float]:
        """The frame's match, and its score as a share of the score that it needs."""
        model, lost_below = self.model, self.config.lost_below
        match = model.search(frame, expected)
        if not lost_below:
            return match, 1.0
        if match.score < lost_below + _CLEAR and not self.recovery:
            other = model.search(frame, model.search(frame, expected, anywhere=True).pose)
            clear = other.score > max(_PREFER_NEAR * match.score, lost_below + _CLEAR)
            match = (
                other
                if clear or sizes_apart(match.pose, other.pose) < _LEAP
                else model.search(frame, match.pose)
            )
        leap = sizes_apart(expected, match.pose)
        if leap > _LEAP and not steered and self.backdrop.showed(frame, match.pose):
            return match, 0.0
        return match, match.score / min(lost_below + _PER_SIZE * min(leap, 1.5), 1.0)

    def _accept(self, frame: Frame, match: Match, *, steady: bool) -> None:
        lost_below = self.config.lost_below
        if lost_below and match.score < min(lost_below + _SURE, _CERTAIN):
            self.model.note_unsure(match)
            self.motion.move(match.pose, steady=False)
            return
        self.motion.move(self.model.learn(frame, match), steady=steady)
        self.backdrop.life -= 1
        if self.backdrop.life <= 0 and steady and not self.recovery:
            self.backdrop = Backdrop(frame, self.motion.pose)

    def _lose(self, frame: Frame) -> None:
        self.lost = True
        self.motion.stop()
        if self.recovery:  # What was on probation has not held up.
            self.model.restore(self.recovery.memory)
        else:
            self.recovery = Recovery(self.model, frame, self.motion.pose, self.backdrop)

    def _hold(self, merit: float) -> Result:
        """A lost frame's confidence says how near its best match came to being accepted."""
        return Result(self.motion.box, self.config.lost_below * min(merit, 0.99), False)

    def _resume(self, frame: Frame, match: Match, *, steered: bool) -> None:
        self.lost, self.probation, self.probation_score = False, _PROBATION, match.score
        if steered or not self.config.recover or match.score > _CERTAIN:
            self.recovery = None
        self.model.appearance.learn(0.5, 0.0)
        self._accept(frame, match, steady=False)

    def _review(self, recovery: Recovery, frame: Frame, expected: Pose) -> Match | None:
        """On probation: would the model from before the loss rather have a match from elsewhere?"""
        present = self.model.save()
        self.model.restore(recovery.memory)
        self.probation -= 1
        self.probation_score = max(self.probation_score, self.model.search(frame, expected).score)
        better = recovery.find_better(frame, self.config.sweep // 2, expected, _OUTDO * self.probation_score)
        if not better:
            self.model.restore(present)
            if self.probation <= 0 or self.probation_score > _CERTAIN:
                self.recovery = None
        return better
