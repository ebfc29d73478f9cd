"""Loading or compiling every kernel at once, so that none is compiled in the middle of a run."""

import functools

import numpy as np

from tracker.engine.config import Config
from tracker.engine.core import Tracker


@functools.cache
def warm_up(config: Config) -> None:
    """Follow a target and lose it. One set of kernels serves every preset and every kind of frame."""
    frame = np.random.default_rng(0).integers(0, 256, (48, 48, 3), np.uint8)
    tracker = Tracker(config)
    tracker.init(frame, (16, 16, 16, 16))
    for picture in (frame, frame * 0):
        tracker.update(picture)
