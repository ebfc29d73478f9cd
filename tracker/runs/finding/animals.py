"""Following every moving blob before a still camera, and telling apart the animals that touch in one."""

from array import array

import numpy as np

from tracker.engine.multi.matching import best_pairs
from tracker.results.table import FOUND, runs
from tracker.runs.finding.foreground import Blob, Foreground
from tracker.runs.finding.found import CROSSING, UNSEEN, Found
from tracker.runs.tracks.stepping import Read

# Costs are in body lengths.
_CROWDING = 1.5  # Of each animal's worth of area that a blob lacks for those put in it.
_CLAIM = 0.7  # What is gained by explaining a blob at all.
_REACH = 2.0  # The furthest that an animal goes in one frame, beyond its own speed.
_PATIENCE = 15  # Frames unseen after which an animal has gone, if they are not counted.
_SHORTEST = 10  # Frames that such an animal must be seen for.
_ROUNDS = 8
_MOST_POINTS = 400
ALONE, TOUCHING, MIXED, HIDDEN = range(4)


class _Animal:
    """An ellipse that moves. `rows` has its box and its state on each frame from `first`."""

    def __init__(self, first: int, place: np.ndarray, axes: np.ndarray) -> None:
        self.first, self.place, self.velocity = first, place, np.zeros(2)
        self.axes, self.heading = axes.copy(), np.array([1.0, 0.0])
        self.missing, self.mixed_for, self.rows = 0, 0, array("d")

    @property
    def expected(self) -> np.ndarray:
        return self.place + self.velocity

    def move(self, place: np.ndarray, heading: np.ndarray, state: int) -> None:
        if self.rows and not self.missing:
            self.velocity += (0.7 if state == ALONE else 0.4) * (place - self.place - self.velocity)
        self.place, self.heading, self.missing = place, heading, 0
        self.mixed_for = self.mixed_for + 1 if state == MIXED else 0
        self._note(state)

    def hide(self) -> None:
        self.missing, self.velocity = self.missing + 1, np.zeros(2)
        self._note(HIDDEN)

    def _note(self, state: int) -> None:
        # A filled ellipse reaches two standard deviations.
        sides = 4 * np.sqrt(self.axes[1] * self.heading**2 + self.axes[0] * self.heading[::-1] ** 2)
        self.rows.extend((*(self.place - sides / 2), *sides, state))


def follow_animals(read: Read, frames: range, count: int | None) -> list[Found]:
    """The tracks of what moves. With a `count`, that many last through all the frames."""
    foreground = Foreground(read, frames, count)
    if not foreground.area:
        return []
    present: list[_Animal] = []
    gone: list[_Animal] = []
    for index, image in zip(frames, read(frames), strict=True):
        blobs = foreground.blobs(image)
        homes = _homes(present, blobs, foreground, anywhere=count is not None)
        for number in _newcomers(homes, blobs, foreground.area, count and count - len(present)):
            # Several that start in one blob are spread along it.
            order = blobs[number].points[np.argsort(blobs[number].points @ _shape(blobs[number].points)[1])]
            homes[len(present)] = number
            present.append(
                _Animal(
                    index, order[(len(order) * (1 + 2 * len(present)) // 5) % len(order)], foreground.axes
                )
            )
        for number in set(homes.values()):
            _fit([present[one] for one, home in homes.items() if home == number], blobs[number].points)
        for one in set(range(len(present))).difference(homes):
            present[one].hide()
        if count is None:
            # Two that stay on top of each other were parts of one, and the younger goes.
            doubles = [one for one in present if one.mixed_for > _PATIENCE][1:][-1:]
            ended = doubles + [one for one in present if one.missing > _PATIENCE and one not in doubles]
            gone, present = gone + ended, [one for one in present if one not in ended]
    tracks = (_track(one, frames.start if count else None, foreground.step) for one in (*gone, *present))
    return [one for one in tracks if count or one.track.rows[:, FOUND].sum() >= min(_SHORTEST, len(frames))]


def _homes(
    animals: list[_Animal], blobs: list[Blob], foreground: Foreground, *, anywhere: bool
) -> dict[int, int]:
    """The blob that each animal is in, by their numbers. Several may share one."""
    if not (animals and blobs):
        return {}
    expected, corners = (
        np.array([one.expected for one in animals])[:, None],
        np.array([blob.corners for blob in blobs]),
    )
    lengths = np.array([4 * np.sqrt(one.axes[1]) for one in animals])[:, None]
    outside = np.linalg.norm(
        np.maximum(corners[:, :2] - expected, 0) + np.maximum(expected - corners[:, 2:], 0), axis=2
    )
    off_centre = np.linalg.norm((corners[:, :2] + corners[:, 2:]) / 2 - expected, axis=2)
    room = np.array([len(blob.points) for blob in blobs]) / foreground.area
    # A blob with several animals in it has no reason to be centred on any.
    distance = (outside + off_centre / np.maximum(room, 1) ** 2) / (2 * lengths)
    places = np.arange(min(len(animals), int(room.max()) + 2))
    crowding = np.where(
        places,
        _CROWDING * np.maximum(places + 0.5 - room[:, None], 0),
        -_CLAIM * np.minimum(room[:, None], 1),
    )
    missing = np.array([one.missing for one in animals])[:, None]
    costs = (distance / (1 + missing / 2 * anywhere))[..., None] + crowding
    pairs = best_pairs(costs.reshape(len(animals), -1), _REACH)
    return {animal: place // len(places) for animal, place in pairs}


def _newcomers(homes: dict[int, int], blobs: list[Blob], area: float, count: int | None) -> list[int]:
    """The blob of each animal that has not been seen before: up to `count`, if that is known."""
    taken = np.bincount(np.array(list(homes.values()), int), minlength=len(blobs))
    spare = np.array([len(blob.points) for blob in blobs]) / area - taken
    if count is None:
        return np.flatnonzero((taken == 0) & (spare > 0.3)).tolist()
    if not count:
        return []
    limbs = [any(_is_limb(blob, body) for body in blobs) for blob in blobs]
    chosen = [int(number) for number in np.lexsort((-spare, limbs)) if not taken[number]][:count]
    spare[chosen] -= 1
    while len(chosen) < count and len(spare) and spare.max() > 0.4:
        chosen.append(int(spare.argmax()))
        spare[chosen[-1]] -= 1
    return chosen


def _is_limb(blob: Blob, body: Blob) -> bool:
    """Whether a blob may be a leg or a tail: it is far smaller than a body, and within half its length."""
    gap = np.maximum(blob.corners[:2] - body.corners[2:], body.corners[:2] - blob.corners[2:]).max()
    return 3 * len(blob.points) < len(body.points) and 2 * gap < (body.corners[2:] - body.corners[:2]).max()


def _shape(points: np.ndarray, weights: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The variances of some points across and along themselves, and the way along."""
    variances, ways = np.linalg.eigh(np.cov(points.T, aweights=weights, bias=True))
    return variances.clip(0) + 0.1, ways[:, 1]


def _fit(animals: list[_Animal], points: np.ndarray) -> None:
    """Move the animals that share a blob until their ellipses, which may overlap, cover it."""
    if len(animals) == 1:
        (one,), (axes, heading) = animals, _shape(points)
        one.axes += (0.1 if one.rows else 1) * (axes - one.axes)
        one.move(points.mean(axis=0), heading, ALONE)
        return
    points = points[:: len(points) // _MOST_POINTS + 1]
    places, headings, axes = (
        np.array([getattr(one, name) for one in animals]) for name in ("expected", "heading", "axes")
    )
    for _ in range(_ROUNDS):
        offsets = points - places[:, None]
        along = np.einsum("apk,ak->ap", offsets, headings) ** 2
        spread = along / axes[:, 1:] + ((offsets**2).sum(axis=2) - along) / axes[:, :1]
        inside = 1 / (1 + (spread / 4) ** 4) * (1 - 1e-6) + 1e-30
        # A point under two animals counts in full for each, and one under none goes to the nearest.
        weights = inside / -np.expm1(np.log1p(-inside).sum(axis=0))
        places = weights @ points / weights.sum(axis=1, keepdims=True)
        offsets = points - places[:, None]
        headings = np.linalg.eigh(np.einsum("ap,apk,apl->akl", weights, offsets, offsets))[1][..., 1]
    shared = (inside @ inside.T) / (inside**2).sum(axis=1)
    for one, place, heading, overlap in zip(animals, places, headings, shared, strict=True):
        one.move(place, heading, MIXED if np.sort(overlap)[-2] > 0.5 else TOUCHING)


def _track(animal: _Animal, start: int | None, step: int) -> Found:
    """From the frame `start`, or else only for as long as it was seen."""
    rows, first = np.reshape(animal.rows, (-1, 5)), animal.first
    if start is None:
        rows = rows[: len(rows) - animal.missing]
    else:
        rows, first = np.vstack([np.tile([*rows[0, :4], HIDDEN], (first - start, 1)), rows]), start
    states, mixed = rows[:, 4], np.zeros(len(rows), bool)
    for begin, end in runs((states == TOUCHING) | (states == MIXED)):
        mixed[begin : end + 2] = (states[begin : end + 1] == MIXED).any()
    seen, frames = states != HIDDEN, np.arange(len(rows))
    boxes = step * np.transpose([np.interp(frames, frames[seen], side) for side in rows[seen, :4].T])
    found = Found.of("", first, boxes, {UNSEEN: ~seen, CROSSING: mixed})
    found.track.rows[:, FOUND] = seen
    return found
