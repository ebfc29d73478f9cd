"""The first part of the frame step: gather candidates. Nothing here changes the `State`.

A source takes the query and the candidates so far, and returns the candidates to go on with.
"""

import math
from collections.abc import Callable

import numpy as np

from tracker.engine.decide import Candidate, Phase, needed, strongest
from tracker.engine.neural import network
from tracker.engine.query import Query, look_at
from tracker.maths.compute.jit import f32
from tracker.maths.features.patch import Pose, sizes_apart
from tracker.maths.filters.overview import POINTS_A_SIDE, likely_places

Source = Callable[[Query, list[Candidate]], list[Candidate]]

_PLACES_ASKED = 8  # More than are searched, since some have been tried lately.


def propose(query: Query) -> list[Candidate]:
    """Search where the target is expected, then ask each source that applies."""
    tuning = query.rig.parts.tuning
    query.rig.release_samples()
    candidates = [look_at(query, query.expected)]
    if not tuning.lost_below or candidates[0].score >= tuning.lost_below + tuning.clear_margin:
        sources = ALWAYS
    else:
        sources = IN_DOUBT if query.state.phase is Phase.FOLLOWING else WHILE_LOST
    for source in sources:
        candidates = source(query, candidates)
    return candidates


def whole_window(query: Query, candidates: list[Candidate]) -> list[Candidate]:
    """The cosine window hides a target that has moved far, so look once without it."""
    glimpse = look_at(query, query.expected, anywhere=True)
    worth_it = glimpse.distance > query.rig.parts.tuning.off_centre and glimpse.score > candidates[0].score
    return [*candidates, look_at(query, glimpse.pose)] if worth_it else candidates


def last_place(query: Query, candidates: list[Candidate]) -> list[Candidate]:
    """A lost target may have stopped, and not gone on as expected."""
    loss, tuning = query.state.loss, query.rig.parts.tuning
    if loss and sizes_apart(loss.last, query.expected) > tuning.near:
        return [*candidates, look_at(query, loss.last)]
    return candidates


def by_colour(query: Query, candidates: list[Candidate]) -> list[Candidate]:
    """Where the target's colours are: round its expected place or, once it is lost, on one page of the frame.

    A small target that is thrown, blurred or bounced leaves its window, but not its colours.
    """
    rig, state, picture, (x, y, w, h, angle), _ = query
    tuning, loss = rig.parts.tuning, state.loss
    if not (rig.parts.histogram and tuning.recover) or strongest(state.phase, candidates, tuning)[1] >= 1:
        return candidates
    area = loss.page if loss else Pose(x, y, tuning.colour_reach * w, tuning.colour_reach * h)
    rows, columns = (math.ceil(POINTS_A_SIDE * share) for share in (area.h / h, area.w / w))
    patch, places = (
        np.empty((len(rig.parts.features.patch), rows, columns), f32),
        np.empty((_PLACES_ASKED, 3)),
    )
    likely_places(picture, area, patch, state.memory.parts.histogram, tuning.least_colour, places)
    poses = [Pose(x, y, w, h, angle) for x, y, merit in places.tolist() if merit]
    if not poses:
        return candidates
    # The best place is searched on every frame, and the others in turn.
    best, tried = poses[0], list(loss.tried) if loss else []
    wanted = [
        best,
        *(p for p in poses[1:] if loss and all(sizes_apart(p, old) > tuning.near for old in tried)),
    ]
    wanted = [p for p in wanted if all(sizes_apart(p, c.window) > tuning.near / 2 for c in candidates)]
    candidates = candidates + [look_at(query, pose) for pose in wanted[: tuning.sweep // 2 if loss else 1]]
    lead = float(places[0, 2] - max(places[1, 2], tuning.least_colour))
    return [c._replace(stands_out=lead) if sizes_apart(best, c.pose) < tuning.near else c for c in candidates]


def sweep(query: Query, candidates: list[Candidate]) -> list[Candidate]:
    """The next windows of the search over the whole frame, less those that other sources have spent."""
    places = list(query.state.loss.places) if query.state.loss else []
    count = max(len(places) + 2 - len(candidates), 1)
    return candidates + [look_at(query, place, anywhere=True) for place in places[:count]]


def second_look(query: Query, candidates: list[Candidate]) -> list[Candidate]:
    """Centre a window on the most promising match."""
    tuning, phase = query.rig.parts.tuning, query.state.phase
    best = max(candidates, key=lambda candidate: candidate.score / needed(phase, candidate, tuning))
    if best.score < tuning.second_look or sizes_apart(best.window, best.pose) < tuning.off_centre * bool(
        best.sample
    ):
        return candidates
    return [*candidates, look_at(query, best.pose)._replace(stands_out=best.stands_out)]


def moving_part(query: Query, candidates: list[Candidate]) -> list[Candidate]:
    """If something has moved out of a first box that has stayed where it was, that is the target."""
    opening, first = query.state.opening, candidates[0]
    if opening and first.sample and (found := opening.moving_part(first.sample.parts.change, first.pose)):
        return [Candidate(found[0], first.window, 1.0, 0.0, first.sample, teach=1.0, scenery=found[1])]
    return candidates


ALWAYS: list[Source] = [moving_part, network]
IN_DOUBT: list[Source] = [whole_window, by_colour, *ALWAYS]
WHILE_LOST: list[Source] = [last_place, by_colour, sweep, second_look, *ALWAYS]
