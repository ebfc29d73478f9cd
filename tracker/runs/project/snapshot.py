"""A project at one moment, and what can be read from it without tracking."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, repeat
from pathlib import Path

import numpy as np

from tracker.base.box import Box
from tracker.media.clock import Clock
from tracker.media.source import Source
from tracker.results.answers import Mark, TargetResult, TrackedFrame
from tracker.results.formats.cvattask import Task
from tracker.results.measuring.calibration import Calibration
from tracker.results.measuring.motion import motion_table
from tracker.results.measuring.summary import summary_table
from tracker.results.outputs import has_angle
from tracker.results.table import BOX, DOUBT, TURN, blank_rows, columns, mark_row
from tracker.runs.project.edits import Doubt, Edits, open_doubts
from tracker.runs.project.footage import Footage, pictures
from tracker.runs.project.sightings import united
from tracker.runs.project.stretches import Stretch
from tracker.runs.project.whereabouts import whereabouts


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Edits, with each target's stretches in order. Those fill in as they are solved, by whichever thread."""

    footage: Footage
    edits: Edits
    stretches: Mapping[int, tuple[Stretch, ...]]

    @property
    def all_stretches(self) -> list[Stretch]:
        """Those of every target."""
        return [stretch for stretches in self.stretches.values() for stretch in stretches]

    @property
    def solved(self) -> bool:
        """Whether nothing is left to track."""
        return all(stretch.solved is not None for stretch in self.all_stretches)

    @property
    def clock(self) -> Clock:
        """The footage's, with the user's rate."""
        return replace(self.footage.clock, fps=self.edits.fps)

    @property
    def calibration(self) -> Calibration:
        """The user's, with what the footage records."""
        return replace(self.edits.calibration, pixel=self.footage.pixel)

    @cached_property
    def times(self) -> np.ndarray:
        """When each of the source's frames was taken."""
        return self.clock.taken(np.arange(self.footage.count), self.footage.times)

    def path(self, id: int) -> tuple[np.ndarray, np.ndarray]:
        """The numbers of the frames on which a target is present and tracked so far, and a row for each.

        The turns are added up, to give the angle since the first of those frames.
        """
        boxes = {frame: box for frame, box in self.edits.targets[id].marks.items() if box}
        pieces = {frame: mark_row(box)[None] for frame, box in boxes.items()}
        for stretch in self.stretches[id]:
            rows = pieces[stretch.span.first] = stretch.so_far().copy()
            # A stretch holds no row for its mark, which turns as the frame before it.
            if stretch.span.last + 1 in boxes:
                pieces[stretch.span.last + 1][0, TURN] = np.nan_to_num(rows[-1, TURN])
            for doubt in self.accepted_in(stretch):
                rows[doubt.first - stretch.span.first : doubt.last + 1 - stretch.span.first, DOUBT] = 0
        order = sorted(pieces)
        frames = np.concatenate([np.arange(0), *(first + np.arange(len(pieces[first])) for first in order)])
        rows = np.concatenate([blank_rows(0), *(pieces[first] for first in order)])
        used = self.footage.frames
        known = ~np.isnan(rows).any(axis=1) & (frames >= used.start) & (frames < used.stop)
        frames, rows = frames[known], rows[known]
        rows[:, TURN] = rows[:, TURN].cumsum()
        return frames, rows

    def paths(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The frames, ids and rows of every target's path, in order of frame and then of id."""
        return _by_frame({id: self.path(id) for id in self.edits.targets}, blank_rows(0))

    def whereabouts(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """As `paths`, with the corners of the area in which each target may be while its place is unsure."""
        used, areas = self.footage.frames, {}
        for id, stretches in self.stretches.items():
            spans, doubts = [one.span for one in stretches], open_doubts(stretches, self.edits.accepted, used)
            areas[id] = whereabouts(*self.path(id), spans, doubts, used, self.footage.shape[1::-1])
        return _by_frame(areas, np.zeros((0, 4)))

    def doubts(self) -> list[Doubt]:
        """Those of the solved stretches that have not been accepted, worst first."""
        return open_doubts(self.all_stretches, self.edits.accepted, self.footage.frames)

    def accepted_in(self, stretch: Stretch) -> list[Doubt]:
        """The doubts of a stretch that have been accepted."""
        return sorted(doubt for span, doubt in self.edits.accepted if span == stretch.span)

    def sightings(self) -> np.ndarray:
        """All that finders saw, in order of frame, but for those of deleted targets."""
        return united(
            [*self.edits.searches.values(), *(one.sightings for one in self.edits.targets.values())]
        )

    def task(self) -> Task | None:
        """The CVAT file that marks came from, with the edits that have been made since."""
        kept = {id: (one.label, one.marks) for id, one in self.edits.targets.items() if one.from_task}
        return self.edits.task and self.edits.task.edited(kept)

    def table(self) -> dict[str, np.ndarray]:
        """The columns of the CSV, for what has been tracked so far."""
        tracks = self.tracks()
        return tracks if self.clock.known else tracks | {"time": np.full(len(tracks["time"]), np.nan)}

    def tracks(self) -> dict[str, np.ndarray]:
        """As `table`, for measuring. Without a clock it has the times of playing, to smooth a path by."""
        frames, ids, rows = self.paths()
        return columns(frames, self.times[frames], ids, rows.T, doubt=True, angle=has_angle(self.edits.spec))

    def summary(self) -> dict[str, np.ndarray]:
        """The columns of `summary:`, for what has been tracked so far."""
        labels = {id: target.label for id, target in self.edits.targets.items()}
        footage = self.footage
        motion = motion_table(self.tracks(), self.calibration, footage.shape, footage.repeated)
        return summary_table(Path(footage.name).name, motion, labels, self.calibration)


def _by_frame(
    parts: Mapping[int, tuple[np.ndarray, np.ndarray]], empty: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    frames = np.concatenate([np.arange(0), *(frames for frames, _ in parts.values())])
    rows = np.concatenate([empty, *(rows for _, rows in parts.values())])
    ids = np.repeat(np.array(list(parts), int), [len(frames) for frames, _ in parts.values()])
    order = np.lexsort((ids, frames))
    return frames[order], ids[order], rows[order]


class Replay:
    """A snapshot's frames, in any order, as far as it was solved when this was made."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._paths, self._areas = snapshot, snapshot.paths(), snapshot.whereabouts()
        self._sightings = snapshot.sightings()
        self._sighted_frames = self._sightings[:, 0].astype(int)
        self._marked = {id for id, one in snapshot.edits.targets.items() if any(one.marks.values())}
        self._marks: dict[int, list[Mark]] = defaultdict(list)
        for id, target in sorted(snapshot.edits.targets.items()):
            for frame, box in target.anchors.items():
                self._marks[frame].append(Mark(frame, id, box, target.label))

    def frame(self, index: int, image: np.ndarray) -> TrackedFrame:
        """A frame with its targets."""
        answers = []
        for id, (*box, confidence, found, doubt, angle) in _on_frame(self._paths, index):
            target = self._snapshot.edits.targets[id]
            answers.append(
                TargetResult(
                    Box(*box),
                    confidence,
                    found > 0,
                    angle=angle,
                    id=id,
                    label=target.label,
                    keyframe=index in target.marks,
                    doubt=doubt > 0,
                    marked=id in self._marked,
                )
            )
        areas = {id: Box.from_xyxy(*corners) for id, corners in _on_frame(self._areas, index)}
        time, marks = float(self._snapshot.times[index]), tuple(self._marks.get(index, ()))
        here = slice(*np.searchsorted(self._sighted_frames, (index, index + 1)))
        sightings = tuple(map(Box._make, self._sightings[here, 1:].tolist()))
        repeated = self._snapshot.footage.repeated
        return TrackedFrame(index, time, image, tuple(answers), marks, areas, sightings, repeated)

    def smallest(self, id: int, index: int) -> float:
        """The least √(wh) of a target's box, from its last key frame up to a frame on which it has one."""
        (frames, ids, rows), marks = self._paths, self._snapshot.edits.targets[id].marks
        since = max((frame for frame, box in marks.items() if box and frame <= index), default=0)
        here = slice(*np.searchsorted(frames, (since, index + 1)))
        boxes = rows[here][ids[here] == id, BOX]
        return float(boxes[:, 2:].prod(axis=1).min() ** 0.5)


def _on_frame(
    table: tuple[np.ndarray, np.ndarray, np.ndarray], index: int
) -> Iterator[tuple[int, list[float]]]:
    frames, ids, rows = table
    here = slice(*np.searchsorted(frames, (index, index + 1)))
    return zip(ids[here].tolist(), rows[here].tolist(), strict=True)


def replay(snapshot: Snapshot, source: Source, decoded: int) -> Iterator[TrackedFrame]:
    """Every frame with its targets. Only so many are `decoded`, from the first, and the rest are black."""
    footage = snapshot.footage
    black = np.broadcast_to(np.uint8(0), footage.shape)
    images = chain(pictures(source, footage.frames[:decoded]) if decoded else (), repeat(black))
    return map(Replay(snapshot).frame, footage.frames, images)
