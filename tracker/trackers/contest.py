"""Two targets cannot be one object: when both choose it, the weaker claim must give way."""

from collections.abc import Iterator

from tracker.features.patch import Pose, sizes_apart
from tracker.trackers.decide import Candidate, Phase

_SAME_PLACE = 0.3  # Target sizes.
_SAME_SIZE = 2.0  # The ratio of areas past which one box is a part of the other, such as a face.


def same_object(a: Pose, b: Pose) -> bool:
    """Whether two poses have about the same place and size."""
    return sizes_apart(a, b) < _SAME_PLACE and 1 / _SAME_SIZE < a.w * a.h / (b.w * b.h) < _SAME_SIZE


def losers(
    claims: dict[int, tuple[Phase, Candidate]], shared: set[frozenset[int]]
) -> Iterator[tuple[int, Pose]]:
    """Each target that must give way, and the pose that it gives up. Pairs in `shared` may have one object.

    A target that was being followed beats one that was lost. Then the better, and better foreseen, wins.
    """

    def strength(target: int) -> tuple[bool, float, int]:
        phase, chosen = claims[target]
        return phase is Phase.FOLLOWING, chosen.score - chosen.distance, -target

    from_left = sorted((chosen.pose, target) for target, (_, chosen) in claims.items())
    for number, (pose, target) in enumerate(from_left):
        for other_pose, other in from_left[number + 1 :]:
            if other_pose.x - pose.x > _SAME_PLACE * max(pose.w, pose.h):
                break
            if same_object(pose, other_pose) and frozenset((target, other)) not in shared:
                yield (target, other_pose) if strength(target) < strength(other) else (other, pose)
