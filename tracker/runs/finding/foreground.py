"""What differs from the background before a still camera. The background comes from the whole clip."""

from typing import NamedTuple

import numpy as np

from tracker.base.errors import InputError
from tracker.base.opencv import cv2
from tracker.runs.tracks.stepping import Read

_SAMPLES = 40
_LONGEST_SIDE = 960  # Larger pictures are shrunk by a whole factor.
_LIGHT_CELLS = 6  # Across the grid on which slow changes of light are measured.
_NOISES = 6.0  # A difference must be this many times the noise.
_ONE_SIDED = 2.5  # Animals are all darker, or all lighter, if they leave this many times more marks that way.
_SPECK = 0.15  # Of an animal's area.
_INTRUDER = 4  # A frame with this many times the usual foreground shows more than the animals.
_MOST_ELONGATED = 8  # Length over breadth. A longer mark is a line, and no animal.
_MOST_CHANGED = 0.25  # Of the picture, in the usual frame of a still camera.


class Blob(NamedTuple):
    """Connected foreground: the (x, y) of its points, and the corners of their bounds."""

    points: np.ndarray
    corners: np.ndarray


class Foreground:
    """Finds blobs in a shrunk grey picture, of which one pixel is `step` pixels of the frame.

    Attributes:
        area: That of a usual animal, or 0 if nothing moves.
        axes: Its variances across and along itself.
    """

    def __init__(self, read: Read, frames: range, count: int | None) -> None:
        indices = np.unique(np.linspace(frames[0], frames[-1], _SAMPLES).round().astype(int)).tolist()
        samples = np.array([self._small(next(read(range(index, index + 1)))) for index in indices])
        self._side = 0
        self._set_background(np.median(samples, axis=0))
        changes = np.array([self._change(sample) for sample in samples])
        noise = max(
            1.5 * float(np.median(abs(changes[:, ::3, ::3]))),
            1e-3 * float(np.ptp(samples[:, ::3, ::3])),
            1e-9,
        )
        self._check_still(changes, 1.5 * float(np.median(abs(np.diff(changes[:, ::3], axis=2)))))
        # An animal that mostly rests is in the median. Where it has left, it marks one place the other way.
        strong = max(_peak(self._strength(changes)) / 2, _NOISES * noise)
        marks = self._strength(changes) > strong
        lighter, darker = ((marks & (side * changes > 0)).any(axis=0).sum() for side in (1, -1))
        if max(lighter, darker) > _ONE_SIDED * min(lighter, darker):
            self._side = 1 if lighter > darker else -1
            emptiest = np.sort(self._side * changes, axis=0)[min(1, len(changes) - 1)]
            shake = self._darkest if self._side > 0 else -self._lightest
            left = cv2.dilate((emptiest - shake < -strong / 2).astype(np.uint8), np.ones((5, 5), np.uint8))
            self._set_background(self._background + self._side * emptiest * left)
        strengths = self._strength(np.array([self._change(sample) for sample in samples]))
        # At half an animal's contrast, its shadow and its reflection are left out.
        # Each frame has one vote, so that a hand which reaches in does not pass for the animal.
        least = max(_peak(strengths) / 3, _NOISES * noise)
        contrasts = [np.percentile(moved, 70) for one in strengths if (moved := one[one > least]).size]
        self._threshold = max(float(np.median(contrasts)) / 2 if contrasts else 0, _NOISES * noise)
        self.area, self._least, self._closing = 0.0, 4.0, 1
        for _ in range(2):  # The second time, an animal's parts have been joined.
            by_frame = self._measure(strengths, count)
        if count and self._side and self.area:
            seen = np.percentile(
                [sum(max(round(len(blob.points) / self.area), 1) for blob in blobs) for blobs in by_frame], 25
            )
            if seen < count:
                self._uncover_sitters(count - int(seen), (strengths > self._threshold / 2).sum(axis=0))

    def blobs(self, image: np.ndarray) -> list[Blob]:
        """Those in a frame."""
        return self._blobs(self._strength(self._change(self._small(image))))

    def _set_background(self, background: np.ndarray) -> None:
        """Even a tripod shakes by a pixel, so each point may be as dark or as light as its neighbours."""
        self._background, near = background, np.ones((3, 3), np.uint8)
        self._darkest, self._lightest = (
            cv2.erode(background, near) - background,
            cv2.dilate(background, near) - background,
        )

    def _uncover_sitters(self, missing: int, stirred: np.ndarray) -> None:
        """Take out of the background the animals that never leave their place: compact marks that stir."""
        side = 2 * max(max(self._background.shape) // 24, int(4 * self.axes[1] ** 0.5)) + 1
        plain = cv2.morphologyEx(
            self._background,
            cv2.MORPH_CLOSE if self._side < 0 else cv2.MORPH_OPEN,
            np.ones((side, side), np.uint8),
        )
        marks = []
        for blob in self._blobs(abs(plain - self._background)):
            left, top, right, bottom = (
                (blob.corners + np.multiply((-1, -1, 1, 1), side // 4)).clip(0).astype(int)
            )
            across, along = np.linalg.eigvalsh(np.cov(blob.points.T))
            if along < _MOST_ELONGATED**2 * across and (stir := stirred[top:bottom, left:right].sum()):
                marks.append((stir, top, bottom, left, right))
        background = self._background.copy()
        for _, top, bottom, left, right in sorted(marks, reverse=True)[:missing]:
            background[top:bottom, left:right] = plain[top:bottom, left:right]
        self._set_background(background)

    def _small(self, image: np.ndarray) -> np.ndarray:
        image = np.atleast_3d(image)[..., :3]
        image = image if image.dtype in (np.uint8, np.uint16) else np.nan_to_num(image.astype(np.float32))
        grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if image.shape[2] == 3 else image[..., 0]
        self.step = step = min(-(-max(grey.shape) // _LONGEST_SIDE), min(grey.shape))
        rows, columns = (side // step for side in grey.shape)
        small = cv2.resize(
            grey[: rows * step, : columns * step], (columns, rows), interpolation=cv2.INTER_AREA
        )
        return cv2.blur(small.astype(np.float32), (3, 3))

    def _change(self, small: np.ndarray) -> np.ndarray:
        """The difference from the background, once that is lit as this frame is."""
        side = 12 * _LIGHT_CELLS
        now, usual = (
            cv2.resize(one, (side, side), interpolation=cv2.INTER_NEAREST)
            for one in (small, self._background)
        )
        floor = 0.05 * abs(usual).mean() + 1e-9  # So that black, which has no ratio, does not count.
        ratios = ((now + floor) / (abs(usual) + floor)).reshape(_LIGHT_CELLS, 12, _LIGHT_CELLS, 12)
        light = cv2.medianBlur(np.median(ratios, axis=(1, 3)).astype(np.float32), 3)
        return (
            (small + floor) / np.maximum(cv2.resize(light, small.shape[::-1]), 0.05)
            - floor
            - self._background
        )

    def _strength(self, change: np.ndarray) -> np.ndarray:
        lighter, darker = change - self._lightest, self._darkest - change
        return lighter if self._side > 0 else darker if self._side else np.maximum(lighter, darker)

    def _check_still(self, changes: np.ndarray, grain: float) -> None:
        """A camera that moves changes the picture at its every edge, by more than the noise's `grain`."""
        edges = np.hypot(*np.gradient(self._background))
        contrast = max(float(np.ptp(np.percentile(self._background, (2, 98)))), 1e-9)
        sharpest = edges >= np.percentile(edges, 80)
        by_frame = abs(changes[:, sharpest])
        if np.median((by_frame > max(0.1 * contrast, 4 * grain)).mean(axis=1)) > _MOST_CHANGED:
            raise InputError(
                "the camera moves, and finding by motion needs a still one: mark the targets instead"
            )

    def _blobs(self, strength: np.ndarray) -> list[Blob]:
        moved = (strength > self._threshold).astype(np.uint8)
        mask = cv2.morphologyEx(moved, cv2.MORPH_CLOSE, np.ones((self._closing, self._closing), np.uint8))
        _, labels, boxes, _ = cv2.connectedComponentsWithStats(mask)
        blobs = []
        for label in np.flatnonzero(boxes[1:, 4] >= self._least) + 1:
            x, y, w, h, _ = boxes[label]
            points = np.argwhere(labels[y : y + h, x : x + w] == label)[:, ::-1] + (x + 0.5, y + 0.5)
            blobs.append(Blob(points, np.array([x, y, x + w, y + h], float)))
        return blobs

    def _measure(self, strengths: np.ndarray, count: int | None) -> list[list[Blob]]:
        """The usual animal is the median blob, where each counts by its size, so that specks count little."""
        by_frame = [sorted(self._blobs(one), key=lambda blob: -len(blob.points))[:count] for one in strengths]
        sizes = [sum(len(blob.points) for blob in some) for some in by_frame]
        most = _INTRUDER * np.median([size for size in sizes if size] or 0)
        usual = (blob for some, size in zip(by_frame, sizes, strict=True) if size <= most for blob in some)
        if blobs := sorted(usual, key=lambda blob: len(blob.points)):
            totals = np.cumsum([len(blob.points) ** 0.5 for blob in blobs])
            middle = int(np.searchsorted(totals, totals[-1] / 2))
            self.area = len(blobs[middle].points)
            alike = blobs[middle * 2 // 3 : middle + 1]
            self.axes = np.median([np.linalg.eigvalsh(np.cov(blob.points.T)) for blob in alike], axis=0) + 0.1
            self._closing = 2 * int(self.axes[0] ** 0.5 / 2) + 1
            # One of the counted animals may be far smaller than the others.
            smallest = [len(some[-1].points) if len(some) == count else self.area for some in by_frame]
            self._least = max(min(_SPECK * self.area, float(np.median(smallest)) / 2), 4)
        return by_frame


def _peak(strengths: np.ndarray) -> float:
    """The contrast of whatever moves, from the frames in which it shows best."""
    return float(np.percentile(strengths.max(axis=(1, 2)), 75))
