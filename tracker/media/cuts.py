"""Telling where one shot of a video ends and the next begins."""

import numpy as np

from tracker.base.opencv import cv2

_SIDE = 16  # Of the small picture that is compared.
_LEAST_CHANGE = 0.15  # One less the correlation of two small pictures.
_NOISE = 0.05  # Of the mean brightness.
_LEAST_SHARE = 0.25  # Of the picture. A change to less is something within the shot.
_SUDDEN = 2.0  # A cut changes this many times more than the frames before it, which a fast pan does not.


class CutDetector:
    """Is given each frame in turn, going either way."""

    def __init__(self) -> None:
        self._last: np.ndarray | None = None
        self._usual, self._was_cut = 0.0, False

    def is_cut(self, image: np.ndarray) -> bool:
        """Whether a frame belongs to another shot than the last. A flash or a fade does not."""
        sparse = cv2.resize(_plain(image), (4 * _SIDE, 4 * _SIDE), interpolation=cv2.INTER_NEAREST)
        small = cv2.resize(sparse.astype(np.float32), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA).ravel()
        # Brightness is divided out, and the noise of a blank picture must not count as its content.
        last, self._last = self._last, small / (abs(small.mean()) + 1e-9) - 1
        if last is None or last.shape != small.shape:
            return False
        a, b = (one / np.sqrt(one @ one + one.size * _NOISE**2) for one in (last, self._last))
        change = float(np.square(a - b).sum()) / 2
        widespread = np.mean(abs(self._last - last) > 2 * _NOISE) > _LEAST_SHARE
        cut = bool(widespread and change > _LEAST_CHANGE + _SUDDEN * self._usual)
        # Two in a row are a pan that has started at full speed.
        self._usual = 0.0 if cut and not self._was_cut else max(change, 0.8 * self._usual)
        self._was_cut = cut
        return cut


def _plain(image: np.ndarray) -> np.ndarray:
    return image if image.dtype in (np.uint8, np.uint16) else np.nan_to_num(image.astype(np.float32))
