"""A project's two-way solve with any tracker, from true boxes, and a user who answers its doubts."""

import time
from functools import partial

import numpy as np

from tracker.base.box import Box
from tracker.bench.datasets.sequence import Sequence
from tracker.bench.report.scores import POOR_OVERLAP
from tracker.bench.run.contenders import Contender
from tracker.bench.run.peers import Peer
from tracker.bench.run.protocols import Run
from tracker.bench.run.trace import Trace, read_answer, warm_up
from tracker.engine.result import Result
from tracker.results.table import DOUBT, FOUND, blank_rows, mark_row, overlaps, runs
from tracker.runs.project.edits import Doubt, open_doubts
from tracker.runs.project.solver import solve
from tracker.runs.project.stretches import Span, Stretch, spans_of


def solve_between(contender: Contender, sequence: Sequence, run: Run) -> Trace:
    """Solve a run from its key frames. The tracker's time, over all passes, is shared among the frames."""
    warm_up(contender, sequence.frame(run.keys[0][0]), run.box)
    marks: dict[int, Box | None] = dict(run.keys)
    solved: dict[Span, Stretch] = {}
    accepted: set[tuple[Span, Doubt]] = set()
    seconds: list[float] = []
    looks = 0
    while True:
        spans = spans_of(1, marks, run.frames, contender.spec)
        stretches = [solved.setdefault(span, Stretch(span)) for span in spans]
        solve(stretches, sequence.frames, sequence.frames, partial(_Timed, contender, seconds), threads=1)
        rows = _rows(len(sequence), marks, stretches, accepted)
        if not (run.reviewed and (doubts := open_doubts(stretches, accepted, run.frames))):
            break
        looks, frame = looks + 1, doubts[0].frame
        span = next(one.span for one in stretches if one.span.first <= frame <= one.span.last)
        if rows[frame, FOUND] and overlaps(rows[[frame]], sequence.boxes[[frame]])[0] >= POOR_OVERLAP:
            accepted.add((span, doubts[0]))
        else:
            marks |= _fix(sequence, span, frame)
    rows, counts = rows[run.frames], [looks, looks - len(accepted)] if run.reviewed else []
    return Trace(rows, np.full(len(rows), sum(seconds) / len(rows)), np.array(counts))


def _fix(sequence: Sequence, span: Span, frame: int) -> dict[int, Box | None]:
    """The true box or, where there is none, the ends of the absence that face the span's marks."""
    if sequence.visible[frame]:
        return {frame: Box(*sequence.boxes[frame].tolist())}
    first, last = next(run for run in runs(~sequence.visible) if run[1] >= frame)
    ends = [max(first, span.first)] * bool(span.before) + [min(last, span.last)] * bool(span.after)
    return dict.fromkeys(ends)


def _rows(
    count: int, marks: dict[int, Box | None], stretches: list[Stretch], accepted: set[tuple[Span, Doubt]]
) -> np.ndarray:
    rows, spans = blank_rows(count), {stretch.span for stretch in stretches}
    for frame, box in marks.items():
        rows[frame] = mark_row(box) if box else np.nan
    for stretch in stretches:
        rows[stretch.span.first : stretch.span.last + 1] = stretch.solved
    for doubt in (doubt for span, doubt in accepted if span in spans):
        rows[doubt.first : doubt.last + 1, DOUBT] = 0
    return rows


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
