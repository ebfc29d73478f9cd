"""Two targets whose boxes sit on one object. One of them has slipped, however sure its own trackers are."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from dataclasses import replace

import numpy as np

from tracker.results.table import DOUBT, overlaps, runs
from tracker.runs.tracks.track import Segment, Track

_WHY = "another target has the same box"
_SAME_BOX = 0.6  # As an IoU.
_LASTING = 15  # Frames. In fewer, one may only be passing behind the other.
_NEIGHBOURS = 3  # In order from left to right, that each box is compared with.


def collisions(
    paths: Mapping[int, tuple[np.ndarray, np.ndarray]], marked: Container[tuple[int, int]]
) -> dict[int, list[tuple[int, int]]]:
    """By id, the first and last frame of each collision.

    Args:
        paths: By id, the frames that are sure and their rows.
        marked: The id and frame of each mark. Two targets that were marked on one object are meant to be.
    """
    if len(paths) < 2:
        return {}
    frames, rows = (np.concatenate(part) for part in zip(*paths.values(), strict=True))
    ids = np.repeat(list(paths), [len(its_frames) for its_frames, _ in paths.values()])
    order = np.lexsort((rows[:, 0] + rows[:, 2] / 2, frames))
    frames, rows, ids = frames[order], rows[order], ids[order]
    shared = defaultdict(list)
    for gap in range(1, _NEIGHBOURS + 1):
        same = (frames[gap:] == frames[:-gap]) & (overlaps(rows[gap:], rows[:-gap]) >= _SAME_BOX)
        for frame, *pair in np.column_stack([frames[gap:], ids[gap:], ids[:-gap]])[same].tolist():
            shared[frozenset(pair)].append(frame)
    found: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for both, together in shared.items():
        if not any((id, frame) in marked for id in both for frame in together):
            lasting = [(a, b) for a, b in runs(np.bincount(together) > 0) if b - a >= _LASTING]
            for id in both:
                found[id] += lasting
    return found


def with_collisions(track: Track, spans: Iterable[tuple[int, int]]) -> Track:
    """A track in which the frames of those collisions are in doubt."""
    colliding = np.zeros(len(track.rows), bool)
    for first, last in spans:
        colliding[track.places(first, last)] = True
    rows, doubts = track.rows.copy(), []
    rows[colliding, DOUBT] = 1
    for first, last in np.add(runs(colliding), track.first).tolist():
        doubts.append(Segment(first, last, (first + last) // 2, _WHY, last + 1.0 - first))
    for doubt in track.doubts:  # None vouches for a frame that is doubted for this other reason.
        clear = not (doubt.vouches and colliding[track.places(*doubt.vouches)].any())
        doubts.append(doubt if clear else doubt._replace(vouches=None))
    return replace(track, rows=rows, doubts=tuple(sorted(doubts)))
