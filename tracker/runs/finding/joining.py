"""With hindsight: joining the tracklets of one object, dropping false alarms, and smoothing what is left."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator

import numpy as np

from tracker.base.box import iou
from tracker.engine.multi.matching import misfits
from tracker.results.table import BOX, overlaps
from tracker.runs.finding.found import CROSSING, UNSEEN, Found
from tracker.runs.finding.tracklets import Tracklet

_LONGEST_GAP = 50  # Frames, beyond the detector's next look.
_MOST_COST = 1.2
_UNLIKE = 3.0  # The cost of a signature that is nothing like the other.
_MET = 0.4  # The IoU at which two tracklets are on one object.
_MOTION_FRAMES = 15  # Those at each end from which its velocity is taken.
_STRAY = 0.04  # Sizes a frame by which an unseen object may leave its straight path.
# A real object is detected in this share of the looks, with ranks of score that average and sum to this much.
_LEAST_DENSITY, _WEAK, _LEAST_EVIDENCE = 0.3, 0.4, 3.0
_STEADILY = 0.7  # In this share of many looks, its scores do not matter.
_MOST_OUT = 0.2  # The share of a carried box that may be past the picture's edge.
_PLAIN_GAP = 15  # Frames without a box that a straight line may cross without a doubt.
_AROUND_A_CROSSING = 3  # Frames.


def finish(
    tracklets: list[Tracklet],
    looked_at: list[int],
    every: int,
    frames: range,
    size: tuple[int, int],
    *,
    generous: bool,
) -> list[Found]:
    """The tracks. Unless it is `generous`, those that were seldom or weakly detected are false alarms."""
    if generous:
        return [_track(one, frames) for one in _joined(tracklets, every, by_motion=False)]
    ordered = np.sort([score for one in tracklets for score in one.scores])

    def ranks(one: Tracklet) -> np.ndarray:
        """Only their order tells anything of scores whose scale is not known."""
        return (np.searchsorted(ordered, one.scores) + np.searchsorted(ordered, one.scores, "right")) / (
            2 * len(ordered)
        )

    def is_real(one: Tracklet) -> bool:
        looks = bisect_right(looked_at, one.last) - bisect_left(looked_at, one.first)
        evidence = ranks(one).sum() * np.sqrt(every)
        seen_enough = len(one.boxes) >= min(2, len(looked_at)) and len(one.boxes) >= _LEAST_DENSITY * looks
        return bool(
            seen_enough
            and evidence >= min(_LEAST_EVIDENCE, len(looked_at) / 4)
            and (ranks(one).mean() > _WEAK or len(one.boxes) > max(_STEADILY * looks, 10))
        )

    kept = [one for one in tracklets if len(one.boxes) > 1 or every > 1 or len(looked_at) == 1]
    pieces, tracks = [piece for one in kept for piece in one.pieces()], []
    for one in filter(is_real, _joined(pieces, every, by_motion=True)):
        _trim(one, every, frames, size)
        tracks.append(_track(one, frames))
    return _distinct(tracks)


def _joined(tracklets: list[Tracklet], every: int, *, by_motion: bool) -> list[Tracklet]:
    """The cheapest joins are made first."""
    tracklets = sorted(tracklets, key=lambda one: one.first)
    joins = sorted(_possible_joins(tracklets, every, by_motion))
    following: dict[int, tuple[int, bool]] = {}
    led = set()
    for cost, before, after, met in joins:
        if before not in following and after not in led:
            following[before] = after, met
            led.add(after)
            if cost >= _MOST_COST and tracklets[before].next_piece:
                tracklets[after].crossings.append(tracklets[after].first)
    whole = []
    for number in (number for number in range(len(tracklets)) if number not in led):
        whole.append(tracklets[number])
        while number in following:
            number, met = following[number]
            _append(whole[-1], tracklets[number], met)
    return whole


def _possible_joins(
    tracklets: list[Tracklet], every: int, by_motion: bool
) -> Iterator[tuple[float, int, int, bool]]:
    """The cost, the two tracklets' numbers, and whether their trackers met."""
    firsts, ends = [one.first for one in tracklets], [_ends(one) for one in tracklets]
    for number, one in enumerate(tracklets):
        latest = max([one.last + every + _LONGEST_GAP, *one.carried])
        for later in range(
            bisect_right(firsts, one.last), bisect_right(firsts, latest + _LONGEST_GAP * (not by_motion))
        ):
            other, gap = tracklets[later], firsts[later] - one.last
            if other.label != one.label:
                continue
            pairs = ((one.box_on(frame), other.box_on(frame)) for frame in range(one.last, other.first + 1))
            resumes = one.next_piece is other
            met = resumes or any(a and b and iou(a, b) > _MET for a, b in pairs)
            (_, _, leaving, onward), (entering, inward, _, _) = ends[number], ends[later]
            reach = 0.6 + _STRAY * gap
            misfit = (
                misfits(leaving + gap * onward, entering, reach)
                + misfits(entering - gap * inward, leaving, reach)
            ) / 2
            cost = float(min(misfit, 0.4) if met else misfit) + _UNLIKE * (1 - one.likeness(other.look))
            # One object may change its look too, so pieces that nothing else claims are rejoined, in doubt.
            if resumes or ((met or by_motion) and cost < _MOST_COST):
                yield cost + gap / (4 * _LONGEST_GAP), number, later, met


def _ends(one: Tracklet) -> tuple[np.ndarray, ...]:
    """The first box and its velocity, then the last and its. A velocity has no change of size."""
    path = one.path(range(one.first, one.last + 1))
    span = min(_MOTION_FRAMES, len(path) - 1)
    centres = path[:, :2] + path[:, 2:] / 2
    # A short tracklet's velocity is mostly jitter, so it counts for less.
    first, last = (
        np.append((b - a) / (span + 3), [0, 0]) for a, b in (centres[[0, span]], centres[[-1 - span, -1]])
    )
    return path[0], first, path[-1], last


def _append(one: Tracklet, other: Tracklet, met: bool) -> None:
    end, start = one.last, other.first
    one.forget([frame for frame in one.steps if frame > (start if met else end)])
    other.forget([frame for frame in other.steps if frame <= (end if met else start)])
    if not met:
        one.bridges.append((end + 1, start - 1))
    one.boxes |= other.boxes
    one.carried, one.steps = other.carried | one.carried, other.steps | one.steps
    one.scores += other.scores
    one.crossings += other.crossings
    one.look = one.look + other.look


def _trim(one: Tracklet, every: int, frames: range, size: tuple[int, int]) -> None:
    """Keep a carried end only if it leads to the edge of the picture or of the clip."""
    for detected, way in (one.first, -1), (one.last, 1):
        beyond = sorted(frame for frame in one.carried if (frame - detected) * way > 0)[::way]
        boxes = np.reshape([one.carried[frame] for frame in beyond], (-1, 4))
        depths = (np.minimum(boxes[:, :2], size - boxes[:, :2] - boxes[:, 2:]) / boxes[:, 2:]).min(axis=1)
        leads_out = beyond and (beyond[-1] in (frames[0], frames[-1]) or depths[-1] <= 0)
        kept = np.minimum.accumulate(depths > -_MOST_OUT).sum() if leads_out else every // 2
        for frame in beyond[kept:]:
            del one.carried[frame]


def _track(one: Tracklet, used: range) -> Found:
    known = [*one.boxes, *one.carried]
    frames = range(max(min(known), used.start), max(known) + 1)
    numbers = np.array(frames)
    crossing, unseen = np.zeros((2, len(frames)), bool)
    for frame in one.crossings:
        crossing |= abs(numbers - frame) <= _AROUND_A_CROSSING
    for first, last in one.bridges:
        unseen |= (first <= numbers) & (numbers <= last) & (last - first >= _PLAIN_GAP)
    return Found.of(one.label, frames.start, one.path(frames), {CROSSING: crossing, UNSEEN: unseen})


def _distinct(tracks: list[Found]) -> list[Found]:
    """Without those that lie on a longer one for most of their frames, as when a part is detected too."""
    kept: list[Found] = []
    for track in sorted(tracks, key=lambda track: -len(track.rows)):
        shared = np.zeros(len(track.rows), bool)
        for other in kept:
            first, stop = (
                max(track.first, other.first),
                min(one.first + len(one.rows) for one in (track, other)),
            )
            if first < stop and other.label == track.label:
                own, its = (one.rows[first - one.first : stop - one.first, BOX] for one in (track, other))
                shared[first - track.first : stop - track.first] |= overlaps(own, its) > _MET
        kept += [track] * bool(shared.mean() < 0.7)
    return kept
