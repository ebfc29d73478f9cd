"""Where in a sequence each tracker lost its target, with a picture of the moment."""

from dataclasses import dataclass

import numpy as np

from tracker.base.box import Box
from tracker.base.opencv import cv2
from tracker.bench.datasets.sequence import Sequence
from tracker.bench.report.scores import WRONG_OVERLAP
from tracker.results.table import overlaps, runs

LOST_FRAMES = 5
_SHOWN_PER_TRACKER = 2
_THUMBNAIL_SIDE = 200
_GREEN, _RED = (60, 230, 60), (40, 40, 255)


@dataclass(frozen=True)
class LossPicture:
    """The frame in which a loss began, with the true box in green and the tracker's in red, as JPEG."""

    tracker: str
    frame: int
    thumbnail: bytes


def overlap_over_time(sequence: Sequence, frames: range, boxes: np.ndarray) -> np.ndarray:
    """One overlap for each frame of the sequence: NaN outside the run, and where the target is absent."""
    overlap = np.full(len(sequence), np.nan)
    overlap[frames] = overlaps(boxes, sequence.boxes[frames])
    return np.where(sequence.visible, overlap, np.nan)


def loss_frames(overlap: np.ndarray) -> list[int]:
    """The first frames of the longest stretches in which the tracker is off its target."""
    scored = np.flatnonzero(~np.isnan(overlap))
    off = [(last + 1 - first, int(scored[first])) for first, last in runs(overlap[scored] < WRONG_OVERLAP)]
    return sorted(frame for length, frame in sorted(off)[-_SHOWN_PER_TRACKER:] if length >= LOST_FRAMES)


def picture_losses(sequence: Sequence, frames: range, boxes: dict[str, np.ndarray]) -> list[LossPicture]:
    """The main losses of each tracker in one forward run, in order of time."""
    moments = {name: loss_frames(overlap_over_time(sequence, frames, rows)) for name, rows in boxes.items()}
    needed = sorted(set().union(*moments.values()))
    if not (needed and sequence.files):
        return []
    return [
        LossPicture(name, index, _thumbnail(image, sequence.boxes[index], boxes[name][index - frames.start]))
        for index, image in zip(needed, map(sequence.frame, needed), strict=True)
        for name in boxes
        if index in moments[name]
    ]


def _thumbnail(image: np.ndarray, truth: np.ndarray, guess: np.ndarray) -> bytes:
    scale = _THUMBNAIL_SIDE / max(image.shape[:2])
    size = [max(round(side * scale), 1) for side in image.shape[1::-1]]
    small = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    if small.dtype != np.uint8:
        small = cv2.convertScaleAbs(small, alpha=255 / (float(small.max()) or 1))
    for box, color in ((truth, _GREEN), (guess, _RED)):
        if np.isfinite(box).all():
            corners = np.clip(Box(*box * scale).xyxy, -1, _THUMBNAIL_SIDE).round().astype(int).tolist()
            cv2.rectangle(small, corners[:2], corners[2:], color, 2)
    return cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()
