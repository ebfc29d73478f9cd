"""The first part of the frame step: gather candidates and their evidence. Nothing here changes the `State`.

A source takes the query and the candidates so far, and returns them with its own candidates and evidence.
It may read scores to choose where to look, but it neither sets one nor drops a candidate.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tracker.engine.compiled import Handles, search
from tracker.engine.decide import Candidate, Evidence, best_of, resemblance, score
from tracker.engine.rig import Rig, Sample
from tracker.engine.state import State
from tracker.engine.sweep import Sweep
from tracker.engine.thumbnail import correlation_before
from tracker.engine.tuning import clear_score, promising_score
from tracker.maths.compute.bundle import Bundle
from tracker.maths.compute.jit import f32
from tracker.maths.features.frame import Picture
from tracker.maths.features.patch import Pose, sizes_apart
from tracker.maths.filters.overview import POINTS_A_SIDE, likely_places

_EAGER_FRAMES = 48
_PAGE = 40  # Box sides across the largest part of the frame whose colours are mapped at once.
_PLACES = 2  # Searched in each lost frame by colour, and as many by the sweep.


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


Source = Callable[[Query, list[Candidate]], list[Candidate]]


def first_candidate(query: Query) -> Candidate:
    """The match at the expected place. Unless there is a hint, `follow` has searched there already."""
    query.rig.release_samples()
    if query.hinted:
        return look_at(query, query.expected)
    return _with_context(query, _match_in(query.rig.samples[0], query.expected))


def wants_more(query: Query, first: Candidate) -> bool:
    """Whether to look beyond the first window."""
    tuning = query.rig.parts.tuning
    return is_sought(query.state) and score(tuning, first.evidence) < clear_score(tuning)


def is_sought(state: State) -> bool:
    """A target that is long lost is sought only on every third frame: each search risks a false find."""
    return state.lost_for <= _EAGER_FRAMES or state.lost_for % 3 == 0


def propose(query: Query, first: Candidate, further: bool) -> list[Candidate]:
    """Ask each source that applies. Unless it may look `further`, only the first window is searched."""
    sources = (WHILE_LOST if query.state.lost_for else IN_DOUBT) if further else []
    candidates = [first]
    for source in (*sources, moving_part):
        candidates = source(query, candidates)
    return candidates


def look_at(query: Query, pose: Pose) -> Candidate:
    """The best match near `pose`."""
    return _with_context(query, _search(query, pose, False))


def _search(query: Query, pose: Pose, anywhere: bool) -> Candidate:
    sample = query.rig.take_sample()
    search(query.handles(sample), query.picture, pose, query.expected, anywhere)
    return _match_in(sample, pose)


def _match_in(sample: Bundle[Sample], window: Pose) -> Candidate:
    x, y, *_ = sample.parts.match.item()
    pose = Pose(x, y, window.w, window.h, window.angle)
    return Candidate(pose, Evidence(*sample.parts.evidence.item()), window, sample)


def _with_context(query: Query, candidate: Candidate) -> Candidate:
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
        or (state.lost_for and state.turns > len(_windows(query)) / _PLACES + tuning.coast)
    ):
        return candidate
    before = correlation_before(state.memory.parts.thumbnail, query.picture, pose, tuning.near)
    return candidate.noting(distractor=before > tuning.same_scene)


def _closer_look(
    query: Query, candidates: list[Candidate], windows: list[Pose], least: float
) -> list[Candidate]:
    """Search whole windows without the cosine taper, and centre a window on the best match above `least`."""
    tuning = query.rig.parts.tuning
    glimpses = [_search(query, window, True) for window in windows]
    glimpses += [c for c in candidates if query.state.lost_for and not c.evidence.distractor]
    fresh = [g for g in glimpses if all(sizes_apart(c.window, g.pose) > tuning.near / 4 for c in candidates)]
    best = max(fresh, key=lambda glimpse: resemblance(tuning, glimpse.evidence), default=None)
    if best is None or resemblance(tuning, best.evidence) <= least:
        return candidates
    return [*candidates, look_at(query, best.pose)]


def whole_window(query: Query, candidates: list[Candidate]) -> list[Candidate]:
    """The cosine taper hides a target that has moved far, so look once without it."""
    least = resemblance(query.rig.parts.tuning, candidates[0].evidence)
    return _closer_look(query, candidates, [query.expected], least)


def last_place(query: Query, candidates: list[Candidate]) -> list[Candidate]:
    """A lost target may have stopped, and not gone on as expected."""
    if sizes_apart(query.state.pose, query.expected) > query.rig.parts.tuning.near:
        return [*candidates, look_at(query, query.state.pose)]
    return candidates


def by_colour(query: Query, candidates: list[Candidate]) -> list[Candidate]:
    """Where the target's colours are: round its expected place or, once it is lost, in one page of the frame.

    A small target that is thrown, blurred or bounced leaves its window, but keeps its colours.
    """
    rig, state, picture, (x, y, w, h, angle), _ = query
    tuning, able = rig.parts.tuning, rig.config.histogram and rig.config.recover
    if not able or best_of(tuning, candidates)[1] >= tuning.lost_below:
        return candidates
    area, lap = Pose(x, y, 2 * tuning.reach * w, 2 * tuning.reach * h), 0
    if state.lost_for:
        pages = Sweep(state.pose, _PAGE * w, _PAGE * h, picture.shape[1], picture.shape[0])
        area, lap = Pose(*pages.centre(state.turns), pages.w, pages.h), state.turns // len(pages)
    rows, columns = (math.ceil(POINTS_A_SIDE * sides) for sides in (area.h / h, area.w / w))
    patch, places = np.empty((len(rig.parts.features.patch), rows, columns), f32), np.empty((tuning.coast, 3))
    likely_places(picture, area, patch, state.memory.parts.histogram, places)
    poses = [Pose(x, y, w, h, angle) for x, y, merit in places.tolist() if merit]
    if not poses:
        return candidates
    best, *others = poses  # The best place is searched on every turn, and the others one after another.
    wanted = [best, others[lap % len(others)]] if state.lost_for and others else [best]
    wanted = [p for p in wanted if all(sizes_apart(p, c.window) > tuning.near / 2 for c in candidates)]
    lead = places[0, 2] - places[1, 2]
    return [
        one.noting(standout=lead) if sizes_apart(best, one.pose) < tuning.near / 2 else one
        for one in candidates + [look_at(query, pose) for pose in wanted]
    ]


def sweep(query: Query, candidates: list[Candidate]) -> list[Candidate]:
    """The next windows of the search over the whole frame, then a closer look at the best match of all."""
    tiles, turns = _windows(query), query.state.turns
    numbers = range(_PLACES * turns, _PLACES * (turns + 1)) if query.rig.config.recover else ()
    windows = [Pose(*tiles.centre(number), *query.expected[2:]) for number in numbers]
    return _closer_look(query, candidates, windows, promising_score(query.rig.parts.tuning))


def _windows(query: Query) -> Sweep:
    """They overlap by most of a box, so that one of them holds the target nearly whole."""
    last, (height, width, _) = query.state.pose, query.picture.shape
    across, down = (max(boxes - 1, boxes * 0.72) for boxes in query.rig.parts.geometry[:2])
    return Sweep(last, last.w * across, last.h * down, width, height)


def moving_part(query: Query, candidates: list[Candidate]) -> list[Candidate]:
    """Something that has moved out of a first box which has stayed where it was."""
    first_box, first = query.state.first_box, candidates[0]
    if (
        first_box
        and first.evidence.stirring
        and (pose := first_box.moving_part(first.sample.parts.difference, first.pose))
    ):
        return [*candidates, Candidate(pose, Evidence(moved_out=True), first.window, first.sample)]
    return candidates


IN_DOUBT: list[Source] = [whole_window, by_colour]
WHILE_LOST: list[Source] = [last_place, by_colour, sweep]
