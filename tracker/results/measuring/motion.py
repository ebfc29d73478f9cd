"""Position, velocity and acceleration from the centres of the boxes."""

import math
from collections.abc import Mapping

import numpy as np

from tracker.results.measuring.calibration import Calibration
from tracker.results.measuring.repeats import distinct_moments
from tracker.results.measuring.smoothing import smooth
from tracker.results.table import runs

QUANTITIES = ("x", "y", "vx", "vy", "ax", "ay", "speed", "distance")
_PAUSE = 10  # usual frame steps
_SHORT_LOSS = 30  # frames, or a second if that is more
# A step is a leap if it is this many times those beside it and longer by this share of the box's size.
_LEAP, _DOUBTED_LEAP = (3.0, 0.5), (1.5, 0.25)


def motion_table(
    tracks: Mapping[str, np.ndarray], calibration: Calibration, shape: tuple[int, ...]
) -> dict[str, np.ndarray]:
    """The numbers of `motion:`, with a row for each row of `tracks`, and NaN for what is not known.

    Args:
        tracks: The columns `frame`, `time`, `id`, `cx`, `cy`, `w`, `h` and `doubt`, in order of frame.
            A lost box is NaN.
        calibration: The scale and the origin.
        shape: That of a frame. Without an origin or a plane, y counts from its bottom.
    """
    frames, times, ids, frame_height = tracks["frame"], tracks["time"], tracks["id"], shape[0]
    centres, sizes = centres_of(tracks, shape), np.sqrt(tracks["w"] * tracks["h"])
    places, beside = (calibration.locate(centres + shift, frame_height) for shift in (0, (1, 0)))
    pixel_sizes = np.hypot(*(beside - places).T)
    if isinstance(calibration.origin, int):
        origins = np.full((frames.max(initial=0) + 1, 2), np.nan)
        origins[frames[ids == calibration.origin]] = places[ids == calibration.origin]
        places -= origins[frames]
    values = np.full((len(frames), len(QUANTITIES)), np.nan)
    known = ~np.isnan(places[:, 0] + pixel_sizes)
    for id in np.unique(ids[known]):
        rows, travelled, last = np.flatnonzero(known & (ids == id)), 0.0, None
        leaps = _leaps(
            places[rows] / pixel_sizes[rows, None].mean(), frames[rows], sizes[rows], tracks["doubt"][rows]
        )
        gaps, steps = np.diff(frames[rows]), np.diff(times[rows])
        pauses = (steps <= 0) | (steps > _PAUSE * np.median(steps / gaps)) if steps.size else leaps
        # Across a short loss, or a pause of the clock, it went at least the straight way.
        bridged = np.where(gaps > 1, ~leaps & ((gaps <= _SHORT_LOSS) | (steps <= 1)), pauses)
        breaks = np.flatnonzero(leaps | pauses | (gaps > 1))
        for stretch, joined in zip(np.split(rows, breaks + 1), [False, *bridged[breaks]], strict=True):
            pixel = np.median(pixel_sizes[stretch])
            moments, path = distinct_moments(times[stretch], places[stretch] / pixel)
            position, velocity, acceleration = pixel * smooth(
                moments, path, times[stretch], np.median(sizes[stretch])
            )
            start = values[last, :2][None] if joined else position[:1]
            distance = travelled + _walked(np.vstack([start, position]), pixel)[1:]
            values[stretch] = np.column_stack(
                [position, velocity, acceleration, np.hypot(*velocity.T), distance]
            )
            travelled, last = distance[-1], stretch[-1]
    quantities = dict(zip(QUANTITIES, values.T, strict=True))
    return {
        "frame": frames,
        "time": times,
        "id": ids,
        **quantities,
        "unit": np.full(len(ids), calibration.unit),
    }


def centres_of(tracks: Mapping[str, np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
    """Each box's centre. One that the picture's edge cuts is first given its size from when it was whole."""
    centres, sides = (np.column_stack([tracks[name] for name in names]) for names in (("cx", "cy"), "wh"))
    at_start, at_end = abs(centres - sides / 2) < 0.5, abs(centres + sides / 2 - shape[1::-1]) < 0.5
    for id in np.unique(tracks["id"][(at_start != at_end).any(axis=1)]):
        for axis, cut in enumerate((at_start != at_end).T):
            own = (tracks["id"] == id) & ~np.isnan(sides[:, axis])
            if (own & ~cut).any():
                usual = np.interp(
                    tracks["frame"][own & cut], tracks["frame"][own & ~cut], sides[own & ~cut, axis]
                )
                missing = np.maximum(usual - sides[own & cut, axis], 0)
                centres[own & cut, axis] += np.where(at_end[own & cut, axis], missing, -missing) / 2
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


def _leaps(pixels: np.ndarray, frames: np.ndarray, sizes: np.ndarray, doubt: np.ndarray) -> np.ndarray:
    """Which steps are far too long for the motion round them, as at a cut or a slip."""
    speeds = np.hypot(*np.diff(pixels, axis=0).T) / np.diff(frames)
    # Repeated pictures make the nearest steps short, so several count.
    around = np.lib.stride_tricks.sliding_window_view(np.pad(speeds, (6, 7)), 13)[:-1]
    times, share = np.where((doubt[:-1] | doubt[1:])[:, None], _DOUBTED_LEAP, _LEAP).T
    return (speeds > times * np.delete(around, 6, axis=1).max(axis=1) + share * sizes[1:]) & (len(speeds) > 2)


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
