"""Solving stretches, so that all that need a frame share its decoding."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from threading import Event

from tracker.runs.solving.passes import Pass
from tracker.runs.solving.stretches import Stretch
from tracker.runs.solving.team import NewTeam
from tracker.runs.tracks.cuts import Changes
from tracker.runs.tracks.stepping import Progress, Read, step_through

_BRIEF = 600  # Frames left to track, in a stretch that keeps no other waiting for long.


def solve(
    stretches: Sequence[Stretch],
    ahead: Read,
    behind: Read,
    changes: Changes,
    new_team: NewTeam,
    progress: Progress | None = None,
    cancel: Event | None = None,
    most_threads: int | None = None,
) -> bool:
    """Solve the stretches that have no result. Returns False if it was cancelled, and can then go on later.

    `ahead` reads forwards and `behind` backwards, by turns, so that a new track grows both ways at once.
    Long work that an earlier call left unfinished comes last, so that the latest edit shows first.
    Passes that share a frame are spread over threads, by default one a core.
    """
    from tracker.engine.multi.threads import Threads  # Only here, so that exporting needs no numba.

    threads = Threads(most_threads)
    new_team()  # So that its code is loaded, or compiled, before there are threads.

    def sweep(batch: list[Stretch], read: Read, way: int) -> Iterator[int]:
        """Take the passes that go one way to their ends, and yield how many each frame has moved on."""
        owners: dict[Pass, Stretch] = {
            one: its for its in batch for one in its.passes if one.frames.step == way
        }
        for moved_on in step_through(owners, read, changes, threads):
            for one in moved_on:
                owners[one].finish()
            yield len(moved_on)

    soon: list[Stretch] = []
    later: list[Stretch] = []
    for stretch in (stretch for stretch in stretches if not stretch.solved):
        (later if _frames_left(stretch) > _BRIEF else soon).append(stretch)
        stretch.begin(changes, new_team)
        stretch.finish()
    done, total = 0, sum(map(_frames_left, soon + later))
    for batch in (soon, later):
        for counts in zip_longest(sweep(batch, ahead, 1), sweep(batch, behind, -1), fillvalue=0):
            done += sum(counts)
            if progress:
                progress(done, total)
            if cancel and cancel.is_set() and done < total:
                return False
    return True


def _frames_left(stretch: Stretch) -> int:
    return sum(len(one.left) for one in stretch.passes)
