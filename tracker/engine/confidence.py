"""Confidence: how a match's evidence compares with that of the good frames so far.

The evidence is the filter's `peak`; the box's correlation with the `recent`, `lasting` and `first` looks;
and its `presence`, the share of it that is not scenery.
"""

from typing import Any

import numpy as np

from tracker.engine.tuning import Tuning
from tracker.maths.compute.jit import helper

# Running means of the evidence, and the frames that they rest on.
USUAL = np.dtype([(name, float) for name in ("peak", "recent", "lasting", "settled", "presence", "frames")])
_FIRST_PRESENCE = 0.15  # A thin target fills little of its box.


@helper
def score(tuning: Tuning, usual: Any, match: Any, stray: float) -> float:
    """A product of powers of the evidence, each as a share of its usual value. About 1 is normal."""
    peak = min(match.peak / max(usual.peak, 1e-9), tuning.headroom)
    recent = match.recent / max(usual.recent, tuning.least_likeness)
    likeness = min(max(recent, match.lasting / max(usual.lasting, tuning.least_likeness)), tuning.headroom)
    if not (peak > 0 and likeness > 0):
        return 0.0
    # A cover that comes slowly is learned by the recent look, but not yet by these.
    lasting = min(max(match.lasting, match.first, 0.01) / max(usual.settled, 0.01), 1.0)
    product = (
        peak**tuning.peak_power
        * likeness**tuning.likeness_power
        * lasting ** (tuning.lasting_power + tuning.stray_power * stray)
    )
    return float(min(product, tuning.headroom) * min(match.presence / (tuning.absence * usual.presence), 1.0))


@helper
def note_usual(tuning: Tuning, usual: Any, match: Any, sure: bool) -> None:
    """Count a match that was accepted."""
    rate = max(tuning.usual_rate, 1 / (usual.frames + 1)) if sure else tuning.usual_rate * tuning.unsure_share
    usual.peak += rate * (match.peak - usual.peak)
    usual.recent += rate * (match.recent - usual.recent)
    usual.lasting += rate * (match.lasting - usual.lasting)
    usual.settled += (
        max(tuning.settling_rate, 1 / (usual.frames + 1)) * sure * (min(match.lasting, 0.8) - usual.settled)
    )
    usual.presence += min(rate, tuning.usual_rate) * (max(match.presence, 0.01) - usual.presence)
    usual.frames += sure


@helper
def restart_usual(tuning: Tuning, usual: Any, match: Any) -> None:
    """Start again from a match on the very frame that has just been learned."""
    usual.peak, usual.frames = match.peak * tuning.first_drop, 0.0
    usual.recent = usual.lasting = usual.settled = tuning.least_likeness
    usual.presence = _FIRST_PRESENCE
