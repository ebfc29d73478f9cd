"""Two targets cannot be one object: when both choose it, it counts as a distractor for the weaker claim."""

from collections.abc import Iterator, Mapping

import numpy as np

from tracker.engine.decide import Candidate, best_of
from tracker.engine.target import LiveTarget
from tracker.maths.compute.jit import kernel
from tracker.maths.features.patch import Pose, sizes_apart

_SAME_PLACE = 0.3  # Target sizes.
_SAME_SIZE = 2.0  # The ratio of areas past which one box is a part of the other, such as a face.


class Contest:
    """Knows which pairs of targets were put on one object on purpose, and so may share it."""

    def __init__(self) -> None:
        self._shared: set[frozenset[int]] = set()

    def note_given(self, id: int, targets: Mapping[int, LiveTarget]) -> None:
        """A target has just been given a box."""
        self.forget(id)
        pose = targets[id].state.pose
        alike = (other for other, target in targets.items() if _same_object(pose, target.state.pose))
        self._shared |= {frozenset((id, other)) for other in alike if other != id}

    def forget(self, id: int) -> None:
        """A target shares its object with no other."""
        self._shared = {pair for pair in self._shared if id not in pair}

    def settle(self, targets: Mapping[int, LiveTarget], candidates: dict[int, list[Candidate]]) -> None:
        """Mark the candidates that another target has. A target with none here has been advanced already.

        That one wins. Next, a target that was being followed beats one that was lost, and then the better
        and better foreseen match wins.
        """
        claims = {}
        for id, proposed in candidates.items():
            tuning = targets[id].rig.parts.tuning
            best, top = best_of(tuning, proposed)
            if top >= tuning.lost_below > 0:
                rank = 0 if targets[id].state.lost_for else 1
                claims[id] = best.pose, (rank, top - best.evidence.distance, -id)
        if claims:
            claims |= {
                id: (target.state.pose, (2, 0.0, 0)) for id, target in targets.items() if id not in candidates
            }
        for pair in self._clashes({id: pose for id, (pose, _) in claims.items()}):
            loser, winner = sorted(pair, key=lambda id: claims[id][1])
            if loser in candidates:
                taken = claims[winner][0]
                candidates[loser] = [
                    c.noting(distractor=True) if _same_object(taken, c.pose) else c for c in candidates[loser]
                ]

    def _clashes(self, poses: dict[int, Pose]) -> Iterator[tuple[int, int]]:
        from_left = sorted((pose, id) for id, pose in poses.items())
        for number, (pose, id) in enumerate(from_left):
            for other_pose, other in from_left[number + 1 :]:
                if other_pose.x - pose.x > _SAME_PLACE * max(pose.w, pose.h):
                    break
                if _same_object(pose, other_pose) and frozenset((id, other)) not in self._shared:
                    yield id, other


@kernel
def limit_rooms(poses: np.ndarray, rooms: np.ndarray) -> None:
    """Cut each room to how far a match may be from its row of `poses` without meeting another target's."""
    for i in range(len(poses)):
        for k in range(len(poses)):
            gap = np.hypot(poses[i, 0] - poses[k, 0], poses[i, 1] - poses[k, 1])
            if i != k:
                rooms[i] = min(rooms[i], gap / 2 - _SAME_PLACE * max(poses[i, 2], poses[i, 3]))


def _same_object(a: Pose, b: Pose) -> bool:
    """Whether two poses have about the same place and size."""
    return sizes_apart(a, b) < _SAME_PLACE and 1 / _SAME_SIZE < a.w * a.h / (b.w * b.h) < _SAME_SIZE
