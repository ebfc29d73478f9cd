"""One target in one clip: its ground truth, and its frames as a stream."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from tracker.base.errors import SourceError
from tracker.base.opencv import cv2
from tracker.bench.datasets.otb import OtbFacts
from tracker.media.annotations import read_ground_truth
from tracker.media.images import read_image
from tracker.media.videofile import VideoFile

ZERO_BASED = np.zeros(4)


@dataclass(frozen=True, eq=False)
class Sequence:
    """A target to follow.

    Attributes:
        boxes: (N, 4) ground truth counted from 0, with NaN rows where the target is absent.
        origin: What the data set's files add to a box: (1, 1, 0, 0) if they count pixels from 1.
        images: One file a frame; empty for a video, and for ground truth that comes without frames.
        facts: Set for the targets of OTB-100.
        crowding: For one of a crowd, its greatest overlap with another on each frame.
    """

    name: str
    layout: str
    boxes: np.ndarray
    origin: np.ndarray
    images: list[Path] = field(default_factory=list)
    video: Path | None = None
    facts: OtbFacts | None = None
    crowding: np.ndarray | None = None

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

    def frames(self, indices: range) -> Iterator[np.ndarray]:
        """Decode successive frames, forwards or backwards, always with three channels (BGR)."""
        if not self.files:
            raise SourceError("it has ground truth but no frames")
        images = _decode(self.video, indices) if self.video else (read_image(self.images[i]) for i in indices)
        for image in images:
            yield cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.ndim == 2 else image

    def frame(self, index: int) -> np.ndarray:
        """Decode one frame."""
        (image,) = self.frames(range(index, index + 1))
        return image


# A name, and the call that reads the sequences behind it.
Entry = tuple[str, Callable[[], list[Sequence]]]


def read_boxes(truth: Path, origin: np.ndarray) -> np.ndarray:
    """A ground-truth file as the `boxes` of a `Sequence`."""
    return mark_absent(read_ground_truth(truth)) - origin


def mark_absent(boxes: np.ndarray) -> np.ndarray:
    """Put NaN in place of each box that has no area."""
    return np.where((boxes[:, 2:] > 0).all(axis=1, keepdims=True), boxes, np.nan)


def numbered_between(images: list[Path], first: float, last: float) -> list[Path]:
    """The images whose names are the numbers from `first` to `last`."""
    return [image for image in images if image.stem.isdecimal() and first <= int(image.stem) <= last]


def _decode(path: Path, indices: range) -> Iterator[np.ndarray]:
    """No thread decodes ahead, since it would compete with a timed tracker."""
    with closing(VideoFile(path)) as video:
        read = video.forwards if indices.step > 0 else video.backwards
        for frame in read(min(indices), max(indices) + 1):
            yield frame.image
