"""All that is known about one target between two frames. A copy of a `State` is a complete checkpoint."""

from dataclasses import dataclass

from tracker.compute.bundle import Bundle
from tracker.model.memory import Memory
from tracker.trackers.decide import Phase
from tracker.trackers.loss import Loss
from tracker.trackers.motion import Motion
from tracker.trackers.opening import Opening
from tracker.trackers.outline import Outline
from tracker.trackers.snapshot import Snapshot
from tracker.trackers.trail import Trail


@dataclass(slots=True)
class State:
    """Only `commit.py` and `given.py` change it."""

    memory: Bundle[Memory]
    motion: Motion
    trail: Trail
    snapshot: Snapshot
    phase: Phase = Phase.FOLLOWING
    loss: Loss | None = None  # In every phase but FOLLOWING.
    opening: Opening | None = None  # Until the first box has moved.
    outline: Outline | None = None  # With a network.
