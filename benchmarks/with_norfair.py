"""Prints norfair's tracks, under several settings, for the detections on standard input.

It runs in an environment of its own, since norfair needs NumPy 1.
"""

import json
import sys
from itertools import product

import norfair
import numpy as np

EVERY = 10
DISTANCES = [("iou", 0.99), *(("euclidean", pixels) for pixels in (60, 110, 170))]
FILTERS = {
    "default": norfair.OptimizedKalmanFilterFactory(),
    "agile": norfair.OptimizedKalmanFilterFactory(Q=1.0, vel_variance=100),
}


def tracks(frames, distance, threshold, life, kalman):
    follower = norfair.Tracker(
        distance, threshold, life, initialization_delay=0, filter_factory=FILTERS[kalman]
    )
    for boxes in frames:
        seen = [norfair.Detection(np.array([[x, y], [x + w, y + h]])) for x, y, w, h in boxes or ()]
        objects = follower.update() if boxes is None else follower.update(seen, period=EVERY)
        yield {one.id: [*one.estimate[0], *(one.estimate[1] - one.estimate[0])] for one in objects}


if __name__ == "__main__":
    frames = json.load(sys.stdin)
    settings = [(*distance, *rest) for distance, *rest in product(DISTANCES, (30, 50), FILTERS)]
    json.dump({str(setting): list(tracks(frames, *setting)) for setting in settings}, sys.stdout)
