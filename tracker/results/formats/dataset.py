"""What the YOLO and COCO data sets share: which frames they take, and the folder that holds them."""

import logging
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from tracker.base.box import Box
from tracker.base.errors import OutputError
from tracker.base.files import Drafts, FolderDraft, writing
from tracker.base.opencv import cv2
from tracker.results.answers import TargetResult, TrackedFrame

SIGNATURE = "Written by kcf-tracker. A new export to this folder replaces it."
PARTS = ("train", "val")
_FRAME_FILE = re.compile(r"(?:images|labels)/(?:train/|val/)?(frame_\d{6,})\.(?:jpg|png|txt)")
# Ultralytics reads these in place of the labels, and misses a change that keeps the files' sizes.
_LABEL_CACHES = [Path("labels.cache"), *(Path("labels", f"{part}.cache") for part in PARTS)]
# It also reads these in place of the images. They are set aside, since a user's arrays may have such names.
_IMAGE_CACHE = re.compile(r"images/(?:train/|val/)?frame_\d{6,}\.npy")

_log = logging.getLogger(__name__)


class Examples:
    """Chooses a data set's frames, and counts those that it cannot trust."""

    def __init__(self, every: int) -> None:
        self._every, self._doubted = every, 0

    def takes(self, frame: TrackedFrame) -> bool:
        """Not if any target is lost or in doubt: it would be mislabelled, or be taken for background."""
        if frame.index % self._every:
            return False
        unsure = bool(frame.whereabouts) or not all(target.found for target in frame.targets)
        self._doubted += unsure
        return bool(frame.targets) and not unsure

    def training_count(self, count: int, split: float) -> int:
        """How many of `count` examples come before those that are held out. Warns of all that is missing."""
        if self._doubted:
            frames = f"{self._doubted:,} frame{'s' * (self._doubted > 1)}"
            _log.warning("Warning: the data set leaves out %s in which a target is lost or in doubt.", frames)
        if not count:
            _log.warning("Warning: the data set is empty, since no chosen frame is sure of all its targets.")
        elif split and count == 1:
            _log.warning("Warning: the data set has too few frames to hold any out.")
        elif split:
            return count - min(max(round(count * split), 1), count - 1)
        return count


def in_view(frame: TrackedFrame) -> list[tuple[TargetResult, Box]]:
    """Each target that shows in the frame, with the part of its box that does."""
    size = frame.image.shape[1::-1] * 2
    clipped = ((target, Box.from_xyxy(*np.clip(target.box.xyxy, 0, size))) for target in frame.targets)
    return [(target, box) for target, box in clipped if box.w > 0 and box.h > 0]


def image_name(frame: TrackedFrame) -> str:
    """The frame's file name. Deep frames are from instruments, whose fine grain JPEG would smear."""
    return f"frame_{frame.index:06d}{'.png' if frame.image.dtype == np.uint16 else '.jpg'}"


def encoded(name: str, picture: np.ndarray) -> bytes:
    """The content of an image file of that name."""
    return cv2.imencode(Path(name).suffix, picture)[1].tobytes()


def claim_folder(path: Path, drafts: Drafts, indexes: Sequence[str]) -> FolderDraft:
    """Claim a folder that holds no data set, or an earlier export.

    `indexes` are the names that the files which describe such a set can have. Each opens with `SIGNATURE`.
    """
    folder = drafts.folder(path, partial(_group_of, indexes), _LABEL_CACHES)
    with writing(path):
        signed = [
            SIGNATURE.encode() in index.read_bytes()[:200]
            for name in indexes
            if (index := path / name).exists()
        ]
        if not any(signed) and (signed or any(path.glob("images/*")) or any(path.glob("labels/*"))):
            raise OutputError(f"{path} holds another data set: choose a new or empty folder")
    return folder


def _group_of(indexes: Sequence[str], name: Path) -> str | None:
    """An edited label is kept with its image, and with the indexes, which name its classes."""
    if name.as_posix() in (*indexes, "images", "labels"):
        return ""
    if _IMAGE_CACHE.fullmatch(name.as_posix()):
        return "arrays"
    match = _FRAME_FILE.fullmatch(name.as_posix())
    return match[1] if match else None
