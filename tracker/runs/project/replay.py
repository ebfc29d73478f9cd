"""Playing a solved project back, as the frames that a forward run would have given."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, repeat

import numpy as np

from tracker.base.box import Box
from tracker.media.source import Source
from tracker.results.answers import Mark, TargetResult, TrackedFrame
from tracker.runs.project.footage import pictures
from tracker.runs.project.snapshot import Snapshot


def replay(snapshot: Snapshot, source: Source, decoded: int) -> Iterator[TrackedFrame]:
    """Every frame with its targets. Only so many are `decoded`, from the first, and the rest are black."""
    footage, targets = snapshot.footage, snapshot.edits.targets
    marks: dict[int, list[Mark]] = defaultdict(list)
    for id, target in sorted(targets.items()):
        for frame, box in target.marks.items():
            marks[frame].append(Mark(frame, id, box, target.label))
    frames, ids, rows = snapshot.paths()
    black = np.broadcast_to(np.uint8(0), footage.shape)
    images = chain(pictures(source, footage.frames[:decoded]) if decoded else (), repeat(black))
    for index, image in zip(footage.frames, images, strict=False):
        here = slice(*np.searchsorted(frames, (index, index + 1)))
        sightings = []
        for id, (*box, confidence, found, doubt, angle) in zip(
            ids[here].tolist(), rows[here].tolist(), strict=True
        ):
            label, keyframe = targets[id].label, index in targets[id].marks
            sightings.append(
                TargetResult(
                    Box(*box),
                    confidence,
                    found > 0,
                    angle=angle,
                    id=id,
                    label=label,
                    keyframe=keyframe,
                    doubt=doubt > 0,
                )
            )
        yield TrackedFrame(
            index, float(snapshot.times[index]), image, tuple(sightings), tuple(marks.get(index, ()))
        )
