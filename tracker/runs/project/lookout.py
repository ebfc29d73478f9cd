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
    """Watches one pass. Only one that starts from the user's box, and so is `marked`, has a `Witness`."""

    def __init__(self, image: np.ndarray, box: Box, *, marked: bool) -> None:
        self._format, self._cuts = FrameFormat.of(image, box), CutDetector()
        picture = self._format.read(image)
        self._cuts.is_cut(image)
        self._continuity = Continuity(picture, box)
        self._witness = Witness(picture, box) if marked else None
        self._album, self._panning = Album(picture, box), Panning()
        self._frames, self._change, self._after_cut = 0, 0.0, False

    def check(self, image: np.ndarray, box: Box, found: bool) -> tuple[Box | None, tuple[float, ...]]:
        """Where the tracker should start again, if anywhere, and the frame's `SIGNS`."""
        picture, cut = self._format.read(image), self._cuts.is_cut(image)
        moved, broken = self._continuity.check(picture, box, found, cut)
        box, found, cut = moved or box, found or moved is not None, cut and broken
        like, rival, known, pan = 0.0, math.nan, math.nan, 0.0
        self._frames += 1
        if self._witness:
            pan = self._panning.measure(picture, box, found)
            if found:
                like, self._change = self._witness.see(picture, box)
            if found and self._frames % _BETWEEN_SEARCHES == 0:
                known = self._album.recognise(picture, box, self._frames)
            self._after_cut = cut or (self._after_cut and not moved and like < CLEAR)
            if cut or self._frames % _BETWEEN_SEARCHES == 0:
                rival, place = self._witness.best_elsewhere(picture, box, found, self._after_cut)
                # A cut leaves only colour to go by. At other times that misleads more than it helps.
                if self._after_cut and rival > max(CLEAR, like + LEAD):
                    place = self._witness.centred(picture, place)
                    if is_in_frame(place, self._format.width, self._format.height):
                        moved, broken, self._continuity = place, True, Continuity(picture, place)
                        like, rival, known = rival, math.nan, math.nan
        return moved, (like, self._change, rival, broken, cut, known, pan)
