"""What the YOLO and COCO data sets share: which frames they take, and the folder that holds them."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tracker.base.box import Box
from tracker.base.errors import OutputError
from tracker.base.files import (
    STANDARD_OUTPUT,
    OutputPaths,
    is_replaceable,
    set_aside_together,
    write_bytes,
    writing,
)
from tracker.base.opencv import cv2
from tracker.base.records import Sighting, TrackedFrame
from tracker.results.drawing.overlay import Exposure

SIGNATURE = "Written by kcf-tracker. A new export to this folder replaces it."
PARTS = ("train", "val")
_FRAME_FILE = re.compile(r"frame_\d{6,}\.(jpg|png|txt)")

_log = logging.getLogger(__name__)


def is_example(frame: TrackedFrame, every: int) -> bool:
    """Whether a data set takes a frame. Not if a target is lost, which training would take for background."""
    return frame.index % every == 0 and bool(frame.targets) and all(target.found for target in frame.targets)


def in_view(frame: TrackedFrame) -> list[tuple[Sighting, Box]]:
    """Each target that shows in the frame, with the part of its box that does."""
    size = frame.image.shape[1::-1] * 2
    clipped = ((target, Box.from_xyxy(*np.clip(target.box.xyxy, 0, size))) for target in frame.targets)
    return [(target, box) for target, box in clipped if box.w > 0 and box.h > 0]


def image_name(frame: TrackedFrame) -> str:
    """The frame's file name. Only PNG keeps 16 bits."""
    return f"frame_{frame.index:06d}{'.png' if frame.image.dtype == np.uint16 else '.jpg'}"


def training_count(count: int, split: float) -> int:
    """How many of `count` examples come before those that are held out. Warns of a part that stays empty."""
    if not count:
        _log.warning("Warning: the data set is empty, since no chosen frame has all its targets found.")
    elif split and count == 1:
        _log.warning("Warning: the data set has too few frames to hold any out.")
    elif split:
        return count - min(max(round(count * split), 1), count - 1)
    return count


class DatasetFolder:
    """A folder that is empty or holds an earlier export, and that nothing changes until `start`.

    Args:
        path: The folder.
        paths: The run's other files.
        indexes: The names that the files which describe such a set can have. Each opens with `SIGNATURE`.
    """

    def __init__(self, path: Path, paths: OutputPaths, indexes: Sequence[str]) -> None:
        if path == STANDARD_OUTPUT:
            raise OutputError("a data set is a folder, and cannot go to standard output: name a folder")
        self.path = path
        self.started = False
        self._indexes = [path / name for name in indexes]
        self._exposure = Exposure()
        with writing(path):
            # The last name is never written. It keeps two data sets of one run out of the same folder.
            for reserved in [*self._indexes, path / "data set"] if path.exists() else [path]:
                paths.reserve(reserved)
            existing = [*path.glob("images/**/*"), *path.glob("labels/**/*")]
            for file in existing:
                paths.check_not_input(file)
            signed = [SIGNATURE.encode() in index.read_bytes()[:200] for index in self._earlier_indexes()]
            if not any(signed) and (existing or signed):
                raise OutputError(f"{path} holds another data set: choose a new or empty folder")

    def is_due(self, frame: TrackedFrame) -> bool:
        """Whether to `start` on this frame. An earlier export stays until there is a box."""
        return not self.started and bool(frame.targets or not self._earlier_indexes())

    def start(self, *folders: Path) -> None:
        """Drop an earlier export, and make the `folders`. An edited frame is set aside whole."""
        self.started = True
        with writing(self.path):
            homes = [self.path / kind / part for kind in ("images", "labels") for part in (*PARTS, "")]
            earlier = [path for home in homes for path in home.glob("*") if _FRAME_FILE.fullmatch(path.name)]
            edited = {path.stem for path in earlier if not is_replaceable(path)}
            kept = [path for path in earlier if path.stem in edited]
            indexes = self._earlier_indexes()
            if kept or not all(map(is_replaceable, indexes)):
                kept += indexes  # they name the labels' classes
            set_aside_together(kept, self.path)
            for path in earlier + indexes:
                path.unlink(missing_ok=True)
            for home in homes:
                if home.name in PARTS and home.is_dir() and not any(home.iterdir()):
                    home.rmdir()
            for folder in folders:
                folder.mkdir(parents=True, exist_ok=True)

    def write_image(self, path: Path, image: np.ndarray) -> None:
        picture = image if path.suffix == ".png" else self._exposure(image)
        write_bytes(path, cv2.imencode(path.suffix, picture)[1].tobytes())

    def _earlier_indexes(self) -> list[Path]:
        return [index for index in self._indexes if index.exists()]
