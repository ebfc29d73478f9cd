"""All that is known about one target between two frames. A copy of a `State` is a complete checkpoint."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tracker.base.box import Box
from tracker.base.limits import MAX_AGE
from tracker.engine.result import Result
from tracker.engine.rig import Parts
from tracker.engine.thumbnail import Thumbnail, empty_thumbnail
from tracker.maths.compute.bundle import Bundle
from tracker.maths.compute.jit import f32, helper
from tracker.maths.features import signature
from tracker.maths.features.patch import Pose
from tracker.maths.filters.anchor import Anchor, empty_anchor
from tracker.maths.filters.appearance import POINTS
from tracker.maths.filters.background import Background, empty_lattice
from tracker.maths.filters.histogram import Histogram, empty_histogram
from tracker.maths.filters.panning import Pan, empty_pan
from tracker.maths.filters.path import Pair, new_path
from tracker.maths.filters.scale import Sizes, empty_sizes

if TYPE_CHECKING:
    from tracker.engine.firstbox import FirstBox

_SMALLEST_SIDE = 6.0  # Pixels. A smaller target is followed together with its surroundings.

# Running means of the evidence, and the frames that they rest on.
_USUAL = np.dtype([(name, float) for name in ("peak", "recent", "lasting", "likeness", "presence", "frames")])
_NOTES = np.dtype(
    [
        ("x", float),  # The place and the peak of the last frame that the filter was trained on.
        ("y", float),
        ("peak", float),
        ("bias_down", float),  # Cells. Colour and the box put the peak off centre, even on the first frame.
        ("bias_right", float),
        ("aspect", float),  # The logarithm of w/h of the last box that was given.
        ("light", float),  # The brightness round that box.
        ("likeness", float),  # Of the last match's colours to those in that box.
        ("growth", float),  # Steps of the tiles a frame, as a running mean.
        ("spin", float),  # Radians a frame.
        ("crossing", float),  # Frames for which a distractor may still be pulling the match aside.
        ("frame", int),  # Counts the frames, for the trail.
        ("lost_for", int),  # Frames in a row.
        ("turns", int),  # Those of them in which the search of the whole frame went on.
        ("left", bool),  # Whether it was lost on its way out of the frame.
        ("skip_size", bool),  # Whether to leave the size alone on the next frame.
        ("skipped_lesson", bool),  # Whether the filter has left out a frame since it last learned.
        ("first_box", bool),  # Whether the first box is still watched for a part that moves out of it.
        ("first_x", float),  # Its centre.
        ("first_y", float),
        ("stirred_for", int),  # Frames in a row in which the inside of that box has differed from the first.
        ("masked", bool),  # Whether it has found a moving part, so that the background is weighed down.
    ],
    align=True,
)
# What the comparisons with the anchor have shown.
_CHECK = np.dtype(
    [
        ("frame", int),  # The last one's frame, and the box's sides then.
        ("w", float),
        ("h", float),
        ("size", float),  # The size at which the anchor's picture was last recognised.
        ("contrast", float),  # Of the given box, as in `Recognition`.
        ("spread", float),
        ("belief", float),  # The share of a measured change of size that has proved real.
        ("vacant", float),  # How unlike the anchor's picture its own place usually is.
        ("suspect_for", int),  # Frames for which the box may still be on another object, after a weak match.
        ("strayed", bool),  # Whether the target has been lost since that picture was last recognised.
        ("misshapen", bool),  # Whether the box has collapsed, swollen or gone blank.
    ],
    align=True,
)


class Limits(NamedTuple):
    """What the last given box allows. A pose is the box, but no smaller than can be followed."""

    share_w: float  # The box's sides over the pose's.
    share_h: float
    widest: float
    tallest: float
    left: float  # The centre stays in the frame, or no further out than the user put it.
    top: float
    right: float
    bottom: float


def pose_of(box: Box, angle: float) -> Pose:
    """The pose for an upright box round a target that is turned by `angle`."""
    w, h = _turned_sides(box, angle)
    return Pose(*box.center, max(w, _SMALLEST_SIDE), max(h, _SMALLEST_SIDE), angle)


def limits_for(box: Box, angle: float, width: float, height: float) -> Limits:
    """The limits that a given box sets, in a frame of that size."""
    (x, y, w, h, _), (box_w, box_h) = pose_of(box, angle), _turned_sides(box, angle)
    bounds = min(x, 0.0), min(y, 0.0), max(x, width), max(y, height)
    return Limits(box_w / w, box_h / h, max(width, box.w), max(height, box.h), *bounds)


def _turned_sides(box: Box, angle: float) -> Pair:
    return (box.h, box.w) if abs(math.sin(angle)) > abs(math.cos(angle)) else (box.w, box.h)


@helper
def moved_within(limits: Limits, pose: Pose, x: float, y: float) -> Pose:
    """A pose with its centre as near to (x, y) as it may be."""
    x, y = min(max(x, limits.left), limits.right), min(max(y, limits.top), limits.bottom)
    return Pose(x, y, pose.w, pose.h, pose.angle)


@helper
def resized_within(limits: Limits, pose: Pose, w: float, h: float) -> Pose:
    """A pose with those sides, or with its own if they are not allowed."""
    allowed = _SMALLEST_SIDE <= w <= limits.widest and _SMALLEST_SIDE <= h <= limits.tallest
    return Pose(pose.x, pose.y, w, h, pose.angle) if allowed else pose


@helper
def write_box(limits: Limits, pose: Pose, answer: np.ndarray) -> None:
    """Report the upright box round the ellipse that fills a pose, so a ball's does not grow as it turns."""
    w, h = pose.w * limits.share_w, pose.h * limits.share_h
    if pose.angle:
        cos, sin = math.cos(pose.angle), math.sin(pose.angle)
        w, h = math.hypot(w * cos, h * sin), math.hypot(w * sin, h * cos)
        w, h = min(w, limits.widest), min(h, limits.tallest)
    answer[0], answer[1], answer[2], answer[3] = pose.x - w / 2, pose.y - h / 2, w, h


class Memory(NamedTuple):
    """What kernels read and change in place. `check`, `usual` and `notes` hold one record each."""

    limits: Limits
    pose: np.ndarray
    expected: np.ndarray  # The pose round which the next frame is searched.
    answer: np.ndarray  # The numbers of the last `Result`, in its order.
    filter: np.ndarray  # Packed spectra: the ridge's x̂, or the constrained filter's f̂.
    alpha: np.ndarray
    histogram: Histogram
    recent: np.ndarray  # Two running templates of the features inside the box.
    lasting: np.ndarray
    signature: np.ndarray  # Of the last given box. Tracking never changes it.
    anchor: Anchor  # Nor this.
    check: np.ndarray
    sizes: Sizes
    background: Background
    thumbnail: Thumbnail
    pan: Pan  # Of the camera, since a lost target stopped coasting.
    path: np.ndarray
    trail: np.ndarray  # A ring of the latest frames: x, y, log w, log h, and the lost frames so far.
    usual: np.ndarray
    notes: np.ndarray


def empty_memory(parts: Parts, limits: Limits, pose: Pose) -> Memory:
    """A memory that fits a rig, of a target at rest."""
    planes = len(parts.features.patch)
    recent, lasting = np.zeros((2, len(parts.features.channels) * POINTS), f32)
    return Memory(
        limits,
        np.array(pose),
        np.array(pose),
        np.zeros(11),
        np.zeros_like(parts.work.spectrum),
        np.zeros_like(parts.response),
        empty_histogram(planes),
        recent,
        lasting,
        np.zeros(signature.SIZE, f32),
        empty_anchor(),
        np.zeros(1, _CHECK),
        empty_sizes(parts.rotation),
        Background(*empty_lattice(planes)),
        empty_thumbnail(),
        empty_pan(),
        new_path(pose.x, pose.y),
        np.tile(trail_row(pose, 0.0), (MAX_AGE + 1, 1)),
        np.zeros(1, _USUAL),
        np.zeros(1, _NOTES),
    )


@helper
def trail_row(pose: Pose, lost: float) -> tuple[float, float, float, float, float]:
    """One frame of `Memory.trail`."""
    return pose.x, pose.y, math.log(pose.w), math.log(pose.h), lost


@dataclass(slots=True)
class State:
    """Only a commit and a given box change it."""

    memory: Bundle[Memory]
    distractors: tuple[Pose, ...] = ()  # While it is lost, the latest place of each known look-alike.
    first_box: "FirstBox | None" = None  # With a background.
    given: "State | None" = None  # With an anchor: the state as it was when that was dropped.

    @property
    def learned(self) -> tuple[np.ndarray, ...]:
        """The arrays that hold the target's looks."""
        memory = self.memory.parts
        templates = memory.recent, memory.lasting, memory.sizes.template
        return memory.filter, memory.alpha, *memory.histogram, *templates, memory.usual

    @property
    def pose(self) -> Pose:
        """Where the target was last found."""
        return Pose(*self.memory.parts.pose.tolist())

    @property
    def lost_for(self) -> int:
        """The frames since then, or 0 while it is followed."""
        return int(self.memory.parts.notes["lost_for"][0])

    @property
    def turns(self) -> int:
        """How far the search of the whole frame has got."""
        return int(self.memory.parts.notes["turns"][0])

    @property
    def result(self) -> Result:
        """The answer for the latest frame."""
        x, y, w, h, confidence, found, vx, vy, cx, cy, angle = self.memory.parts.answer.tolist()
        return Result(Box(x, y, w, h), confidence, found > 0, (vx, vy), (cx, cy), angle)

    def back(self, age: int) -> tuple[Pose, bool]:
        """Where the target was, or was expected, `age` frames ago, and whether it was found ever since."""
        memory = self.memory.parts
        frame = int(memory.notes["frame"][0])
        now, then = (memory.trail[(frame - n) % len(memory.trail)].tolist() for n in (0, age))
        pose = Pose(then[0], then[1], math.exp(then[2]), math.exp(then[3]), self.pose.angle)
        return pose, then[4] == now[4]
