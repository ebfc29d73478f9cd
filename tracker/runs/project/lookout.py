"""A second opinion on each of a tracker's answers, which may also put the tracker back on its target."""

import math

import numpy as np

from tracker.base.box import Box, is_in_frame
from tracker.maths.features.frame import FrameFormat
from tracker.media.cuts import CutDetector
from tracker.runs.project.album import Album
from tracker.runs.project.continuity import Continuity
from tracker.runs.project.panning import Panning
from tracker.runs.project.verdict import CLEAR, LEAD
from tracker.runs.project.witness import Witness

_BETWEEN_SEARCHES = 6  # Frames from one search of the picture for look-alikes to the next.


class Lookout:
    """Watches one pass for breaks. Only one that is `marked`, from the user's box, notes the other signs."""

    def __init__(self, image: np.ndarray, box: Box, *, marked: bool) -> None:
        self._format, self._cuts = FrameFormat.of(image, box), CutDetector()
        picture = self._format.read(image)
        self._cuts.is_cut(image)
        self._continuity = Continuity(picture, box)
        self._from_mark = (Witness(picture, box), Album(picture, box), Panning()) if marked else None
        self._frames, self._change, self._after_cut = 0, 0.0, False

    def check(self, image: np.ndarray, box: Box, found: bool) -> tuple[Box | None, tuple[float, ...]]:
        """Where the tracker should start again, if anywhere, and the frame's `SIGNS`."""
        picture, cut = self._format.read(image), self._cuts.is_cut(image)
        moved, broken = self._continuity.check(picture, box, found, cut)
        box, found, cut = moved or box, found or moved is not None, cut and broken
        like, rival, known = 0.0, math.nan, math.nan
        if not self._from_mark:
            return moved, (like, 0.0, rival, broken, cut, known, 0.0)
        (witness, album, panning), self._frames = self._from_mark, self._frames + 1
        pan, due = panning.measure(picture, box, found), self._frames % _BETWEEN_SEARCHES == 0
        if found:
            like, self._change = witness.see(picture, box)
            known = album.recognise(picture, box, self._frames) if due else known
        self._after_cut = cut or (self._after_cut and not moved and like < CLEAR)
        if cut or due:
            rival, place = witness.best_elsewhere(picture, box, found, self._after_cut)
            # A cut leaves only colour to go by. At other times that misleads more than it helps.
            if self._after_cut and rival > max(CLEAR, like + LEAD):
                place = witness.centred(picture, place)
                if is_in_frame(place, self._format.width, self._format.height):
                    moved, broken, self._continuity = place, True, Continuity(picture, place)
                    like, rival, known = rival, math.nan, math.nan
        return moved, (like, self._change, rival, broken, cut, known, pan)
