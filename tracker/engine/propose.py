"""The first part of the frame step: gather candidates and their evidence. Nothing here changes the `State`.

A source takes the query and the candidates so far, and returns them with its own candidates and evidence.
It may read scores to choose where to look, but it neither sets one nor drops a candidate.
"""

from collections.abc import Callable

from tracker.engine.decide import Candidate, Evidence, best_of, resemblance, score
from tracker.engine.query import (
    PLACES,
    Query,
    colourful_places,
    look_at,
    match_in,
    search_window,
    windows_of,
    with_context,
)
from tracker.engine.recall import given_picture, given_place, second_opinion
from tracker.engine.state import State
from tracker.engine.sweep import Sweep
from tracker.engine.tuning import clear_score, promising_score
from tracker.maths.features.patch import Pose, sizes_apart

_EAGER_FRAMES = 48
_PAGE = 40  # Box sides across the largest part of the frame whose colours are mapped at once.
_COLOUR_PLACES = 8  # The best of a page, which are searched in turn.

Source = Callable[[Query, list[Candidate]], list[Candidate]]


def first_candidate(query: Query) -> Candidate:
    """The match at the expected place. Unless there is a hint, `follow` has searched there already."""
    query.rig.release_samples()
    if query.hinted:
        return look_at(query, query.expected)
    return with_context(query, match_in(query.rig.samples[0], query.expected))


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
    for source in (*sources, *ALWAYS):
        candidates = source(query, candidates)
    return candidates


def _closer_look(
    query: Query, candidates: list[Candidate], windows: list[Pose], least: float
) -> list[Candidate]:
    """Search whole windows without the cosine taper, and centre a window on the best match above `least`."""
    tuning = query.rig.parts.tuning
    glimpses = [search_window(query, window, True) for window in windows]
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
    rig, state, picture, (x, y, w, h, _), _ = query
    tuning, able = rig.parts.tuning, rig.config.histogram and rig.config.recover
    if not able or best_of(tuning, candidates)[1] >= tuning.lost_below:
        return candidates
    area, lap = Pose(x, y, 2 * tuning.reach * w, 2 * tuning.reach * h), 0
    if state.lost_for:
        pages = Sweep(state.pose, _PAGE * w, _PAGE * h, picture.shape[1], picture.shape[0])
        area, lap = Pose(*pages.centre(state.turns), pages.w, pages.h), state.turns // len(pages)
    poses, lead = colourful_places(query, area, _COLOUR_PLACES)
    if not poses:
        return candidates
    best, *others = poses  # The best place is searched on every turn, and the others one after another.
    wanted = [best, others[lap % len(others)]] if state.lost_for and others else [best]
    wanted = [p for p in wanted if all(sizes_apart(p, c.window) > tuning.near / 2 for c in candidates)]
    return [
        one.noting(standout=lead) if sizes_apart(best, one.pose) < tuning.near / 2 else one
        for one in candidates + [look_at(query, pose) for pose in wanted]
    ]


def sweep(query: Query, candidates: list[Candidate]) -> list[Candidate]:
    """The next windows of the search over the whole frame, then a closer look at the best match of all."""
    tiles, turns = windows_of(query), query.state.turns
    numbers = range(PLACES * turns, PLACES * (turns + 1)) if query.rig.config.recover else ()
    windows = [Pose(*tiles.centre(number), *query.expected[2:]) for number in numbers]
    return _closer_look(query, candidates, windows, promising_score(query.rig.parts.tuning))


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


def other_size(query: Query, candidates: list[Candidate]) -> list[Candidate]:
    """A lost target may have come nearer or gone further, so try the best match larger or smaller."""
    tuning = query.rig.parts.tuning
    best, top = best_of(tuning, candidates)
    if not (query.rig.config.scale and tuning.faint < top < tuning.lost_below):
        return candidates
    zoom = tuning.other_size ** (1 if query.state.turns % 2 else -1)
    x, y, w, h, angle = best.pose
    return [*candidates, look_at(query, Pose(x, y, w * zoom, h * zoom, angle))]


ALWAYS: list[Source] = [moving_part, given_place, second_opinion]
IN_DOUBT: list[Source] = [whole_window, by_colour]
WHILE_LOST: list[Source] = [last_place, by_colour, sweep, other_size, given_picture]
