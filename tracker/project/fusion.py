"""From the raw passes over a stretch to one path, and how far to doubt each frame of it."""

import numpy as np

from tracker.project.rows import ANGLE, BOX, CONFIDENCE, DOUBT, FOUND

_AGREE = 0.3
_DISAGREE = 0.15


def fuse(forward: np.ndarray, backward: np.ndarray) -> np.ndarray:
    """One path from two passes, each in the order of frames, from one mark to the next with both included."""
    along = np.linspace(0, 1, len(forward))
    ahead, weight_ahead = _bent(forward, backward[-1], along)
    behind, weight_behind = (part[::-1] for part in _bent(backward[::-1], forward[0], along))
    share = weight_behind / (weight_ahead + weight_behind)
    share = np.where(overlap(ahead, behind) > _AGREE, share, share.round())[:, None]
    rows = (1 - share) * ahead + share * behind
    rows[:, FOUND] = np.maximum(forward[:, FOUND], backward[:, FOUND])
    rows[:, ANGLE] = forward[:, ANGLE]
    rows[:, DOUBT] = _doubt(overlap(forward, backward), rows)
    return rows


def checked(outward: np.ndarray, back: np.ndarray) -> np.ndarray:
    """A pass that leads away from a mark, doubted where tracking back along it went another way."""
    rows = outward.copy()
    rows[:, DOUBT] = _doubt(np.nan_to_num(overlap(outward, back), nan=1.0), rows)
    return rows


def overlap(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The IoU of two paths on each frame."""
    sides = np.minimum(a[:, :2] + a[:, 2:4], b[:, :2] + b[:, 2:4]) - np.maximum(a[:, :2], b[:, :2])
    shared = sides.clip(0).prod(axis=1)
    return shared / (a[:, 2:4].prod(axis=1) + b[:, 2:4].prod(axis=1) - shared)


def _doubt(agreement: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return np.where((agreement < _DISAGREE) | (rows[:, FOUND] == 0), 1.0, 0.0)


def _bent(rows: np.ndarray, goal: np.ndarray, along: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    bent = rows.copy()
    centres = rows[:, :2] + rows[:, 2:4] / 2
    centres += along[:, None] * (goal[:2] + goal[2:4] / 2 - centres[-1])
    sizes = rows[:, 2:4] * (goal[2:4] / rows[-1, 2:4]) ** along[:, None]
    bent[:, BOX] = np.hstack([centres - sizes / 2, sizes])
    arrival = overlap(rows[-1:], goal[None])[0]
    return bent, (1 - along) * (np.minimum.accumulate(rows[:, CONFIDENCE]) + 0.01) * (arrival + 0.1)
