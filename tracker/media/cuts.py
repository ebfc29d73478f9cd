"""Telling where one shot of a video ends and the next begins."""

from typing import NamedTuple

import numpy as np

from tracker.base.opencv import cv2

_SIDE = 16  # Of the small picture that is compared.
_LEAST_CHANGE = 0.15  # One less the correlation of two small pictures.
_NOISE = 0.05  # Of the mean brightness.
_LEAST_SHARE = 0.25  # Of the picture. A change to less is something within the shot.
_SUDDEN = 2.0  # A cut changes this many times more than the frames before it, which a fast pan does not.


class Change(NamedTuple):
    """How two pictures differ: one less their correlation, and the share of the picture that changed."""

    size: float
    share: float


def thumbnail(image: np.ndarray) -> np.ndarray:
    """What is compared of a picture. Its brightness is divided out, so a flash or a fade is no change."""
    sparse = cv2.resize(_plain(image), (4 * _SIDE, 4 * _SIDE), interpolation=cv2.INTER_NEAREST)
    small = cv2.resize(sparse.astype(np.float32), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA).ravel()
    return small / (abs(small.mean()) + 1e-9) - 1


def change_between(first: np.ndarray, second: np.ndarray) -> Change:
    """That of two thumbnails, in either order."""
    if first.shape != second.shape:
        return Change(0.0, 0.0)
    # The noise of a blank picture must not count as its content.
    a, b = (one / np.sqrt(one @ one + one.size * _NOISE**2) for one in (first, second))
    return Change(float(np.square(a - b).sum()) / 2, float(np.mean(abs(second - first) > 2 * _NOISE)))


class CutDetector:
    """Is given each frame in turn, going either way, or else the change onto each."""

    def __init__(self) -> None:
        self._last: np.ndarray | None = None
        self._usual, self._was_cut = 0.0, False

    def is_cut(self, image: np.ndarray) -> bool:
        """Whether a frame belongs to another shot than the last."""
        last, self._last = self._last, thumbnail(image)
        return last is not None and self.is_sudden(change_between(last, self._last))

    def is_sudden(self, change: Change) -> bool:
        """Whether the next change is a cut."""
        cut = change.share > _LEAST_SHARE and change.size > _LEAST_CHANGE + _SUDDEN * self._usual
        # Two in a row are a pan that has started at full speed.
        self._usual = 0.0 if cut and not self._was_cut else max(change.size, 0.8 * self._usual)
        self._was_cut = cut
        return cut


def _plain(image: np.ndarray) -> np.ndarray:
    return image if image.dtype in (np.uint8, np.uint16) else np.nan_to_num(image.astype(np.float32))
