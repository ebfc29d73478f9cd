"""All that is known about one target between two frames. A copy of a `State` is a complete checkpoint."""

from dataclasses import dataclass

from tracker.engine.decide import Phase
from tracker.engine.loss import Loss
from tracker.engine.memory import Memory
from tracker.engine.motion import Motion
from tracker.engine.opening import Opening
from tracker.engine.outline import Outline
from tracker.engine.snapshot import Snapshot
from tracker.engine.trail import Trail
from tracker.maths.compute.bundle import Bundle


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
