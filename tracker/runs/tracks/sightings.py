"""Sightings are a detector's own boxes, as rows of (frame, x, y, w, h) in whole pixels.

A track is smoothed, and a short one is dropped. So a run that hides covers the sightings too.
"""

from collections.abc import Iterable

import numpy as np

NO_SIGHTINGS = np.zeros((0, 5), np.int32)


def sightings_of(frames: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Each holds the whole of its box."""
    corners, ends = np.floor(boxes[:, :2]), np.ceil(boxes[:, :2] + boxes[:, 2:4])
    return np.column_stack([frames, corners, ends - corners]).astype(np.int32)


def united(parts: Iterable[np.ndarray]) -> np.ndarray:
    """Each sighting once, in order of frame."""
    return np.unique(np.vstack([NO_SIGHTINGS, *parts]), axis=0)


def split(sightings: np.ndarray, first: float, last: float) -> tuple[np.ndarray, np.ndarray]:
    """Those from one frame to another, both included, and the rest."""
    within = (first <= sightings[:, 0]) & (sightings[:, 0] <= last)
    return sightings[within], sightings[~within]
