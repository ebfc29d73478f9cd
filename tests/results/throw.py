"""A filmed throw whose physics is known."""

import numpy as np

from tests.media.footage import encode
from tracker.base.opencv import cv2

G = 9.81
PIXELS_A_METRE = 200
STEADY = [20] * 27  # the frames' lengths, in 600ths of a second
VARIABLE = [10, 30, 20, 14, 26] * 5 + [20, 20]


def film(path, steps=STEADY):
    """A 640x480 clip of a ball thrown at 2.8 m/s across and 4.6 m/s up, before a mottled wall."""
    wall = cv2.resize(np.random.default_rng(0).integers(150, 200, (24, 32, 3), np.uint8), (640, 480))
    cv2.line(wall, (100, 440), (300, 440), (40, 40, 40), 3)
    y, x = np.mgrid[:480, :640] + 0.5
    slots, frames = np.cumsum([0, *steps]).tolist(), []
    for t in np.divide(slots, 600):
        across, down = 60 + PIXELS_A_METRE * 2.8 * t, 400 - PIXELS_A_METRE * (4.6 * t - G / 2 * t**2)
        ball = (13 - np.hypot(x - across, y - down)).clip(0, 1)[..., None]
        frames.append((wall * (1 - ball) + ball * (20, 60, 220)).astype(np.uint8))
    return encode(path, frames, "-preset", "ultrafast", fps=600, slots=slots)
