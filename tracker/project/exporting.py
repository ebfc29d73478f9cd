"""Playing a solved project to the outputs, as a forward run would have."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from tracker.box import Box
from tracker.media.source import Source
from tracker.project.snapshot import Snapshot
from tracker.records import Mark, Sighting, TrackedFrame


def replay(snapshot: Snapshot, source: Source, pictures: int) -> Iterator[TrackedFrame]:
    """Every frame with its targets. Only the first `pictures` are decoded, and the rest are black."""
    footage, targets = snapshot.footage, snapshot.edits.targets
    marks: dict[int, list[Mark]] = defaultdict(list)
    rows: dict[int, list[tuple[int, np.ndarray]]] = defaultdict(list)
    for id, target in sorted(targets.items()):
        for frame, box in target.marks.items():
            marks[frame].append(Mark(frame, id, box, target.label))
        for frame, row in zip(*snapshot.path(id), strict=True):
            rows[frame].append((id, row))
    black = np.broadcast_to(np.uint8(0), footage.shape)
    for count, index in enumerate(footage.frames):
        decoded = source.read() if count < pictures else None
        sightings = []
        for id, row in rows.pop(index, ()):
            x, y, w, h, confidence, found, doubt, angle = row.tolist()
            label, keyframe = targets[id].label, index in targets[id].marks
            sightings.append(
                Sighting(id, Box(x, y, w, h), confidence, found > 0, label, keyframe, doubt > 0, angle)
            )
        image = decoded.image if decoded else black
        yield TrackedFrame(index, float(footage.times[index]), image, tuple(sightings), tuple(marks[index]))
