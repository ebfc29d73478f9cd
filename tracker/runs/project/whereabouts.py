"""Where a solved target may be on the frames in which its place is not sure."""

from typing import NamedTuple

import numpy as np

from tracker.results.reach import RECENT, reach
from tracker.results.table import BOX, DOUBT, FOUND, mark_row, runs
from tracker.runs.project.snapshot import Snapshot
from tracker.runs.tracks.sightings import NO_SIGHTINGS, united
from tracker.runs.tracks.track import AFTER_A_CUT, Track, rows_on

_TRUSTED = 0.5  # The doubt up to which one of the trackers is taken to be on the target.
_AT_THE_EDGE = 0.25  # Sides of a box, between it and the picture's edge.
_LINGERS = 6  # Frames for which a part of a target may still show, after its track has ended by itself.


class Whereabouts(NamedTuple):
    """Some `frames`, the corners of an area for each, and the sightings of other trackers on them."""

    frames: np.ndarray
    areas: np.ndarray
    others: np.ndarray


def whereabouts(snapshot: Snapshot, id: int) -> Whereabouts:
    """The area is its box where its trackers can be trusted, and else all that it could have reached."""
    tracks, used = snapshot.tracks_of(id), snapshot.footage.frames
    if not tracks:
        return Whereabouts(np.arange(0), np.zeros((0, 4)), NO_SIGHTINGS)
    marks = [Track(frame, mark_row(box)[None]) for frame, box in snapshot.edits.targets[id].boxes.items()]
    # Only its own frames, since a video may be hours long.
    frames = range(min(one.first for one in tracks + marks), max(one.last for one in tracks + marks) + 1)
    table, picture = rows_on(tracks + marks, frames), np.array([0, 0, *snapshot.footage.shape[1::-1]], float)
    areas = np.hstack([table[:, :2], table[:, :2] + table[:, 2:4]])
    present, trusted = ~np.isnan(table[:, FOUND]), (table[:, FOUND] > 0) & (table[:, DOUBT] < _TRUSTED)
    unknown, ended = present & ~trusted, np.zeros(len(table), bool)
    for track in tracks:
        for first, last in np.add(runs(np.isnan(track.rows[:, FOUND])), track.first - frames.start).tolist():
            is_known = _is_known_to_be_away(table, areas, first, last, picture)
            (ended if is_known else unknown)[first : last + 1] = True
    areas[table[:, DOUBT] == 0] = np.nan
    others = united(track.others for track in tracks)
    others = others[~trusted[others[:, 0] - frames.start] | (table[others[:, 0] - frames.start, DOUBT] > 0)]
    cuts = [one.frame - frames.start for track in tracks for one in track.doubts if one.why == AFTER_A_CUT]
    for first, last in runs(unknown):
        has_cut = any(first <= cut <= last for cut in cuts)
        areas[first : last + 1] = picture if has_cut else _reached(table, trusted, first, last, picture)
    for first, last in runs(ended):
        for beside, way in (first - 1, 1), (last + 1, -1):
            if len(boxes := _recent(table, present, beside, way)):
                areas[beside + way * np.arange(1, min(_LINGERS, last + 1 - first) + 1)] = reach(boxes, 1)
    known = frames.start + np.flatnonzero(~np.isnan(areas[:, 0]))
    known = known[(used.start <= known) & (known < used.stop)]
    return Whereabouts(known, areas[known - frames.start], others)


def _is_known_to_be_away(
    table: np.ndarray, corners: np.ndarray, first: int, last: int, picture: np.ndarray
) -> bool:
    """Whether a run of frames without a box follows an exit, or a loss that the user has accepted."""
    if (
        table[first : last + 1, DOUBT] > 0
    ).any():  # The boxes were rejected, which says nothing of the target.
        return False
    for beside in (first - 1, last + 1):
        if 0 <= beside < len(table) and table[beside, DOUBT] == 0:
            room = (corners[beside] - picture) * [1, 1, -1, -1] / np.tile(table[beside, 2:4], 2)
            if not table[beside, FOUND] or room.min() < _AT_THE_EDGE:
                return True
    return False


def _reached(
    table: np.ndarray, trusted: np.ndarray, first: int, last: int, picture: np.ndarray
) -> np.ndarray:
    """An area for each frame of a run. The target came from the boxes before, and must get to those after."""
    steps = np.arange(1, last + 2 - first)
    ends = [
        reach(boxes, steps[::way])
        for beside, way in ((first - 1, 1), (last + 1, -1))
        if len(boxes := _recent(table, trusted, beside, way))
    ]
    if not ends:
        return picture
    area = np.hstack([np.max(ends, axis=0)[:, :2], np.min(ends, axis=0)[:, 2:]])
    area[(area[:, :2] >= area[:, 2:]).any(axis=1)] = picture  # It moved faster than was thought possible.
    return area


def _recent(table: np.ndarray, usable: np.ndarray, last: int, way: int) -> np.ndarray:
    """The unbroken boxes that lead up to a frame, going `way`."""
    frames = [frame for frame in range(last, last - way * RECENT, -way) if 0 <= frame < len(table)]
    count = np.minimum.accumulate(usable[frames]).sum() if frames[:1] == [last] else 0
    return table[frames[:count][::-1], BOX]
