"""Position, velocity and acceleration from the centres of the boxes."""

import math
from collections.abc import Mapping

import numpy as np

from tracker.results.measuring.calibration import Calibration
from tracker.results.measuring.repeats import distinct_moments
from tracker.results.measuring.smoothing import smooth

QUANTITIES = ("x", "y", "vx", "vy", "ax", "ay", "speed", "distance")
_PAUSE = 10  # usual frame steps


def motion_table(
    tracks: Mapping[str, np.ndarray], calibration: Calibration, frame_height: float
) -> dict[str, np.ndarray]:
    """The columns of `motion:`, with a row for each row of `tracks`, and NaN for what is not known.

    Args:
        tracks: The columns `frame`, `time`, `id`, `cx` and `cy`, in order of frame. A lost centre is NaN.
        calibration: The scale and the origin.
        frame_height: In pixels. Without an origin or a plane, y counts from the frame's bottom.
    """
    frames, times, ids = tracks["frame"], tracks["time"], tracks["id"]
    centres = np.column_stack([tracks["cx"], tracks["cy"]])
    places, beside = (calibration.locate(centres + shift, frame_height) for shift in (0, (1, 0)))
    pixel_sizes = np.hypot(*(beside - places).T)
    if isinstance(calibration.origin, int):
        origins = np.full((frames.max(initial=0) + 1, 2), np.nan)
        origins[frames[ids == calibration.origin]] = places[ids == calibration.origin]
        places -= origins[frames]
    values = np.full((len(frames), len(QUANTITIES)), np.nan)
    known = ~np.isnan(places[:, 0] + pixel_sizes)
    for id in np.unique(ids[known]):
        travelled, last = 0.0, None
        for stretch in _stretches(np.flatnonzero(known & (ids == id)), frames, times):
            pixel = np.median(pixel_sizes[stretch])
            moments, path = distinct_moments(times[stretch], places[stretch] / pixel)
            position, velocity, acceleration = pixel * smooth(moments, path, times[stretch])
            # Across a pause of the clock, as where pictures are missing, it went at least the straight way.
            paused = last is not None and frames[stretch[0]] == frames[last] + 1
            start = values[last, :2][None] if paused else position[:1]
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


def _stretches(rows: np.ndarray, frames: np.ndarray, times: np.ndarray) -> list[np.ndarray]:
    """One target's rows, split where frames are missing, and where the video's clock stalls or leaps."""
    steps = np.diff(times[rows])
    usual = np.median(steps) if steps.size else 0
    breaks = (np.diff(frames[rows]) > 1) | (steps <= 0) | (steps > _PAUSE * usual)
    return np.split(rows, np.flatnonzero(breaks) + 1)
