"""Whether a picture is the one before it again, for all that compression has changed it a little."""

from collections import deque
from collections.abc import Callable

import numpy as np

from tracker.base.opencv import cv2

# Takes the numbers of frames, and says whether each repeats the picture before it.
Repeated = Callable[[np.ndarray], np.ndarray]

_BLOCK = 8  # Pixels on a side. Their mean hides most of what compression adds.
_MEMORY = 6  # Changes with which one is compared. They reach past the longest run of repeats.
# An encoder goes on mending a block after something has moved in it, by up to this share of that change.
_MENDING = 0.5
# It also touches any other block, by this many levels or this share of the greatest recent change.
_TOUCH, _TOUCH_SHARE = 3.0, 0.12
# A camera's noise is new if a quarter of the blocks change by this many levels, and this share of the usual.
_NOISE, _NOISE_SHARE = 0.08, 0.3


class PictureLog:
    """Is given successive frames, and notes those in which nothing has moved and the noise is not new."""

    def __init__(self) -> None:
        self._repeats: set[int] = set()
        self._last: np.ndarray | None = None
        self._changes: deque[np.ndarray] = deque(maxlen=_MEMORY)
        self._noises: deque[float] = deque(maxlen=_MEMORY)

    def add(self, index: int, image: np.ndarray) -> None:
        """Take the next frame."""
        plane = image if image.ndim == 2 else image[..., min(1, image.shape[2] - 1)]  # Green is the cleanest.
        size = [max(side // _BLOCK, 1) for side in plane.shape[::-1]]
        whole_blocks = plane[: size[1] * _BLOCK, : size[0] * _BLOCK].astype(np.float32)
        blocks = np.nan_to_num(cv2.resize(whole_blocks, size, interpolation=cv2.INTER_AREA))
        last, self._last = self._last, blocks
        if last is None:
            return
        change = abs(blocks - last)
        # Only 8-bit pictures have been through a video's compression.
        if self._is_slight(change) if image.dtype == np.uint8 else not change.any():
            self._repeats.add(index)

    def repeated(self, frames: np.ndarray) -> np.ndarray:
        """Whether each of these frames repeats the picture before it."""
        return np.array([frame in self._repeats for frame in frames.tolist()], bool)

    def _is_slight(self, change: np.ndarray) -> bool:
        recent = np.max([np.zeros_like(change), *self._changes], axis=0)
        allowed = np.maximum(_MENDING * recent, max(_TOUCH, _TOUCH_SHARE * recent.max()))
        noise, usual_noise = float(np.quantile(change, 0.75)), max(self._noises, default=0.0)
        self._changes.append(change)
        self._noises.append(noise)
        return bool((change < allowed).all()) and noise < max(_NOISE, _NOISE_SHARE * usual_noise)
