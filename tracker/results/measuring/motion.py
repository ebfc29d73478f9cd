"""Position, velocity, acceleration and zones, from the centres of the boxes."""

import math
from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np

from tracker.results.measuring.breaks import leaps, strays
from tracker.results.measuring.calibration import Calibration
from tracker.results.measuring.repeats import distinct_moments
from tracker.results.measuring.sameness import Repeated
from tracker.results.measuring.smoothing import smooth
from tracker.results.table import runs

QUANTITIES = ("x", "y", "vx", "vy", "ax", "ay", "speed", "distance")
PAUSE = 10  # usual frame steps
_SHORT_LOSS = 30  # frames, or a second if that is more
_ZONE_MARGIN = 0.05  # Of the box's size, and at least a pixel.

Table = dict[str, np.ndarray]


def motion_table(
    tracks: Mapping[str, np.ndarray], calibration: Calibration, shape: tuple[int, ...], repeated: Repeated
) -> Table:
    """The columns of `motion:`, with a row for each row of `tracks`, and NaN for what is not known.

    Args:
        tracks: The columns `frame`, `time`, `id`, `cx`, `cy`, `w`, `h` and `doubt`, in order of frame.
            A lost box is NaN.
        calibration: The scale, the origin and the zones.
        shape: That of a frame. Without an origin or a plane, y counts from its bottom.
        repeated: Tells which frames repeat a picture.
    """
    frames, times, ids = tracks["frame"], tracks["time"], tracks["id"]
    centres, sizes = centres_of(tracks, shape), np.sqrt(tracks["w"] * tracks["h"])
    places = calibration.locate(centres, shape[0])
    # What a pixel to the right and a pixel down come to, at each place.
    axes = np.stack([calibration.locate(centres + shift, shape[0]) - places for shift in np.eye(2)], axis=2)
    if isinstance(calibration.origin, int):
        origins = np.full((frames.max(initial=0) + 1, 2), np.nan)
        origins[frames[ids == calibration.origin]] = places[ids == calibration.origin]
        places -= origins[frames]
    known = ~np.isnan(places[:, 0] + axes.sum(axis=(1, 2)))
    seen = {"frame": frames, "time": times, "doubt": tracks["doubt"], "size": sizes, "place": places}
    seen["pixel"] = np.hypot(*axes[:, :, 0].T)
    values = np.full((len(frames), len(QUANTITIES)), np.nan)
    visits = np.full((len(calibration.zones), 2, len(frames)), np.nan)
    for own in rows_by_id(ids):
        if not len(rows := own[known[own]]):
            continue
        values[rows], joined = _path({name: column[rows] for name, column in seen.items()}, repeated)
        if calibration.zones:
            # Zones are in pixels, so what smoothing did to each place is turned back into pixels.
            smoothing = np.linalg.solve(axes[rows], (values[rows, :2] - places[rows])[..., None])[..., 0]
            margin = max(_ZONE_MARGIN * np.median(sizes[rows]), 1)
            # While it is lost, it counts as where it was last seen.
            since = own[own >= rows[0]]
            latest = np.searchsorted(rows, since, "right") - 1
            for zone, columns in zip(calibration.zones, visits, strict=True):
                inside, entries = zone.visits(centres[rows] + smoothing, joined, margin)
                columns[:, since] = inside[latest], entries[latest]
    table = {"frame": frames, "time": times, "id": ids, **dict(zip(QUANTITIES, values.T, strict=True))}
    table |= {"unit": np.full(len(ids), calibration.unit), "doubt": tracks["doubt"]}
    for zone, (inside, entries) in zip(calibration.zones, visits, strict=True):
        table |= {f"in_{zone.name}": inside, f"entries_to_{zone.name}": entries}
    return table


def rows_by_id(ids: np.ndarray) -> Iterator[np.ndarray]:
    """The numbers of each target's rows, in order of id."""
    order = np.argsort(ids, kind="stable")
    yield from np.split(order, np.flatnonzero(np.diff(ids[order])) + 1) if len(ids) else ()


def _path(track: Table, repeated: Repeated) -> tuple[np.ndarray, np.ndarray]:
    """One target's `QUANTITIES`, and for each row whether it came there from the row before."""
    outline = track["place"] / track["pixel"].mean(), track["frame"], track["size"]
    jumps = leaps(*outline, track["doubt"])
    stray = strays(*outline, jumps)
    if not stray.any() or stray.all():
        return _travelled(track, jumps, repeated)
    # A few boxes on something else keep their places, but the path goes on without them.
    values, joined = np.full((len(stray), len(QUANTITIES)), np.nan), np.zeros(len(stray), bool)
    rest = {name: column[~stray] for name, column in track.items()}
    places, frames, sizes = (column[~stray] for column in outline)
    values[~stray], joined[~stray] = _travelled(rest, leaps(places, frames, sizes, rest["doubt"]), repeated)
    values[stray, :2] = track["place"][stray]
    values[:, -1] = np.maximum.accumulate(np.nan_to_num(values[:, -1]))
    joined[1:] &= ~stray[:-1]
    return values, joined


def _travelled(track: Table, jumps: np.ndarray, repeated: Repeated) -> tuple[np.ndarray, np.ndarray]:
    """As `_path`, for boxes that are all on it. `jumps` says which of its steps are leaps."""
    frames, times = track["frame"], track["time"]
    gaps, steps = np.diff(frames), np.diff(times)
    pauses = (steps <= 0) | (steps > PAUSE * np.median(steps / gaps)) if steps.size else jumps
    # Across a short loss, or a pause of the clock, it went at least the straight way.
    joined = np.r_[
        False, np.where(gaps > 1, ~jumps & ((gaps <= _SHORT_LOSS) | (steps <= 1)), pauses | ~jumps)
    ]
    values, so_far = np.empty((len(frames), len(QUANTITIES))), 0.0
    for rows in np.split(np.arange(len(frames)), np.flatnonzero(jumps | pauses | (gaps > 1)) + 1):
        pixel = np.median(track["pixel"][rows])
        moments, path = distinct_moments(
            times[rows], track["place"][rows] / pixel, partial(repeated, frames[rows])
        )
        position, velocity, acceleration = pixel * smooth(
            moments, path, times[rows], np.median(track["size"][rows])
        )
        start = values[rows[0] - 1, :2] if joined[rows[0]] else position[0]
        distance = so_far + _walked(np.vstack([start, position]), pixel)[1:]
        values[rows] = np.column_stack([position, velocity, acceleration, np.hypot(*velocity.T), distance])
        so_far = distance[-1]
    return values, joined


def centres_of(tracks: Mapping[str, np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
    """Each box's centre. One that the picture's edge cuts is first given its size from when it was whole."""
    centres, sides = (np.column_stack([tracks[name] for name in names]) for names in (("cx", "cy"), "wh"))
    at_start, at_end = abs(centres - sides / 2) < 0.5, abs(centres + sides / 2 - shape[1::-1]) < 0.5
    for own in rows_by_id(tracks["id"]):
        seen = own[~np.isnan(sides[own, 0])]
        for axis, is_cut in enumerate((at_start[seen] != at_end[seen]).T):
            cut, whole = seen[is_cut], seen[~is_cut]
            if len(cut) and len(whole):
                usual = np.interp(tracks["frame"][cut], tracks["frame"][whole], sides[whole, axis])
                missing = np.maximum(usual - sides[cut, axis], 0)
                centres[cut, axis] += np.where(at_end[cut, axis], missing, -missing) / 2
    return centres


def free_fall(times: np.ndarray, heights: np.ndarray, ay: np.ndarray) -> tuple[slice, float, float] | None:
    """The longest run of steady acceleration, its value by a parabola's fit, and that one's standard error.

    None unless the path clearly has such a value for most of its time.
    """
    usual = np.median(ay[~np.isnan(ay)]) if np.isfinite(ay).any() else np.nan
    steady = abs(ay - usual) < 0.2 * abs(usual)
    first, last = max(runs(steady), key=lambda run: run[1] - run[0], default=(0, 0))
    if steady.sum() < np.isfinite(ay).sum() / 2 or last - first < 6:
        return None
    rows = slice(first, last + 1)
    (half, _, _), covariance = np.polyfit(times[rows] - times[first], heights[rows], 2, cov=True)
    error = max(2 * math.sqrt(covariance[0, 0]), abs(half) * 1e-5)
    return (rows, 2 * float(half), error) if abs(half) > 5 * error else None


def _walked(path: np.ndarray, stride: float) -> np.ndarray:
    """A path's length up to each place, in straight strides, so that a wander on the spot adds nothing."""
    places = path.tolist()
    posts = [0]
    for index, place in enumerate(places):
        if math.dist(place, places[posts[-1]]) > stride or index == len(places) - 1:
            posts.append(index)
    strides = np.hypot(*np.diff(path[posts], axis=0, prepend=path[:1]).T)
    along = np.hypot(*np.diff(path, axis=0, prepend=path[:1]).T).cumsum()
    return np.interp(along, along[posts], strides.cumsum())
