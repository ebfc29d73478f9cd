"""How found tracks and a user's work meet: what is new of a search, and a mark that undoes a crossing."""

from dataclasses import replace

import numpy as np

from tracker.results.answers import Mark
from tracker.results.table import BOX, FOUND, overlaps, runs
from tracker.runs.finding.found import Found
from tracker.runs.project.edits import Edits, Target
from tracker.runs.project.pieces import SAME_OBJECT, is_on, new_piece, part_of, rows_on, samples_of
from tracker.runs.project.snapshot import Snapshot

_SHORTEST_REST = 10  # Frames of a found track beside a marked one, for them to be a target of their own.


def with_found(snapshot: Snapshot, tracks: list[Found]) -> Edits:
    """The edits with a target for each track that was not found before, less what marked targets cover."""
    edits, used = snapshot.edits, snapshot.footage.frames
    known = [*edits.dismissed, *(samples_of(one.found) for one in edits.targets.values() if one.found)]
    paths = [snapshot.path(id) for id, target in edits.targets.items() if any(target.marks.values())]
    marked = [np.c_[frames, rows[:, BOX]][rows[:, FOUND] > 0] for frames, rows in paths]
    targets = dict(edits.targets)
    for track in sorted(tracks, key=lambda track: (track.first, *track.rows[0, :2])):
        shared = (_shared_frames(track, samples) for samples in known)
        if any(
            2 * len(frames) > min(len(samples), len(track.rows) / 5)
            for frames, samples in zip(shared, known, strict=True)
        ):
            continue
        free = np.ones(len(track.rows), bool)
        for frames in (_shared_frames(track, path) for path in marked):
            if len(frames) >= min(_SHORTEST_REST, len(free) / 2):  # Fewer are a passer-by.
                free[frames] = False
        for first, last in (run for run in runs(free) if free.all() or run[1] - run[0] >= _SHORTEST_REST):
            id = max(targets, default=0) + 1
            whole = new_piece(id, track.first, track.rows.round(3), track.questions)
            for piece in part_of(whole, track.first + first, track.first + last):
                ends = (frame for frame in (piece.span.first - 1, piece.span.last + 1) if frame in used)
                targets[id] = Target(track.label, dict.fromkeys(ends), (piece,))
    return replace(edits, targets=targets)


def _shared_frames(track: Found, boxes: np.ndarray) -> np.ndarray:
    """The places in a track at which it is on the object of some rows of (frame, x, y, w, h)."""
    places = boxes[:, 0].astype(int) - track.first
    within = (places >= 0) & (places < len(track.rows))
    return places[within][overlaps(track.rows[places[within]], boxes[within, 1:]) >= SAME_OBJECT]


def untangled(edits: Edits, mark: Mark) -> Edits:
    """If a found target is marked on another, the two changed places where they were last nearest."""
    own = edits.targets[mark.id].found if mark.id in edits.targets else ()
    if not (own and mark.box) or is_on(own, mark.frame, mark.box):
        return edits
    for id, other in edits.targets.items():
        if is_on(other.found, mark.frame, mark.box):
            fixed = [
                frame for one in (edits.targets[mark.id], other) for frame, box in one.marks.items() if box
            ]
            frames = range(
                max((frame + 1 for frame in fixed if frame < mark.frame), default=0), mark.frame + 1
            )
            touching = runs(overlaps(rows_on(own, frames), rows_on(other.found, frames)) > 0)
            if touching and not any(frame >= mark.frame for frame in fixed):
                return edits.swapped(mark.id, id, frames[sum(touching[-1]) // 2])
    return edits
