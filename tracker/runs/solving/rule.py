"""The chance that a frame is on its target. `python -m benchmarks.sureness` fits the weights."""

from typing import NamedTuple

import numpy as np

from tracker.runs.solving.signs import SIGNS, Signs

_UNTIED = 0.5  # What a leap, a cut or an exit leaves of a chance. The box may be on anything like the target.


class Rule(NamedTuple):
    """A logistic rule, with a weight for each of the `SIGNS`, and its threshold."""

    weights: tuple[float, ...]
    bias: float
    sure_from: float

    def chances(self, signs: Signs, vouched: np.ndarray | bool = False) -> np.ndarray:
        """For each frame of a pass, if its box is right on the frames that are `vouched` for."""
        table, tied = signs.table(vouched)
        return np.where(tied, 1, _UNTIED) / (1 + np.exp(-table @ self.weights - self.bias))

    def shortfalls(self, signs: Signs) -> np.ndarray:
        """For each frame of a pass, how much each sign takes from its chance."""
        return ([sign.best for sign in SIGNS.values()] - signs.table()[0]) * self.weights


FILTERS = Rule(weights=(2.69, 2.25, 7.62, 3.24, 1.01, 0.0, 1.09, 3.16, 0.0), bias=-3.75, sure_from=0.94)
WITH_NETWORK = FILTERS
