"""How much each frame of some footage differs from the one before, which tells its cuts."""

import numpy as np

from tracker.media.cuts import Change, change_between, thumbnail


class Changes:
    """Each pair of frames is compared once, when it is first read, whichever way and for whatever purpose."""

    def __init__(self, count: int) -> None:
        self._changes = np.full((count, len(Change._fields)), np.nan)
        self._last: dict[int, tuple[int, np.ndarray]] = {}  # For each way, a frame and its thumbnail.

    def see(self, index: int, image: np.ndarray, way: int) -> None:
        """Take a frame that is read going `way`, 1 or -1."""
        before, after = index - way, index + way
        if self._is_known(index, before) and self._is_known(index, after):
            return
        small, last = thumbnail(image), self._last.get(way)
        if last and last[0] == before:
            self._changes[max(index, before)] = change_between(last[1], small)
        self._last[way] = index, small

    def onto(self, index: int, way: int) -> Change:
        """The change onto a frame from the last, going `way`. Both have been seen."""
        return Change(*self._changes[max(index, index - way)].tolist())

    def _is_known(self, index: int, neighbour: int) -> bool:
        return neighbour not in range(len(self._changes)) or self._changes[max(index, neighbour), 0] >= 0
