"""Two targets cannot be one object: when both choose it, the weaker claim must give way."""

from collections.abc import Iterator, Mapping

from tracker.engine.decide import Candidate, Decision, Phase, decide
from tracker.engine.query import Query
from tracker.engine.target import Target
from tracker.maths.features.patch import Pose, sizes_apart

_SAME_PLACE = 0.3  # Target sizes.
_SAME_SIZE = 2.0  # The ratio of areas past which one box is a part of the other, such as a face.

Decided = tuple[Query, list[Candidate], Decision]  # What `commit` takes.


class Contest:
    """Knows which pairs of targets were put on one object on purpose, and so may share it."""

    def __init__(self) -> None:
        self._shared: set[frozenset[int]] = set()

    def note_given(self, id: int, targets: Mapping[int, Target]) -> None:
        """A target has just been given a box."""
        self.forget(id)
        pose = targets[id].state.motion.pose
        self._shared |= {
            frozenset((id, other))
            for other, target in targets.items()
            if other != id and _same_object(pose, target.state.motion.pose)
        }

    def forget(self, id: int) -> None:
        """A target shares its object with no other."""
        self._shared = {pair for pair in self._shared if id not in pair}

    def settle(
        self, queries: Mapping[int, Query], candidates: Mapping[int, list[Candidate]]
    ) -> dict[int, Decided]:
        """Decide for every target, and again for each that has lost its first choice to another."""
        steps = {id: _decided(query, candidates[id]) for id, query in queries.items()}
        claims = {
            id: (query.state.phase, decision.chosen)
            for id, (query, _, decision) in steps.items()
            if decision.chosen and query.rig.parts.tuning.lost_below
        }
        for id, taken in self._losers(claims):
            left = [c._replace(score=0.0) if _same_object(taken, c.pose) else c for c in steps[id][1]]
            steps[id] = _decided(queries[id], left)
        return steps

    def _losers(self, claims: dict[int, tuple[Phase, Candidate]]) -> Iterator[tuple[int, Pose]]:
        """Each target that must give way, and the pose that it gives up.

        A target that was being followed beats one that was lost. Then the better, and better foreseen, wins.
        """

        def strength(id: int) -> tuple[bool, float, int]:
            phase, chosen = claims[id]
            return phase is Phase.FOLLOWING, chosen.score - chosen.distance, -id

        from_left = sorted((chosen.pose, id) for id, (_, chosen) in claims.items())
        for number, (pose, id) in enumerate(from_left):
            for other_pose, other in from_left[number + 1 :]:
                if other_pose.x - pose.x > _SAME_PLACE * max(pose.w, pose.h):
                    break
                if _same_object(pose, other_pose) and frozenset((id, other)) not in self._shared:
                    yield (id, other_pose) if strength(id) < strength(other) else (other, pose)


def _decided(query: Query, candidates: list[Candidate]) -> Decided:
    return query, candidates, decide(query.state.phase, candidates, query.rig.parts.tuning)


def _same_object(a: Pose, b: Pose) -> bool:
    """Whether two poses have about the same place and size."""
    return sizes_apart(a, b) < _SAME_PLACE and 1 / _SAME_SIZE < a.w * a.h / (b.w * b.h) < _SAME_SIZE
