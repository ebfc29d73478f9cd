"""Position, velocity and acceleration from the centres of the boxes."""

import math
from array import array
from collections.abc import Mapping

import numpy as np

from tracker.measuring.calibration import Calibration
from tracker.records import TrackedFrame

QUANTITIES = ("x", "y", "vx", "vy", "ax", "ay", "speed", "distance")
_SHORTEST_PIECE = 5  # frames; a spline of shorter pieces follows the tracker's jitter
_LONGEST_PIECE = 500


class Centres:
    """Gathers the columns that `motion_table` reads, with `confidence` and `doubt`, from a run's frames."""

    _COLUMNS = ("frame", "time", "id", "cx", "cy", "confidence", "doubt")

    def __init__(self) -> None:
        self._values = array("d")
        self._ids: list[int] = []

    def __bool__(self) -> bool:
        return bool(self._ids)

    def add(self, frame: TrackedFrame) -> None:
        for target in frame.targets:
            center = target.box.center if target.found else (math.nan, math.nan)
            self._values.extend((frame.index, frame.time, *center, target.confidence, target.doubt))
            self._ids.append(target.id)

    def table(self) -> dict[str, np.ndarray]:
        frame, time, cx, cy, confidence, doubt = np.array(self._values).reshape(-1, 6).T
        columns = frame.astype(int), time, np.array(self._ids), cx, cy, confidence, doubt > 0
        return dict(zip(self._COLUMNS, columns, strict=True))


def motion_table(
    tracks: Mapping[str, np.ndarray], calibration: Calibration, frame_height: float, pixel_aspect: float = 1.0
) -> dict[str, np.ndarray]:
    """The columns of `motion:`, with a row for each row of `tracks`, and NaN for what is not known.

    Args:
        tracks: The columns `frame`, `time`, `id`, `cx` and `cy`, in order of frame. A lost centre is NaN.
        calibration: The scale and the origin.
        frame_height: In pixels. Without an origin or a plane, y counts from the frame's bottom.
        pixel_aspect: A pixel's width over its height.
    """
    frames, times, ids = tracks["frame"], tracks["time"], tracks["id"]
    places = calibration.locate(np.column_stack([tracks["cx"], tracks["cy"]]), frame_height, pixel_aspect)
    if isinstance(calibration.origin, int):
        origins = np.full((frames.max(initial=0) + 1, 2), np.nan)
        origins[frames[ids == calibration.origin]] = places[ids == calibration.origin]
        places -= origins[frames]
    values = np.full((len(frames), len(QUANTITIES)), np.nan)
    known = ~np.isnan(places).any(axis=1)
    for id in np.unique(ids[known]):
        rows = np.flatnonzero(known & (ids == id))
        breaks = (np.diff(frames[rows]) > 1) | (np.diff(times[rows]) <= 0)
        travelled = 0.0
        for stretch in np.split(rows, np.flatnonzero(breaks) + 1):
            position, velocity, acceleration = _smooth(times[stretch], places[stretch])
            steps = np.hypot(*np.diff(position, axis=0, prepend=position[:1]).T)
            distance = travelled + steps.cumsum()
            values[stretch] = np.column_stack(
                [position, velocity, acceleration, np.hypot(*velocity.T), distance]
            )
            travelled = distance[-1]
    quantities = dict(zip(QUANTITIES, values.T, strict=True))
    return {
        "frame": frames,
        "time": times,
        "id": ids,
        **quantities,
        "unit": np.full(len(ids), calibration.unit),
    }


def _smooth(times: np.ndarray, places: np.ndarray) -> list[np.ndarray]:
    """Position, velocity and acceleration, each (N, 2), from the least-squares spline that suits them best.

    The candidates are a parabola, and cubic splines of ever shorter pieces. The Bayesian information
    criterion chooses. SciPy's `make_smoothing_spline` would force the acceleration to 0 at both ends.
    """
    from scipy.interpolate import make_lsq_spline  # slow to import

    count = len(times)
    unknown = np.full_like(places, np.nan)
    if count == 1:
        return [places, unknown, unknown]
    times = times - times[0]
    lengths = np.geomspace(_SHORTEST_PIECE, _LONGEST_PIECE, 14)
    shapes = [(min(2, count - 1), 1)] + [(3, int(pieces)) for pieces in np.unique(count // lengths) if pieces]
    candidates = []
    for degree, pieces in shapes:
        joints = np.quantile(times, np.linspace(0, 1, pieces + 1))
        candidates.append(make_lsq_spline(times, places, np.pad(joints, degree, "edge"), degree))
    best = min(
        candidates, key=lambda fit: np.square(fit(times) - places).sum() * count ** (len(fit.c) / count)
    )
    return [best(times, order) if order <= best.k else unknown for order in range(3)]
