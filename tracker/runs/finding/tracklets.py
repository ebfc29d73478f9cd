"""A run of detections of one object, and a tracker that carries its box from each to the next."""

from collections import deque
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.linalg import solveh_banded

from tracker.base.box import Box, iou
from tracker.maths.compute.jit import f32
from tracker.maths.features.frame import Picture
from tracker.maths.features.patch import Pose
from tracker.maths.features.signature import SIZE, cosine, likeness, sign
from tracker.runs.project.passes import Follower
from tracker.runs.project.verdict import UNLIKE

_RESTART_BELOW = 0.6  # The IoU of a tracker's box with a detection.
# The weight of a tracker's step beside a detection's place, for x, y and the logarithms of the sides.
_STEADINESS = np.array([6.0, 6.0, 20.0, 20.0])
_UNTRACKED = 0.02  # The share of that for a step that was not tracked, which is taken as none.
_CHANGED = 0.15  # One less the cosine of the signatures before and after a frame.
_SETTLED = 15  # Frames over which each of those is summed.


class _Change(NamedTuple):
    """The number of a detection from which a tracklet looks different, by how much, and its look before."""

    number: int
    size: float
    look: np.ndarray


class Tracklet:
    """Detections by frame, and the steps that a tracker took onto each frame from the one before.

    Attributes:
        carried: The tracker's box on the frames without a detection.
        crossings: Frames on which another tracklet fitted its detection nearly as well.
        bridges: The first and last frame of each gap that nothing was tracked through.
        look: The sum of the detections' signatures.
        next_piece: For a piece, the one that follows it.
    """

    def __init__(self, label: str, every: int = 1) -> None:
        self.label = label
        self.boxes: dict[int, Box] = {}
        self.scores: list[float] = []
        self.carried: dict[int, Box] = {}
        self.steps: dict[int, np.ndarray] = {}
        self.crossings: list[int] = []
        self.bridges: list[tuple[int, int]] = []
        self.look = np.zeros(SIZE, f32)
        self.next_piece: Tracklet | None = None
        self._span = max(_SETTLED // every, 4)
        self._recent: deque[np.ndarray] = deque(maxlen=2 * self._span)
        self._changes: list[_Change] = []

    def add(self, frame: int, box: Box, score: float, look: np.ndarray) -> None:
        """Take the next detection, and note where the look has changed."""
        self.boxes[frame], self.look = box, self.look + look
        self.scores.append(score)
        self.carried.pop(frame, None)
        self._recent.append(look)
        if len(self._recent) > 4 * self._span // 3:
            before, after = (part.sum(axis=0) for part in np.split(np.array(self._recent), [-self._span]))
            change = _Change(len(self.boxes) - self._span, 1 - cosine(before, after), self.look - after)
            if self._changes and change.number - self._changes[-1].number < self._span:
                self._changes[-1] = max(self._changes[-1], change, key=lambda one: one.size)
            elif change.size > _CHANGED:
                self._changes.append(change)

    def close(self) -> None:
        """No more detections will come."""
        self._recent.clear()

    def pieces(self) -> list["Tracklet"]:
        """Its parts between the changes of look, at which it may have gone over to another object."""
        frames = list(self.boxes)
        posts = [_Change(0, 0, 0 * self.look), *self._changes, _Change(len(frames), 0, self.look)]
        pieces = []
        for start, stop in pairwise(posts):
            low = frames[start.number] if start.number else -np.inf
            high = frames[stop.number] if stop.number < len(frames) else np.inf
            piece, own = Tracklet(self.label), slice(start.number, stop.number)
            piece.boxes = {frame: self.boxes[frame] for frame in frames[own]}
            piece.scores, piece.look = self.scores[own], stop.look - start.look
            piece.crossings = [frame for frame in self.crossings if low <= frame < high]
            piece.steps = {frame: step for frame, step in self.steps.items() if low <= frame <= high}
            piece.carried = {frame: box for frame, box in self.carried.items() if low <= frame < high}
            pieces.append(piece)
        for piece, following in pairwise(pieces):
            piece.next_piece = following
        return pieces

    @property
    def first(self) -> int:
        """The frame of its first detection."""
        return next(iter(self.boxes))

    @property
    def last(self) -> int:
        """The frame of its last detection."""
        return next(reversed(self.boxes))

    def box_on(self, frame: int) -> Box | None:
        """The detected or else the carried box."""
        return self.boxes.get(frame) or self.carried.get(frame)

    def likeness(self, look: np.ndarray) -> float:
        """The cosine of its signature with another."""
        return cosine(self.look, look)

    def forget(self, frames: Iterable[int]) -> None:
        """Drop what was tracked onto some frames."""
        for frame in frames:
            self.carried.pop(frame, None)
            self.steps.pop(frame, None)

    def path(self, frames: range) -> np.ndarray:
        """The boxes that best fit both the detections, which jitter, and the tracker's steps, which drift."""
        seen, wanted, steps, trust = (
            np.zeros(len(frames)),
            np.zeros((len(frames), 4)),
            np.zeros((len(frames), 4)),
            np.full(len(frames), _UNTRACKED),
        )
        for frame, box in self.boxes.items():
            seen[frame - frames.start], wanted[frame - frames.start] = 1, place_of(box)
        for frame in self.steps.keys() & frames:
            steps[frame - frames.start], trust[frame - frames.start] = self.steps[frame], 1
        trust[0], places = 0, []
        for column, steadiness in enumerate(_STEADINESS):
            onto = steadiness * trust
            pull = onto * steps[:, column]
            bands = np.array([-onto, seen + onto + np.append(onto[1:], 0)])[len(frames) == 1 :]
            places.append(solveh_banded(bands, wanted[:, column] + pull - np.append(pull[1:], 0)))
        centres, sides = np.transpose(places[:2]), np.exp(np.transpose(places[2:]))
        return np.hstack([centres - sides / 2, sides])


class Carrier:
    """Carries a tracklet's box on, forwards or backwards, while it looks like the detection.

    Attributes:
        box: Where it was last seen or carried to.
        missing: Frames since then.
    """

    def __init__(self, tracklet: Tracklet, tracker: Follower) -> None:
        self.tracklet, self.tracker = tracklet, tracker
        self.box, self.missing, self._started = Box(0, 0, 0, 0), 0, False
        self._look, self._seen = np.empty((2, SIZE), f32)

    def put(self, image: np.ndarray, picture: Picture, box: Box) -> None:
        """Go on from a detection."""
        self._light = sign(picture, Pose.of(box), 0.0, self._look)
        if self.missing or not self._started or iou(self.box, box) < _RESTART_BELOW:
            self.tracker.init(image, box)
            self.box, self.missing, self._started = box, 0, True

    def advance(self, frame: int, way: int, image: np.ndarray, picture: Picture) -> None:
        """Track onto the next frame, going `way`."""
        result = self.tracker.update(image)
        if (
            not result.found
            or likeness(picture, Pose.of(result.box), self._look, self._light, self._seen) < UNLIKE
        ):
            self.missing += 1
            return
        step = (place_of(result.box) - place_of(self.box)) * way / (self.missing + 1)
        self.tracklet.steps |= {frame - way * back + (way < 0): step for back in range(self.missing + 1)}
        self.box = self.tracklet.carried[frame] = result.box
        self.missing = 0


def place_of(box: Box) -> np.ndarray:
    """The centre, and the logarithms of the sides."""
    return np.array([*box.center, *np.log(box[2:])])


def signature_of(picture: Picture, box: Box) -> np.ndarray:
    """That of one box."""
    look = np.empty(SIZE, f32)
    sign(picture, Pose.of(box), 0.0, look)
    return look
