"""One target in one clip: its ground truth, and its frames as a stream."""

import pickle
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import numpy as np

from tracker.bench.datasets.otb import OtbFacts
from tracker.errors import SourceError
from tracker.media.capture import open_video, recorded_frames
from tracker.media.images import read_image
from tracker.media.sources import DEFAULT_FPS
from tracker.opencv import cv2

_SPILL_FRAMES = 256


@dataclass(frozen=True, eq=False)
class Sequence:
    """A target to follow.

    Attributes:
        boxes: (N, 4) ground truth counted from 0, with NaN rows where the target is absent.
        origin: What the data set's files add to a box: (1, 1, 0, 0) if they count pixels from 1.
        images: One file a frame; empty for a video, and for ground truth that comes without frames.
        facts: Set for the targets of OTB-100.
    """

    name: str
    layout: str
    boxes: np.ndarray
    origin: np.ndarray
    images: list[Path] = field(default_factory=list)
    video: Path | None = None
    facts: OtbFacts | None = None

    def __len__(self) -> int:
        return len(self.boxes)

    @property
    def visible(self) -> np.ndarray:
        """For each frame, whether it has a box with an area."""
        return (self.boxes[:, 2] > 0) & (self.boxes[:, 3] > 0)

    @property
    def files(self) -> list[Path]:
        """The files that hold the frames."""
        return [self.video] if self.video else self.images

    def frames(self, indices: range | list[int]) -> Iterator[np.ndarray]:
        """Decode frames one at a time, in rising or falling order, always with three channels (BGR)."""
        if not self.files:
            raise SourceError("it has ground truth but no frames")
        images: Iterator[np.ndarray]
        if self.video is None:
            images = (read_image(self.images[index]) for index in indices)
        elif indices[0] > indices[-1]:
            images = _decode_backwards(self.video, indices)
        else:
            images = _decode(self.video, indices)
        for image in images:
            yield cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.ndim == 2 else image


def video_frames(video: Path) -> Iterator[np.ndarray]:
    """Every frame of a video file. No thread decodes ahead, since it would compete with a timed tracker."""
    frames = recorded_frames(open_video(video), str(video), video, 0, None, DEFAULT_FPS)
    return (frame.image for frame in frames)


def _decode(video: Path, indices: range | list[int]) -> Iterator[np.ndarray]:
    frames = enumerate(islice(video_frames(video), indices[-1] + 1))
    return (image for index, image in frames if index in indices)


def _decode_backwards(video: Path, indices: range | list[int]) -> Iterator[np.ndarray]:
    """Seeking in a video is inexact, so each block is decoded forwards and turned round on disk."""
    for start in range(0, len(indices), _SPILL_FRAMES):
        with tempfile.TemporaryFile() as spill:
            offsets = []
            for image in _decode(video, indices[start : start + _SPILL_FRAMES][::-1]):
                offsets.append(spill.tell())
                pickle.dump(image, spill)
            for offset in reversed(offsets):
                spill.seek(offset)
                yield pickle.load(spill)
