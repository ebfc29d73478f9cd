"""The `neural` preset: a filter and a network that each keep a place of their own."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from tracker.base.box import Box, BoxLike, as_numbers, box_round, iou
from tracker.engine.config import Config
from tracker.engine.network.nanotrack import NanoTrack
from tracker.engine.result import Result
from tracker.engine.target import LiveTarget
from tracker.maths.features.frame import Picture

_SAME_OBJECT = 0.3  # The overlap from which two boxes agree.


class Pair(LiveTarget):
    """`state.result` is the filter's answer, `network` has a box and a score, and `result` joins the two."""

    def __init__(
        self, config: Config, frame: np.ndarray, box: BoxLike, old: LiveTarget | None = None
    ) -> None:
        super().__init__(config, frame, box, old)
        assert config.network
        self._result = self.state.result
        self.network = NanoTrack(config.network, self.format.read(frame), self._result.box)

    @property
    def result(self) -> Result:
        """The answer for the latest frame."""
        return self._result

    def step(self, frame: np.ndarray, hint: Iterable[float] | None = None) -> Result:
        """One frame of both trackers."""
        place = None if hint is None else as_numbers(hint, 2, "the hint (x, y)")
        super().step(frame, place)
        self.conclude(self.format.read(frame), place)
        return self._result

    def conclude(self, picture: Picture, hint: Iterable[float] | None) -> None:
        """End a frame in which the filter has been advanced."""
        own, config = self.state.result, self.rig.config
        if hint is not None:
            x, y = hint
            self.network.box = box_round(x, y, *self.network.box[2:])
        box, _ = self.network.step(picture)
        if not own.found:
            self._result = replace(own, box=self._result.box)
        elif iou(own.box, box) < _SAME_OBJECT:
            self._result = own
        else:
            mean = Box(*np.mean([own.box, box], axis=0).tolist())
            if not (config.scale and config.aspect):
                growth = math.sqrt(mean.w * mean.h / (own.box.w * own.box.h)) if config.scale else 1.0
                mean = box_round(*mean.center, own.box.w * growth, own.box.h * growth)
            self._result = replace(own, box=mean, expected=mean.center)

    def correct(self, frame: np.ndarray, box: BoxLike, age: int, *, in_view: bool = True) -> None:
        """Move both trackers."""
        super().correct(frame, box, age, in_view=in_view)
        self._result = self.state.result
        self.network.box = self._result.box


def start_target(
    config: Config, frame: np.ndarray, box: BoxLike, old: LiveTarget | None = None
) -> LiveTarget:
    """A pair if the preset has a network, and else a filter alone."""
    return (Pair if config.network else LiveTarget)(config, frame, box, old)
