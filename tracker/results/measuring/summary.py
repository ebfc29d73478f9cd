"""One row for each target: how far and how fast it went, and its time in each zone."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from tracker.results.measuring.calibration import Calibration
from tracker.results.measuring.motion import centres_of, motion_table

Table = dict[str, np.ndarray]

_COLUMNS = "source id label frames seconds doubted distance mean_speed top_speed unit"
_ZONE_MARGIN = 0.05  # Of the box's size, and at least a pixel.


def summary_table(
    source: str,
    tracks: Mapping[str, np.ndarray],
    labels: Mapping[int, str],
    calibration: Calibration,
    shape: tuple[int, ...],
) -> Table:
    """The columns of `summary:`. `tracks` is as for `motion_table`, with `found` too."""
    motion, centres = motion_table(tracks, calibration, shape), centres_of(tracks, shape)
    lasting, rows = _durations(tracks["frame"], tracks["time"]), []
    for id in np.unique(tracks["id"]).tolist():
        own = np.flatnonzero(tracks["id"] == id)
        found, sure = own[tracks["found"][own]], own[tracks["found"][own] & ~tracks["doubt"][own]]
        seconds, distance = lasting[own].sum(), _most(motion["distance"][own])
        row = [source, id, labels.get(id, ""), len(own), seconds, 1 - len(sure) / len(own), distance]
        row += [distance / seconds if seconds else np.nan, _most(motion["speed"][sure]), calibration.unit]
        # While it is lost, it counts as where it was last seen.
        latest = (np.searchsorted(found, own, "right") - 1).clip(0)
        for zone in calibration.zones if len(found) else ():
            margin = max(_ZONE_MARGIN * np.median(np.sqrt(tracks["w"][found] * tracks["h"][found])), 1)
            inside, entries = zone.visits(centres[found], margin)
            row += [lasting[own][inside[latest]].sum(), entries]
        rows.append(row + [0.0, 0] * len(calibration.zones) * (not len(found)))
    names = _COLUMNS.split()
    names += [f"{what}_{zone.name}" for zone in calibration.zones for what in ("seconds_in", "entries_to")]
    return {name: np.array([row[column] for row in rows]) for column, name in enumerate(names)}


def sentences(table: Table) -> Iterator[str]:
    """The same in words, a line for each target."""
    for values in zip(*table.values(), strict=True):
        row: dict[str, Any] = dict(zip(table, values, strict=True))
        unit, label = row["unit"], f" ({str(row['label'])!r})" if row["label"] else ""
        zones = (name.removeprefix("seconds_in_") for name in row if name.startswith("seconds_in_"))
        yield (
            f"Target {row['id']}{label}: {row['distance']:.4g} {unit} in {row['seconds']:.4g} s, "
            f"at {row['mean_speed']:.4g} {unit}/s on average and {row['top_speed']:.4g} at most, "
            f"with {row['doubted']:.0%} of its frames in doubt."
        ) + "".join(
            f" In {name} for {row[f'seconds_in_{name}']:.4g} s (entries: {row[f'entries_to_{name}']})."
            for name in zones
        )


def _durations(frames: np.ndarray, times: np.ndarray) -> np.ndarray:
    """How long each row's frame lasts: until the next, or as long as is usual where that is not known."""
    numbers, first, rows = np.unique(frames, return_index=True, return_inverse=True)
    steps, next_known = np.diff(times[first], append=np.nan), np.diff(numbers, append=-1) == 1
    return np.where(next_known, steps, np.median(steps[next_known]) if next_known.any() else 0.0)[rows]


def _most(values: np.ndarray) -> float:
    return float(np.fmax.reduce(values, initial=np.nan))
