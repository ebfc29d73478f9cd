"""A user's answers to doubts, and a track as it is with those laid over it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tracker.base.box import Box
from tracker.results.table import DOUBT, FOUND, overlaps, runs
from tracker.runs.tracks.sightings import sightings_of
from tracker.runs.tracks.track import Segment, Track

_SAME_BOX = 0.5  # The IoU from which an answer also fits a box that has been tracked anew.
_MOST = 0.8  # A segment is on one object, so an answer that fits this share of its boxes fits them all.


class _Frames(NamedTuple):
    id: int
    first: int
    last: int


class Doubt(_Frames):
    """Frames of one target that a person should look at, as (id, first, last). Both ends are included.

    Attributes:
        frame: The one that shows best whether something went wrong.
        why: The reason, in a few words.
    """

    frame: int
    why: str

    @classmethod
    def of(cls, id: int, segment: Segment) -> "Doubt":
        """That of a target's segment."""
        doubt = cls(id, segment.first, segment.last)
        doubt.frame, doubt.why = segment.frame, segment.why
        return doubt


@dataclass(frozen=True, eq=False)
class Answer:
    """Whether some boxes, which are kept as sightings, are on their target.

    It is about those boxes and not about their frames, so it still holds if they are tracked anew.
    """

    right: bool
    boxes: np.ndarray

    @classmethod
    def of(cls, right: bool, frames: np.ndarray, rows: np.ndarray) -> "Answer":
        """That about a track's rows."""
        boxed = ~np.isnan(rows[:, FOUND])
        return cls(right, sightings_of(frames[boxed], rows[boxed]))

    def fits(self, track: Track) -> np.ndarray:
        """For each of a track's rows, whether it has one of these boxes."""
        boxes = self.boxes[(track.first <= self.boxes[:, 0]) & (self.boxes[:, 0] <= track.last)]
        places, fitting = boxes[:, 0] - track.first, np.zeros(len(track.rows), bool)
        own = sightings_of(places, np.nan_to_num(track.rows[places]))
        fitting[places] = overlaps(own[:, 1:].astype(float), boxes[:, 1:].astype(float)) >= _SAME_BOX
        for doubt in track.doubts if len(boxes) else ():
            inside = fitting[track.places(doubt.first, doubt.last)]
            inside |= inside.mean() >= _MOST
        return fitting

    def is_overruled_by(self, frame: int, box: Box) -> bool:
        """Whether a mark says that a rejected box is on the target after all."""
        return not self.right and bool(self.fits(Track(frame, np.array([box])))[0])


def answered(track: Track, answers: Sequence[Answer]) -> Track:
    """Right boxes are sure, with all that they vouch for. Rejected ones go, and leave only their doubt."""
    if not answers:
        return track
    right = _fitting(track, (answer for answer in answers if answer.right))
    wrong = _fitting(track, (answer for answer in answers if not answer.right))
    sure = right.copy()
    for doubt in track.doubts:
        if doubt.vouches and right[track.places(doubt.first, doubt.last)].all():
            sure[_vouched(track, doubt, wrong)] = True
    rows = track.rows.copy()
    rows[sure, DOUBT] *= 0
    rows[wrong], rows[wrong, DOUBT] = np.nan, 1
    doubts = (
        doubt.within(doubt.first + first, doubt.first + last)
        for doubt in track.doubts
        for first, last in runs(~(sure | wrong)[track.places(doubt.first, doubt.last)])
    )
    return replace(track, rows=rows, doubts=tuple(filter(None, doubts)))


def _fitting(track: Track, answers: Iterable[Answer]) -> np.ndarray:
    return np.any([np.zeros(len(track.rows), bool), *(answer.fits(track) for answer in answers)], axis=0)


def _vouched(track: Track, doubt: Segment, wrong: np.ndarray) -> slice:
    """The rows that a right segment vouches for. It cannot vouch past a box that the user has rejected."""
    assert doubt.vouches
    rejected = track.frames[wrong]
    first = rejected[rejected < doubt.first].max(initial=doubt.vouches[0] - 1) + 1
    last = rejected[rejected > doubt.last].min(initial=doubt.vouches[1] + 1) - 1
    return track.places(int(first), int(last))
