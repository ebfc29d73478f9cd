"""The key-frame run: a project's two-way solve, with any tracker, between true boxes."""

import time
from functools import partial

import numpy as np

from tracker.base.box import Box
from tracker.bench.datasets.sequence import Sequence
from tracker.bench.run.contenders import Contender
from tracker.bench.run.peers import Peer
from tracker.bench.run.protocols import Run
from tracker.bench.run.trace import Trace, read_answer, warm_up
from tracker.engine.result import Result
from tracker.results.table import blank_rows, mark_row
from tracker.runs.project.solver import solve
from tracker.runs.project.stretches import Stretch, spans_of


def solve_between(contender: Contender, sequence: Sequence, run: Run) -> Trace:
    """Solve a run from its key frames. The tracker's time, over both passes, is shared among the frames."""
    warm_up(contender, sequence.frame(run.frames[0]), run.box)
    marks = dict(run.keys)
    stretches = [Stretch(span) for span in spans_of(1, marks, run.frames, contender.spec)]
    seconds: list[float] = []
    solve(stretches, sequence.frames, sequence.frames, partial(_Timed, contender, seconds))
    rows = blank_rows(len(sequence))
    for frame, box in marks.items():
        rows[frame] = mark_row(box)
    for stretch in stretches:
        rows[stretch.span.first : stretch.span.last + 1] = stretch.solved
    rows = rows[run.frames]
    return Trace(rows, np.full(len(rows), sum(seconds) / len(rows)))


class _Timed:
    """A contender that answers as the package's trackers do, and adds each call's time to `seconds`."""

    def __init__(self, contender: Contender, seconds: list[float]) -> None:
        self._subject, self._seconds = contender.create(), seconds

    def init(self, frame: np.ndarray, box: Box) -> None:
        self._box = box
        self._call("init", frame, box)

    def update(self, frame: np.ndarray) -> Result:
        answer = self._call("update", frame)
        self._box, found = read_answer(answer, self._box)
        return Result(self._box, getattr(answer, "confidence", float(found)), found)

    def _call(self, method: str, frame: np.ndarray, *box: Box) -> object:
        frame = self._subject.prepare(frame) if isinstance(self._subject, Peer) else frame
        start = time.perf_counter()
        answer = getattr(self._subject, method)(frame, *box)
        self._seconds.append(time.perf_counter() - start)
        return answer
