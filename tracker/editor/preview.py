"""One frame as an export that hides the targets would write it."""

import numpy as np

from tracker.base.errors import InputError
from tracker.results.drawing.hiding import COVERS, Hider
from tracker.runs.project.replay import Replay
from tracker.runs.project.snapshot import Snapshot


class Preview:
    """Of a snapshot, as far as it was solved when this was made."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot, self.solved, self._replay = snapshot, snapshot.solved, Replay(snapshot)

    def hidden(self, index: int, picture: np.ndarray, effect: str) -> np.ndarray:
        """A copy of a frame's 8-bit picture, with the effect."""
        if effect not in COVERS:
            raise InputError(f"only {', '.join(COVERS)} can be previewed, and not {effect!r}")
        frame = self._replay.frame(index, picture.copy())
        smallest = {one.id: self._replay.smallest(one.id, index) for one in frame.targets}
        return next(Hider(COVERS[effect], smallest).push(frame)).image
