"""One target in one frame, and the ways in which a source of candidates can look for it."""

import math
from typing import NamedTuple

import numpy as np

from tracker.engine.compiled import Handles, search
from tracker.engine.decide import Candidate, Evidence, resemblance
from tracker.engine.rig import Rig, Sample
from tracker.engine.state import State
from tracker.engine.sweep import Sweep
from tracker.engine.thumbnail import correlation_before
from tracker.maths.compute.bundle import Bundle
from tracker.maths.compute.jit import f32
from tracker.maths.features.frame import Picture
from tracker.maths.features.patch import Pose, sizes_apart
from tracker.maths.filters.overview import POINTS_A_SIDE, likely_places

PLACES = 2  # Searched in each lost frame by colour, and as many by the sweep.


class Query(NamedTuple):
    """One target in one frame. Where it is `expected` comes from its motion or, if `hinted`, the user."""

    rig: Rig
    state: State
    picture: Picture
    expected: Pose
    hinted: bool

    def handles(self, sample: Bundle[Sample]) -> Handles:
        """What the kernels take."""
        return self.rig.bundle.address, self.state.memory.address, sample.address


def look_at(query: Query, pose: Pose) -> Candidate:
    """The best match near `pose`."""
    return with_context(query, search_window(query, pose, False))


def search_window(query: Query, pose: Pose, anywhere: bool) -> Candidate:
    """The best match near `pose`, or `anywhere` in its window, with no thought of distractors."""
    sample = query.rig.take_sample()
    search(query.handles(sample), query.picture, pose, query.expected, anywhere)
    return match_in(sample, pose)


def match_in(sample: Bundle[Sample], window: Pose) -> Candidate:
    """What a search round `window` has left in a sample."""
    x, y, *_ = sample.parts.match.item()
    pose = Pose(x, y, window.w, window.h, window.angle)
    return Candidate(pose, Evidence(*sample.parts.evidence.item()), window, sample)


def with_context(query: Query, candidate: Candidate) -> Candidate:
    """Note whether a match is a distractor: one that is known, or that the thumbnail showed already."""
    tuning, state = query.rig.parts.tuning, query.state
    pose, distance = candidate.pose, candidate.evidence.distance
    far = distance >= tuning.near
    if (query.hinted and not far) or not 0 < tuning.lost_below <= resemblance(tuning, candidate.evidence):
        return candidate
    if any(sizes_apart(old, pose) < min(distance, 1.0) for old in state.distractors):
        return candidate.noting(distractor=True)
    # The thumbnail soon goes out of date, but must last until every place has been searched once.
    if (
        not far
        or query.hinted
        or (state.lost_for and state.turns > len(windows_of(query)) / PLACES + tuning.thumbnail_grace)
    ):
        return candidate
    before = correlation_before(state.memory.parts.thumbnail, query.picture, pose, tuning.near)
    return candidate.noting(distractor=before > tuning.same_scene)


def windows_of(query: Query) -> Sweep:
    """Those of a sweep. They overlap by most of a box, so that one of them holds the target nearly whole."""
    last, (height, width, _) = query.state.pose, query.picture.shape
    across, down = (max(boxes - 1, boxes * 0.72) for boxes in query.rig.parts.geometry[:2])
    return Sweep(last, last.w * across, last.h * down, width, height)


def colourful_places(query: Query, area: Pose, most: int) -> tuple[list[Pose], float]:
    """The places in an area that have the target's colours, best first, and the lead of the best."""
    _, _, w, h, angle = query.expected
    rows, columns = (math.ceil(POINTS_A_SIDE * sides) for sides in (area.h / h, area.w / w))
    patch = np.empty((len(query.rig.parts.features.patch), rows, columns), f32)
    places = np.empty((max(most, 2), 3))
    likely_places(query.picture, area, patch, query.state.memory.parts.histogram, places)
    poses = [Pose(x, y, w, h, angle) for x, y, merit in places[:most].tolist() if merit]
    return poses, float(places[0, 2] - places[1, 2])
