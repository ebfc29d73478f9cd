"""Which tracks belong to one object: found targets that a mark swaps back, and targets that are joined."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from tracker.base.errors import InputError
from tracker.results.table import overlaps, runs
from tracker.runs.project.edits import Edits, Target
from tracker.runs.project.pieces import is_off, is_on, settled
from tracker.runs.tracks.sightings import split, united
from tracker.runs.tracks.track import Track, rows_on


def untangled(edits: Edits) -> Edits:
    """If a found target is marked on another, the two changed places where they last touched."""
    targets = dict(edits.targets)
    marks = [(frame, id, box) for id, one in targets.items() for frame, box in one.boxes.items() if one.found]
    for frame, id, box in sorted(marks):
        if not is_off(targets[id].found, frame, box):
            continue
        for other in sorted(other for other, one in targets.items() if is_on(one.found, frame, box)):
            if (crossing := _crossing(targets[id], targets[other], frame)) is not None:
                own, its = targets[id], targets[other]
                targets[id], targets[other] = _with_tail(own, its, crossing), _with_tail(its, own, crossing)
                break
    return edits if targets == edits.targets else replace(edits, targets=targets)


def _crossing(one: Target, other: Target, frame: int) -> int | None:
    """The middle of their last touch before a frame, and after any earlier mark of either."""
    start = max((marked + 1 for marked in (*one.boxes, *other.boxes) if marked < frame), default=0)
    frames = range(max(start, one.found[0].first), frame + 1)
    touches = runs(overlaps(rows_on(one.found, frames), rows_on(other.found, frames)) > 0)
    return frames[sum(touches[-1]) // 2] if touches else None


def _with_tail(head: Target, tail: Target, frame: int) -> Target:
    """A target with another's found track from a frame on, and with the end of that track."""
    before = [part for track in head.found for part in settled(track, frame).part(0, frame - 1)]
    after = [part for track in tail.found for part in settled(track, frame).part(frame)]
    old_end, new_end = head.found[-1].last + 1, tail.found[-1].last + 1
    marks = {at: box for at, box in head.marks.items() if box or at != old_end}
    if new_end in tail.marks and not tail.marks[new_end]:
        marks.setdefault(new_end, None)
    sightings = united([split(head.sightings, 0, frame - 1)[0], split(tail.sightings, 0, frame - 1)[1]])
    return replace(head, marks=marks, found=(*before, *after), sightings=sightings)


def check_joinable(paths: dict[int, tuple[np.ndarray, np.ndarray]]) -> None:
    """Refuse targets that are mostly apart while both are sure. `paths` has those frames, and their rows."""
    for (one, (frames, rows)), (other, (its_frames, its_rows)) in combinations(paths.items(), 2):
        shared, own, its = np.intersect1d(frames, its_frames, return_indices=True)
        apart = shared[overlaps(rows[own], its_rows[its]) == 0]
        if 2 * len(apart) > len(shared):
            raise InputError(
                f"targets {one} and {other} are in view together, as on frame {apart[len(apart) // 2]}, "
                "so they cannot be one"
            )


def joined(edits: Edits, ids: Sequence[int]) -> Edits:
    """With several targets made into the first of them. Where two have a frame, the earlier one's counts."""
    targets = [edits.targets[id] for id in ids]
    pieces: list[Track] = []
    for piece in sorted((piece for one in targets for piece in one.pieces), key=lambda piece: piece.first):
        pieces += piece.part(pieces[-1].last + 1 if pieces else 0)
    extents = [one.extent for one in targets]
    whole = range(min(one.start for one in extents), max(one.stop for one in extents))
    # An end or a start goes, so that the frames between two of the targets are tracked.
    absences = [
        frame
        for one in targets
        for frame in one.marks.keys() - one.boxes.keys()
        if frame not in whole or [extent for extent in extents if frame in extent] == [one.extent]
    ]
    boxes = {frame: box for one in reversed(targets) for frame, box in one.boxes.items()}
    target = replace(
        targets[0],
        label=next((one.label for one in targets if one.label), ""),
        marks=dict.fromkeys(absences) | boxes,
        answers=tuple(answer for one in targets for answer in one.answers),
        found=tuple(pieces),
        kept=all(one.kept for one in targets),
        sightings=united(one.sightings for one in targets),
    )
    kept = {id: one for id, one in edits.targets.items() if id not in ids}
    origin = ids[0] if edits.calibration.origin in ids else edits.calibration.origin
    calibration = replace(edits.calibration, origin=origin)
    return replace(edits, targets={**kept, ids[0]: target}, calibration=calibration)
