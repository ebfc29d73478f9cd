"""The tracker: the one frame step that every preset shares."""

from collections.abc import Iterable

import numpy as np

from tracker.box import Box, BoxLike, as_box, as_numbers
from tracker.errors import StateError
from tracker.features.frame import Frame, FrameFormat, check_overlap
from tracker.features.patch import Pose, sizes_apart
from tracker.trackers.backdrop import Backdrop
from tracker.trackers.config import Config
from tracker.trackers.model import Match, Model
from tracker.trackers.motion import Motion
from tracker.trackers.recovery import Recovery
from tracker.trackers.result import Inspection, Result

# Steps of score above `lost_below`:
_SURE = 0.05  # below this, nothing is learned and the size stays;
_CLEAR = 0.2  # below this, the whole window gets a second look.
_LEAP, _LEAP_DOUBT = 0.6, 0.1
_PROBATION = 40  # Frames for which the search goes on after a match that may not be the target.
_CERTAIN = 0.9
_OUTDO = 1.1


class Tracker:
    """Follows one object through a video. Make one with `create`.

    Frames are NumPy arrays, grey or in OpenCV's order (BGR, BGRA), of any real type and range; they are never
    changed or kept. Boxes are (x, y, w, h). One tracker serves one thread at a time.
    """

    def __init__(self, config: Config) -> None:
        self._config = config
        self._target: _Target | None = None

    def init(self, frame: np.ndarray, box: BoxLike) -> None:
        """Start on a target, forgetting any earlier one."""
        self._target = _Target(self._config, frame, as_box(box), self._target)

    def update(self, frame: np.ndarray, hint: Iterable[float] | None = None) -> Result:
        """Find the target in the next frame. With `hint`, an (x, y) centre, search there."""
        target = self._started("update")
        centre = None if hint is None else as_numbers(hint, 2, "the hint (x, y)")
        return target.update(target.format.read(frame), centre)

    def correct(self, frame: np.ndarray, box: BoxLike) -> None:
        """Move to a box in this frame, such as a detector's, keeping what has been learned."""
        target, box = self._started("correct"), as_box(box)
        image = target.format.read(frame)
        check_overlap(box, target.format.width, target.format.height)
        target.correct(image, box)

    def inspect(self) -> Inspection:
        """The latest search window, the learned template and the response map."""
        return self._started("inspect").model.inspect()

    def _started(self, method: str) -> "_Target":
        if self._target is None:
            raise StateError(f"{method} was called before init: call init(frame, box) first")
        return self._target


class _Target:
    """One target from its first frame on. It is followed, or lost, or found again but on probation."""

    def __init__(self, config: Config, frame: np.ndarray, box: Box, previous: "_Target | None") -> None:
        self.config = config
        self.format = FrameFormat.of(frame, box)
        image = self.format.read(frame)
        self.motion = Motion(box, self.format.width, self.format.height)
        self.model: Model = Model(
            config, image, self.motion.pose, self.format.colour, previous.model if previous else None
        )
        self.backdrop = Backdrop(image, self.motion.pose)
        self.recovery: Recovery | None = None
        self.lost = False
        self.probation = 0
        self.remembered_score = 0.0

    def update(self, frame: Frame, hint: list[float] | None) -> Result:
        expected = self.motion.expected(self.config.momentum, hint)
        if hint is not None and not self.lost:
            self.recovery = None
        if self.recovery and (match := self._recover(self.recovery, frame, expected)):
            self._resume(match, trusted=hint is not None)
        elif self.recovery and self.lost:
            return self._hold(self.recovery.closest)
        else:
            match, merit = self._follow(frame, expected)
            if merit < 1:
                self._lose(frame, match)
                return self._hold(merit)
        self._accept(frame, match)
        return Result(self.motion.box, min(match.score, 1.0), True)

    def correct(self, frame: Frame, box: Box) -> None:
        self.motion.place(box)
        self.recovery, self.lost = None, False
        pose = self.motion.pose
        match = self.model.search(frame, pose)
        # A box that the model agrees with teaches nothing, and a detector's jitter would blur the template.
        if match.score < self.config.lost_below + _CLEAR or sizes_apart(pose, match.pose) > _LEAP / 2:
            self.model.relearn(frame, pose)
        self.backdrop = Backdrop(frame, pose)

    def _follow(self, frame: Frame, expected: Pose) -> tuple[Match, float]:
        """The frame's match, and its score as a share of the score that it needs."""
        model, lost_below = self.model, self.config.lost_below
        match = model.search(frame, expected)
        if not lost_below:
            return match, 1.0
        if match.score < lost_below + _CLEAR:
            other = model.search(frame, model.search(frame, expected, anywhere=True).pose)
            if sizes_apart(match.pose, other.pose) < 0.5 or other.score > max(
                1.2 * match.score, lost_below + _CLEAR
            ):
                match = other
            else:
                match = model.search(frame, match.pose)
        leap = sizes_apart(expected, match.pose)
        if leap > _LEAP and self.backdrop.showed(frame, match.pose):
            return match, 0.0
        return match, match.score / min(lost_below + _LEAP_DOUBT * min(leap, 1.5), 1.0)

    def _accept(self, frame: Frame, match: Match) -> None:
        sure = match.score >= min(self.config.lost_below + _SURE, _CERTAIN) or not self.config.lost_below
        if sure:
            self.motion.move(self.model.learn(frame, match), steady=not self.lost)
            self.backdrop.life -= 1
            if self.backdrop.life <= 0 and not self.recovery and not self.lost:
                self.backdrop = Backdrop(frame, self.motion.pose)
        else:
            self.model.note_unsure(match)
            self.motion.move(match.pose, steady=False)
        self.lost = False

    def _lose(self, frame: Frame, match: Match) -> None:
        self.lost = True
        self.motion.stop()
        if self.recovery:  # What was on probation has not held up.
            self.model.restore(self.recovery.memory)
        else:
            self.recovery = Recovery(self.model, frame, self.motion.pose, self.backdrop)

    def _hold(self, merit: float) -> Result:
        """A lost frame's confidence says how near its best match came to being accepted."""
        return Result(self.motion.box, self.config.lost_below * min(merit, 0.99), False)

    def _recover(self, recovery: Recovery, frame: Frame, expected: Pose) -> Match | None:
        windows = self.config.sweep if self.config.recover else 0
        if self.lost:
            near = recovery.last if expected == self.motion.pose else expected
            return recovery.search(frame, windows, near)
        # On probation: judge the present match, and a few other windows, by the model from before the loss.
        self.probation -= 1
        present = self.model.save()
        self.model.restore(recovery.memory)
        self.remembered_score = max(0.997 * self.remembered_score, self.model.search(frame, expected).score)
        better = recovery.search(
            frame, windows - 1, None, at_least=_OUTDO * self.remembered_score, apart=expected
        )
        if better is None:
            self.model.restore(present)
            if self.probation <= 0 or self.remembered_score > _CERTAIN:
                self.recovery = None
        return better

    def _resume(self, match: Match, *, trusted: bool) -> None:
        self.lost, self.probation, self.remembered_score = True, _PROBATION, match.score
        self.model.appearance.learn(0.5, 0.0)
        if trusted or not self.config.recover or match.score > _CERTAIN:
            self.recovery = None
