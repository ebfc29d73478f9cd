"""Confidence: how a match compares with the good frames so far."""

from typing import NamedTuple

import numpy as np

_LIKENESS_SHARE = 0.55
_HEADROOM = 1.1  # Neither kind of evidence can make up for the other by more than this.
_LEAST_LIKENESS = 0.7  # However much a target changes, a good match is expected to correlate this well.
_FIRST_DROP = 0.6  # The first frame's peak is of the very sample learned, and no later one will be so high.
_SURE_RATE, _UNSURE_RATE = 0.1, 0.03


class Evidence(NamedTuple):
    """The filter's peak, and the box's correlation with the recent and the lasting appearance."""

    peak: float
    recent: float
    lasting: float


class Judge:
    """Keeps running means of the evidence, and how many frames they rest on."""

    def __init__(self, first_peak: float) -> None:
        self.usual = np.zeros(4)
        self.restart(first_peak)

    def restart(self, first_peak: float) -> None:
        """Start again from a frame that has just been learned."""
        self.usual[:] = first_peak * _FIRST_DROP, _LEAST_LIKENESS, _LEAST_LIKENESS, 0

    def score(self, evidence: Evidence) -> float:
        """A geometric mean of peak and likeness, each as a share of its usual value. About 1 is normal."""
        peak, recent, lasting, _ = self.usual.tolist()
        strength = evidence.peak / max(peak, 1e-9)
        likeness = max(
            evidence.recent / max(recent, _LEAST_LIKENESS), evidence.lasting / max(lasting, _LEAST_LIKENESS)
        )
        if not (strength > 0 and likeness > 0):
            return 0.0
        return float(
            min(strength, _HEADROOM) ** (1 - _LIKENESS_SHARE) * min(likeness, _HEADROOM) ** _LIKENESS_SHARE
        )

    def note(self, evidence: Evidence, *, sure: bool) -> None:
        """Count a match that was accepted."""
        peak, recent, lasting, frames = self.usual.tolist()
        rate = max(_SURE_RATE, 1 / (frames + 1)) if sure else _UNSURE_RATE
        self.usual[:] = (
            peak + rate * (evidence.peak - peak),
            recent + rate * (evidence.recent - recent),
            lasting + rate * (evidence.lasting - lasting),
            frames + sure,
        )
