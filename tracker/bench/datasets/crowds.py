"""A video with a table of everyone in it, by frame and id. Each of them is a sequence."""

from pathlib import Path

import numpy as np

from tracker.base.errors import InputError
from tracker.base.tables.boxtable import read_box_table
from tracker.bench.datasets.sequence import ZERO_BASED, Sequence, mark_absent
from tracker.results.formats.marks import read_marks
from tracker.results.table import overlaps

SHORTEST_STAY = 30  # frames


def has_many_targets(truth: Path) -> bool:
    """Whether a ground-truth file has a header with `frame` and `id`, and several ids."""
    layout, rows = read_box_table(truth)
    column = layout.column("id") if layout and "frame" in layout.known else None
    return column is not None and len({row.text(column) for row in rows}) > 1


def read_crowd(name: str, video: Path, truth: Path, frames: int) -> list[Sequence]:
    """Those who stay for long enough, as NAME.ID."""
    tracks: dict[int, np.ndarray] = {}
    for mark in read_marks(truth):
        if mark.frame >= frames:
            raise InputError(f"{truth} has frame {mark.frame}, but those of {video} are 0 to {frames - 1}")
        if mark.id not in tracks:
            tracks[mark.id] = np.full((frames, 4), np.nan)
        tracks[mark.id][mark.frame] = mark.box or np.nan
    sequences = []
    for id, boxes in sorted(tracks.items()):
        crowding = np.max([overlaps(boxes, other) for other in tracks.values() if other is not boxes], axis=0)
        sequences.append(
            Sequence(f"{name}.{id}", "crowd", mark_absent(boxes), ZERO_BASED, video=video, crowding=crowding)
        )
    return [sequence for sequence in sequences if sequence.visible.sum() >= SHORTEST_STAY]
