"""Where the target will be next: three g-h-k filters side by side, each weighed by how well it has predicted.

One suits a hand-held target that darts about, one a steady glide, and one a throw.
"""

import math
from typing import Any

import numpy as np

from tracker.maths.compute.jit import helper, kernel

# The gains on position, velocity and acceleration, and the share of the velocity that carries into a frame.
_MODELS = np.array([(1.0, 0.4, 0.0, 0.6), (0.4, 0.09, 0.0, 1.0), (0.95, 1.0, 0.25, 1.0)])
_DARTING, _STEADY, _THROWN = range(3)
_ERROR_RATE = 0.15
_FIRST_ERRORS = 0.05, 0.1, 0.06  # Sizes. Until a model has proved itself, the careful one leads.
_SHARPNESS = 3  # A model's weight is its error to minus this power.

Pair = tuple[float, float]
_STATE = np.dtype([(name, float) for name in ("x", "y", "vx", "vy", "ax", "ay", "error", "frames")])


def new_path(x: float, y: float) -> np.ndarray:
    """For a target at rest."""
    return np.array([(x, y, 0, 0, 0, 0, error, 0) for error in _FIRST_ERRORS], _STATE)


@kernel
def observe(path: np.ndarray, x: float, y: float, size: float, doubtful: bool) -> None:
    """Go on one frame, to where the target was seen. A `doubtful` place hardly moves the steady model."""
    for k in range(len(path)):
        track = path[k]
        g, h, j, carry = _MODELS[k, 0], _MODELS[k, 1], _MODELS[k, 2], _MODELS[k, 3]
        last_x, last_y = track.x, track.y
        _advance(track, carry)
        dx, dy = x - track.x, y - track.y
        track.frames += 1
        if k == _STEADY:  # A least-squares line, until that would weigh the past more than the gains do.
            n = track.frames + 1
            g, h = max(g, 2 * (2 * n - 1) / (n * (n + 1))), max(h, 6 / (n * (n + 1)))
            g, h = (0.02, 0.0) if doubtful else (g, h)
        if not doubtful:
            track.error += _ERROR_RATE * (min(math.hypot(dx, dy) / size, 1.0) - track.error)
        elif k != _STEADY:
            track.error = max(track.error, _FIRST_ERRORS[k])
        track.x, track.y = track.x + g * dx, track.y + g * dy
        if k == _DARTING:
            dx, dy = x - last_x - track.vx, y - last_y - track.vy
        track.vx, track.vy = track.vx + h * dx, track.vy + h * dy
        if track.frames > 1:
            track.ax, track.ay = track.ax + j * dx, track.ay + j * dy


@kernel
def coast(path: np.ndarray, fade: float) -> None:
    """Go on one frame unseen, keeping the share `fade` of the velocity."""
    for k in range(len(path)):
        track, keep = path[k], fade * _MODELS[k, 3] ** 0.25
        _advance(track, _MODELS[k, 3])
        track.vx, track.vy = track.vx * keep, track.vy * keep
        track.ax, track.ay = track.ax * keep, track.ay * keep


@kernel
def forecast(path: np.ndarray) -> tuple[Pair, Pair, float]:
    """The next frame's (x, y), the velocity, and the usual error of the forecast in sizes."""
    total = x = y = vx = vy = error = 0.0
    for k in range(len(path)):
        track, carry = path[k], _MODELS[k, 3]
        weight = 1 / (track.error + 1e-3) ** _SHARPNESS
        total, error = total + weight, error + weight * track.error
        x, y = (
            x + weight * (track.x + carry * track.vx + track.ax / 2),
            y + weight * (track.y + carry * track.vy + track.ay / 2),
        )
        vx, vy = vx + weight * track.vx, vy + weight * track.vy
    return (x / total, y / total), (vx / total, vy / total), error / total


@helper
def _advance(track: Any, carry: float) -> None:
    track.x += carry * track.vx + track.ax / 2
    track.y += carry * track.vy + track.ay / 2
    track.vx += track.ax
    track.vy += track.ay
