"""With hindsight: joining the tracklets of one object, dropping false alarms, and smoothing what is left."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tracker.engine.multi.matching import misfits
from tracker.results.table import overlaps
from tracker.runs.finding.found import CLEAR, CONFIRMED, CROSSING, UNSEEN, Found
from tracker.runs.finding.tracklets import CARRIED, OTHER_CLASS, SCORE, Tracklet
from tracker.runs.tracks.sightings import united
from tracker.runs.tracks.track import rows_on

_LONGEST_GAP = 50  # Frames, beyond the detector's next look.
_MOST_COST = 1.2
_UNLIKE = 3.0  # The cost of a signature that is nothing like the other.
_MET = 0.4  # The IoU at which two tracklets are on one object.
_MOSTLY = 0.7  # The share of its frames for which a track must lie on another, to be a part of it.
_MOTION_FRAMES = 15  # Those at each end from which its velocity is taken.
_BRISK = 0.03  # Sizes a frame, from which an object's direction is known.
_TWIN = 0.7  # The IoU at which two tracks are of one object, though their classes differ.
_STRAY = 0.04  # Sizes a frame by which an unseen object may leave its straight path.
# A real object is detected in this share of the looks, with ranks of score that average and sum to this much.
_LEAST_DENSITY, _WEAK, _LEAST_EVIDENCE = 0.3, 0.4, 3.0
_STEADILY = 0.7  # In this share of many looks, its scores do not matter.
_MOST_OUT = 0.2  # The share of a carried box that may be past the picture's edge.
_PLAIN_GAP = 15  # Frames without a box that a straight line may cross without a doubt.
_AROUND_A_CROSSING = 3  # Frames.
_NOISE = 0.1  # Where scores are chances, one under this share of the best is plainly noise.


class Looks(NamedTuple):
    """The frames that a detector `looked_at`, about `every` so many of some `frames` of that `size`."""

    looked_at: list[int]
    every: int
    frames: range
    size: tuple[int, int]
    cuts: list[int]


def finish(tracklets: list[Tracklet], looks: Looks, *, faces: bool) -> tuple[list[Found], np.ndarray]:
    """The tracks, and the sightings of the false alarms, which were seldom or weakly detected."""
    if faces:
        whole = {one: _is_a_face(one, looks) for one in _joined(tracklets, looks, by_motion=False)}
        tracks = [_track(one, looks.frames) for one, real in whole.items() if real]
        return _distinct(tracks), united(one.sightings(CONFIRMED) for one, real in whole.items() if not real)
    scores = _Scores(tracklets)
    pieces, tracks, dropped = [], [], []
    for one in tracklets:
        if one.count > 1 or looks.every > 1 or len(looks.looked_at) == 1:
            pieces += one.pieces()
        else:
            dropped.append(one.sightings(scores.noise))
    for one in _joined(pieces, looks, by_motion=True):
        if _is_real(one, scores.strengths(one), looks):
            _trim(one, looks)
            tracks.append(_track(one, looks.frames))
        else:
            dropped.append(one.sightings(scores.noise))
    return _distinct(tracks), united(dropped)


class _Scores:
    """Those of a whole search. Any under `noise` mean nothing."""

    def __init__(self, tracklets: list[Tracklet]) -> None:
        self._ordered = np.sort(np.concatenate([[], *(one.detections()[1][:, SCORE] for one in tracklets)]))
        self._are_chances = bool(((self._ordered >= 0) & (self._ordered <= 1)).all())
        self.noise = _NOISE * self._ordered.max(initial=0) if self._are_chances else -np.inf

    def strengths(self, one: Tracklet) -> np.ndarray:
        """From 0 to 1. Only its rank tells anything of a score on an unknown scale."""
        scores = one.detections()[1][:, SCORE]
        below, not_above = (np.searchsorted(self._ordered, scores, side) for side in ("left", "right"))
        ranks = (below + not_above) / (2 * len(self._ordered))
        return np.maximum(ranks, scores) if self._are_chances else ranks


def _is_a_face(one: Tracklet, looks: Looks) -> bool:
    """A pattern that can be followed for long will fool the detector now and then, but never clearly."""
    scores, extent = one.detections()[1][:, SCORE], one.extent
    chances = bisect_left(looks.looked_at, extent.stop) - bisect_left(looks.looked_at, extent.start)
    return bool(scores.max() >= CLEAR or (scores >= CONFIRMED).sum() >= _LEAST_DENSITY * chances)


def _is_real(one: Tracklet, strengths: np.ndarray, looks: Looks) -> bool:
    chances = bisect_right(looks.looked_at, one.last) - bisect_left(looks.looked_at, one.first)
    often = one.count >= max(min(2, len(looks.looked_at)), _LEAST_DENSITY * chances)
    enough = strengths.sum() * np.sqrt(looks.every) >= min(_LEAST_EVIDENCE, len(looks.looked_at) / 4)
    strongly, steadily = strengths.mean() > _WEAK, one.count > max(_STEADILY * chances, 10)
    return bool(often and enough and (strongly or steadily))


def _joined(tracklets: list[Tracklet], looks: Looks, *, by_motion: bool) -> list[Tracklet]:
    """The cheapest joins are made first."""
    tracklets = sorted(tracklets, key=lambda one: one.first)
    joins = sorted(_possible_joins(tracklets, looks, by_motion))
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
            whole[-1].append(tracklets[number], met=met)
    return whole


def _possible_joins(
    tracklets: list[Tracklet], looks: Looks, by_motion: bool
) -> Iterator[tuple[float, int, int, bool]]:
    """The cost, the two tracklets' numbers, and whether their trackers met."""
    firsts, ends = [one.first for one in tracklets], [_ends(one) for one in tracklets]
    for number, one in enumerate(tracklets):
        latest = max(one.last + looks.every + _LONGEST_GAP, one.extent[-1])
        for later in range(
            bisect_right(firsts, one.last), bisect_right(firsts, latest + _LONGEST_GAP * (not by_motion))
        ):
            other, gap = tracklets[later], firsts[later] - one.last
            agreement = overlaps(one.boxes(one.last, other.first), other.boxes(one.last, other.first))
            resumes = one.next_piece is other
            met = resumes or bool((agreement > _MET).any())
            same_shot = bisect_right(looks.cuts, one.last) == bisect_right(looks.cuts, other.first)
            if not (met or (by_motion and same_shot)):
                continue
            (_, _, leaving, onward), (entering, inward, _, _) = ends[number], ends[later]
            if not resumes and _cannot_follow(leaving, onward, entering, inward):
                continue
            reach = 0.6 + _STRAY * gap
            misfit = (
                misfits(leaving + gap * onward, entering, reach)
                + misfits(entering - gap * inward, leaving, reach)
            ) / 2
            cost = float(min(misfit, 0.4) if met else misfit) + _UNLIKE * (1 - one.likeness(other.look))
            cost += OTHER_CLASS * one.labels.keys().isdisjoint(other.labels)
            # One object may change its look too, so pieces that nothing else claims are rejoined, in doubt.
            if resumes or cost < _MOST_COST:
                yield cost + gap / (4 * _LONGEST_GAP), number, later, met


def _cannot_follow(leaving: np.ndarray, onward: np.ndarray, entering: np.ndarray, inward: np.ndarray) -> bool:
    """Whether the later box lies well behind the earlier, though both move on briskly in the same way."""
    side, way = np.sqrt(leaving[2] * leaving[3]), onward[:2] + inward[:2]
    if min(np.hypot(*onward[:2]), np.hypot(*inward[:2])) < _BRISK * side or onward @ inward <= 0:
        return False
    shift = entering[:2] + entering[2:] / 2 - leaving[:2] - leaving[2:] / 2
    return bool(shift @ way / np.hypot(*way) < -side)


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


def _trim(one: Tracklet, looks: Looks) -> None:
    """Keep a carried end only if it leads to the edge of the picture or of the clip."""
    extent = one.extent
    for end, way in (extent[0], -1), (extent[-1], 1):
        rows = one.rows(one.last + 1, end) if way > 0 else one.rows(end, one.first - 1)[::-1]
        beyond = np.flatnonzero(~np.isnan(rows[:, CARRIED.start]))
        corners, sides = np.hsplit(rows[beyond, CARRIED], 2)
        depths = (np.minimum(corners, looks.size - corners - sides) / sides).min(axis=1)
        leads_out = len(beyond) and (end in (looks.frames[0], looks.frames[-1]) or depths[-1] <= 0)
        kept = np.minimum.accumulate(depths > -_MOST_OUT).sum() if leads_out else looks.every // 2
        rows[beyond[kept:], CARRIED] = np.nan


def _track(one: Tracklet, used: range) -> Found:
    frames = range(max(one.extent.start, used.start), one.extent.stop)
    numbers = np.array(frames)
    crossing, unseen = np.zeros((2, len(frames)), bool)
    for frame in one.crossings:
        crossing |= abs(numbers - frame) <= _AROUND_A_CROSSING
    for first, last in one.bridges:
        unseen |= (first <= numbers) & (numbers <= last) & (last - first >= _PLAIN_GAP)
    track = Found.of(one.label, frames.start, one.path(frames), {CROSSING: crossing, UNSEEN: unseen})
    return track._replace(sightings=one.sightings())


def _distinct(found: list[Found]) -> list[Found]:
    """A track that lies on a longer one for most of its frames, as of a part, gives its sightings to that."""
    found = sorted(found, key=lambda one: -len(one.track.rows))
    firsts, lasts = np.reshape([(one.track.first, one.track.last) for one in found], (-1, 2)).T
    kept = np.zeros(len(found), bool)
    for number, (label, track, sightings) in enumerate(found):
        hosts = np.full(len(track.rows), -1)
        for longer in np.flatnonzero(kept & (firsts <= track.last) & (track.first <= lasts)).tolist():
            its_rows = rows_on([found[longer].track], range(track.first, track.last + 1))
            hosts[overlaps(track.rows, its_rows) > (_MET if found[longer].label == label else _TWIN)] = longer
        kept[number] = np.mean(hosts >= 0) < _MOSTLY
        if not kept[number]:
            host = np.bincount(hosts[hosts >= 0]).argmax()
            found[host] = found[host]._replace(sightings=united([found[host].sightings, sightings]))
    return [one for one, own in zip(found, kept, strict=True) if own]
