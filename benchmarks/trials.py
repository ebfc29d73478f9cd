"""Real clips, altered so that the target vanishes or jumps. Nothing here depends on the tracker."""

import math
import zlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tracker.base.box import Box
from tracker.bench.datasets.sequence import Sequence
from tracker.bench.run.protocols import start_frames

POINTS = 4
LEAD_FRAMES = 20
HIDDEN_FRAMES = 30
RETURN_FRAMES = 15
_COVER_SCALE = 1.2


@dataclass(frozen=True, eq=False)
class Trial:
    """`LEAD_FRAMES` untouched frames from `start`, any hidden ones, then `RETURN_FRAMES` to come back in.

    Attributes:
        texture: What covers the target, in a trial that hides it.
        shift: How far the picture moves, as (x, y), in a trial that makes it jump.
    """

    sequence: Sequence
    start: int
    texture: np.ndarray | None = None
    shift: tuple[int, int] = (0, 0)

    @property
    def kind(self) -> str:
        return "jump" if self.texture is None else "hide"

    @property
    def hidden(self) -> range:
        """The positions in the trial at which the target is covered."""
        return range(LEAD_FRAMES, LEAD_FRAMES + (0 if self.texture is None else HIDDEN_FRAMES))

    def __len__(self) -> int:
        return self.hidden.stop + RETURN_FRAMES

    @property
    def truth(self) -> np.ndarray:
        """Where the target is in the altered frames."""
        boxes = self.sequence.boxes[self.start : self.start + len(self)].copy()
        boxes[LEAD_FRAMES:, :2] += self.shift
        return boxes

    def frames(self) -> Iterator[np.ndarray]:
        """The altered frames."""
        truth = self.truth
        for position, frame in enumerate(self.sequence.frames(range(self.start, self.start + len(self)))):
            if self.texture is not None and position in self.hidden:
                _cover(frame, Box(*truth[position]), self.texture)
            elif self.texture is None and position >= LEAD_FRAMES:
                frame = np.roll(frame, self.shift, axis=(1, 0))
            yield frame


def plan_trials(sequence: Sequence) -> list[Trial]:
    """Both kinds of trial at evenly spread points, less those for which the picture has no room."""
    length = LEAD_FRAMES + HIDDEN_FRAMES + RETURN_FRAMES
    visible = sequence.visible
    starts = [
        int(start) for start in start_frames(sequence) if visible[start : start + length].sum() == length
    ]
    points = sorted(
        {starts[len(starts) * (2 * i + 1) // (2 * POINTS)] for i in range(POINTS)} if starts else ()
    )
    trials = []
    for start in points:
        frame = sequence.frame(start + LEAD_FRAMES)
        rng = np.random.default_rng([zlib.crc32(sequence.name.encode(errors="replace")), start])
        boxes = sequence.boxes[start + LEAD_FRAMES - 1 :]
        if (texture := _cut_texture(frame, boxes[1 : HIDDEN_FRAMES + 1], rng)) is not None:
            trials.append(Trial(sequence, start, texture=texture))
        if shift := _pick_shift(frame, boxes[: RETURN_FRAMES + 1], rng):
            trials.append(Trial(sequence, start, shift=shift))
    return trials


def _cut_texture(frame: np.ndarray, boxes: np.ndarray, rng: np.random.Generator) -> np.ndarray | None:
    """A piece of the frame beside the target, mirrored where it must be to cover the largest of `boxes`."""
    width, height = np.ceil(boxes[:, 2:].max(axis=0) * _COVER_SCALE).astype(int) + 2
    left, top, right, bottom = (max(round(edge), 0) for edge in Box(*boxes[0]).xyxy)
    strips = frame[:, :left], frame[:, right:], frame[:top], frame[bottom:]
    strip = max(
        strips, key=lambda strip: (min(strip.shape[0], height) * min(strip.shape[1], width), strip.size)
    )
    if not strip.size:
        return None
    y, x = (rng.integers(max(room, 0) + 1) for room in (strip.shape[0] - height, strip.shape[1] - width))
    piece = strip[y : y + height, x : x + width]
    return np.pad(piece, ((0, height - piece.shape[0]), (0, width - piece.shape[1]), (0, 0)), "symmetric")


def _cover(frame: np.ndarray, box: Box, texture: np.ndarray) -> None:
    """Paint the middle of the texture over the box and a margin."""
    w, h = (math.ceil(side * _COVER_SCALE) + 2 for side in box[2:])
    left, top = round(box.center[0] - w / 2), round(box.center[1] - h / 2)
    under = frame[max(top, 0) : max(top + h, 0), max(left, 0) : max(left + w, 0)]
    y, x = (texture.shape[0] - h) // 2 + max(-top, 0), (texture.shape[1] - w) // 2 + max(-left, 0)
    under[:] = texture[y : y + under.shape[0], x : x + under.shape[1]]


def _pick_shift(frame: np.ndarray, boxes: np.ndarray, rng: np.random.Generator) -> tuple[int, int] | None:
    """Any shift that keeps the target in the picture and takes its centre out of the search window.

    `boxes` starts one frame before the jump. The window is the larger of two common ones:
    2.5 times the box, and a square of 4 times the root of its area.
    """
    before, after = boxes[0], boxes[1:]
    reach = np.maximum(1.25 * before[2:], 2 * math.sqrt(before[2] * before[3]))
    motion = (after[0, :2] + after[0, 2:] / 2) - (before[:2] + before[2:] / 2)
    low = np.ceil(-after[:, :2].min(axis=0))
    high = np.floor(frame.shape[1::-1] - (after[:, :2] + after[:, 2:]).max(axis=0))
    xs, ys = (np.arange(low[axis], high[axis] + 1) for axis in (0, 1))
    far = np.argwhere((abs(xs + motion[0]) > reach[0])[:, None] | (abs(ys + motion[1]) > reach[1]))
    if not len(far):
        return None
    column, row = rng.choice(far)
    return int(xs[column]), int(ys[row])
