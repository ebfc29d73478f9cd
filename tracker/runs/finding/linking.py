"""Linking detections into tracklets by tracking forwards, and reaching back from each to its entry."""

import numpy as np

from tracker.base.box import Box, box_round, iou
from tracker.base.limits import MAX_TARGETS
from tracker.engine.multi.matching import best_pairs, misfits
from tracker.engine.multi.threads import Threads
from tracker.maths.features.frame import FrameFormat, Picture
from tracker.media.cuts import CutDetector
from tracker.results.table import overlaps
from tracker.runs.finding.carriers import Carrier, signature_of
from tracker.runs.finding.detectors import Look
from tracker.runs.finding.found import CONFIRMED, Detections, Found, Read
from tracker.runs.finding.joining import Looks, finish
from tracker.runs.finding.tracklets import Tracklet
from tracker.runs.project.passes import NewTracker
from tracker.runs.project.sightings import united

_MOST_COST = 1.35
_UNLIKE = 1.5  # The cost of a signature that is nothing like the tracklet's.
_YOUTH = 0.5  # The extra cost of a tracklet with one detection.
_ESTABLISHED = 4  # Detections. With fewer, a tracklet that runs into another is taken to be the same object.
_TOSS_UP = 0.1  # Two pairings whose costs differ by less could each be right.
_PATIENCE = 5  # Frames without the target, after which its tracker stops.
_REACH = 10  # Frames that a box is carried past the next two looks, unless it is a face.
_MERGED = 0.5  # The IoU at which a carried box has run into a detected one.


def link(
    read: Read, frames: range, look: Look, every: int, new_tracker: NewTracker, *, faces: bool
) -> tuple[list[Found], np.ndarray]:
    """The tracks of what `look` detects, at about `every` so many frames, and the sightings left over.

    `faces` are carried for as long as they can be followed, since a head that turns away must stay hidden.
    """
    linker = _Linker(new_tracker, every, len(frames) if faces else 2 * every + _REACH)
    cuts = CutDetector()
    for index, image in zip(frames, read(frames), strict=True):
        if cuts.is_cut(image):
            linker.cuts.add(index)
        linker.advance(index, 1, image)
        if (detections := look(index, image)) is not None:
            linker.take(index, image, detections, CONFIRMED if faces else -np.inf)
    linker.reach_back(read, frames.start)
    looks = Looks(linker.looked_at, every, frames, linker.size, sorted(linker.cuts))
    return finish(linker.tracklets, looks, faces=faces)


class _Linker:
    def __init__(self, new_tracker: NewTracker, every: int, reach: int) -> None:
        self._new_tracker, self._every, self._reach, self._threads = new_tracker, every, reach, Threads()
        self.tracklets: list[Tracklet] = []
        self.looked_at: list[int] = []
        self.cuts: set[int] = set()  # The first frame of each new shot.
        self._carriers: list[Carrier] = []
        self._spare: list[Carrier] = []  # Their trackers start more quickly than new ones.
        self._format: FrameFormat | None = None

    def advance(self, index: int, way: int, image: np.ndarray) -> None:
        """Carry every box onto a frame, and stop those that are lost or have gone far enough."""
        picture = self._picture(image)
        self._threads.map(lambda one: one.advance(index, way, image, picture), self._carriers)
        patience = 0 if index + (way < 0) in self.cuts else _PATIENCE
        for one in self._carriers[:]:
            since = index - one.tracklet.last if way > 0 else one.tracklet.first - index
            if one.missing > patience or since >= self._reach:
                self._stop(one)

    def take(self, index: int, image: np.ndarray, detections: Detections, least_start: float) -> None:
        """Give each detection to the tracklet that it fits, or to a new one if it scores `least_start`."""
        self.looked_at.append(index)
        picture, carriers = self._picture(image), self._carriers[:]
        boxes = [Box(*row) for row in detections.boxes.tolist()]
        looks = [signature_of(picture, box) for box in boxes]
        expected = np.reshape([one.box for one in carriers], (-1, 1, 4))
        costs = misfits(
            expected, detections.boxes, np.reshape([1 + one.missing / 5 for one in carriers], (-1, 1))
        )
        for row, column in np.argwhere(costs < _MOST_COST).tolist():
            tracklet = carriers[row].tracklet
            same_kind = tracklet.label == detections.labels[column]
            costs[row, column] += _UNLIKE * (1 - tracklet.likeness(looks[column])) if same_kind else np.inf
        # A new tracklet may be a second detection of an old one's object, and must not take that over.
        young = np.reshape([_YOUTH / one.tracklet.count**0.5 for one in carriers], (-1, 1))
        pairs = best_pairs(np.where(costs < _MOST_COST, costs + young, np.inf), _MOST_COST + _YOUTH)
        if pairs:
            chosen = costs[np.ix_(*np.transpose(pairs))]
            swaps = chosen + chosen.T - chosen.diagonal() - chosen.diagonal()[:, None]
            for number in np.flatnonzero((swaps < _TOSS_UP).sum(axis=1) > 1):
                carriers[pairs[number][0]].tracklet.crossings.append(index)
        owners = {column: carriers[row] for row, column in pairs}
        for one in set(carriers).difference(owners.values()):
            if one.tracklet.count < _ESTABLISHED and any(iou(one.box, box) > _MERGED for box in boxes):
                self._stop(one)
        for column, box in enumerate(boxes):
            if not (owner := owners.get(column)):
                if detections.scores[column] < least_start:
                    continue
                self.tracklets.append(Tracklet(detections.labels[column], index, self._every))
                owner = self._start(self.tracklets[-1])
            owner.put(image, picture, box)
            owner.tracklet.add(index, box, float(detections.scores[column]), looks[column])
        for one in sorted(self._carriers, key=lambda one: -one.tracklet.last)[MAX_TARGETS:]:
            self._stop(one)

    def reach_back(self, read: Read, start: int) -> None:
        """Carry each tracklet's first box backwards, until it is lost or runs into another's detection."""
        for one in self._carriers[:]:
            self._stop(one)
        waiting = sorted((one for one in self.tracklets if one.first > start), key=lambda one: one.first)
        detected = united(one.sightings() for one in self.tracklets)
        starts = np.searchsorted(detected[:, 0], np.arange(max(self.looked_at, default=0) + 2))
        while waiting:
            frames = range(waiting[-1].first, start - 1, -1)
            for index, image in zip(frames, read(frames), strict=False):
                self.advance(index, -1, image)
                here = detected[starts[index] : starts[index + 1], 1:]
                for one in self._carriers[:]:
                    if (overlaps(here, np.array([one.box])) > _MERGED).any():
                        self._stop(one)
                while waiting and waiting[-1].first == index:
                    box = Box(*waiting[-1].boxes(index, index)[0].tolist())
                    self._start(waiting.pop()).put(image, self._picture(image), box)
                # A jump costs as much as decoding many frames.
                if not self._carriers and (not waiting or index - waiting[-1].first > 10 * _REACH):
                    break

    def _picture(self, image: np.ndarray) -> Picture:
        height, width = image.shape[:2]
        self._format, self.size = (
            self._format or FrameFormat.of(image, box_round(0, 0, 2 * width, 2 * height)),
            (width, height),
        )
        return self._format.read(image)

    def _start(self, tracklet: Tracklet) -> Carrier:
        self._carriers.append(
            Carrier(tracklet, self._spare.pop().tracker if self._spare else self._new_tracker())
        )
        return self._carriers[-1]

    def _stop(self, carrier: Carrier) -> None:
        self._carriers.remove(carrier)
        self._spare.append(carrier)
        carrier.tracklet.close()
