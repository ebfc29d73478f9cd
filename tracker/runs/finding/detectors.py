"""Where detections come from: YuNet, or a user's function."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tracker.base.box import Box, is_in_frame
from tracker.base.opencv import cv2
from tracker.engine.multi.detections import read_detections
from tracker.engine.network.yunet import face_detector
from tracker.media.cuts import CutDetector
from tracker.results.drawing.overlay import Exposure
from tracker.runs.finding.found import Detections

Detect = Callable[[np.ndarray], Detections]
Look = Callable[[int, np.ndarray], Detections | None]  # From a frame's number and picture. None if skipped.

_FACE_SCORE = 0.35  # Low, since a false face costs less than one that shows.
_SAME_FACE = 0.3  # IoU.
# YuNet finds faces of about 10 to 300 pixels. It looks at the picture at these longer sides, and at thirds.
_FINEST, _LEAST_FINEST, _COARSEST = 2560, 240, 400


def now_and_then(detect: Detect, every: int) -> Look:
    """Looks at every so many frames, and at once after a cut."""
    cuts, waited = CutDetector(), every

    def look(index: int, image: np.ndarray) -> Detections | None:
        nonlocal waited
        waited = 1 if cuts.is_cut(image) or waited >= every else waited + 1
        return detect(image) if waited == 1 else None

    return look


def faces() -> Detect:
    """Wu, Peng and Yu's YuNet, at enough sizes for small faces in 4K and large ones in close-ups."""
    from tracker.engine.network.weights import find_weights  # Its downloader is slow to import.

    (file,), exposure = find_weights("yunet"), Exposure()
    nets = {}

    def at_size(image: np.ndarray, side: float) -> np.ndarray:
        zoom = side / max(image.shape[:2])
        size = max(round(image.shape[1] * zoom), 1), max(round(image.shape[0] * zoom), 1)
        small = cv2.resize(image, size, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC)
        if size not in nets:
            nets[size] = face_detector(file, size, _FACE_SCORE, _SAME_FACE)
        _, rows = nets[size].detect(small)
        return np.zeros((0, 5)) if rows is None else np.c_[rows[:, :4] / zoom, rows[:, -1]]

    def detect(image: np.ndarray) -> Detections:
        image = image if image.dtype == np.uint8 and image.shape[2:] == (3,) else exposure(image)
        sides = [float(np.clip(max(image.shape[:2]), _LEAST_FINEST, _FINEST))]
        while sides[-1] > _COARSEST:
            sides.append(sides[-1] / 3)
        rows = np.vstack([at_size(image, side) for side in sides]).astype(float)
        rows = rows[np.array(cv2.dnn.NMSBoxes(rows[:, :4].tolist(), rows[:, 4].tolist(), 0, _SAME_FACE), int)]
        return _in_frame(Detections(rows[:, :4], rows[:, 4], ("face",) * len(rows)), image.shape[1::-1])

    return detect


def checked(function: Callable[[np.ndarray], Any]) -> Detect:
    """A user's function. It gives rows of (x, y, w, h), perhaps with scores, or `Detections`."""

    def detect(image: np.ndarray) -> Detections:
        answer = function(image.copy())  # It may draw on its picture, which the trackers need clean.
        scores, labels = getattr(answer, "confidence", None), getattr(answer, "data", None)
        if isinstance(answer, list | tuple | np.ndarray) and {np.shape(row) for row in answer} == {(5,)}:
            answer, scores = [row[:4] for row in answer], [row[4] for row in answer]
        boxes = np.reshape(read_detections([] if answer is None else answer), (-1, 4))
        names = labels.get("class_name") if isinstance(labels, dict) else None
        scores = np.ones(len(boxes)) if scores is None else np.nan_to_num(np.array(scores, float))
        found = Detections(boxes, scores, ("",) * len(boxes) if names is None else tuple(map(str, names)))
        return _in_frame(found, image.shape[1::-1])

    return detect


def _in_frame(found: Detections, size: tuple[int, ...]) -> Detections:
    kept = [
        number
        for number, box in enumerate(found.boxes)
        if box[2:].min() > 0 and is_in_frame(Box(*box), *size)
    ]
    return Detections(found.boxes[kept], found.scores[kept], tuple(found.labels[number] for number in kept))
