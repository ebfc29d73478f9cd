"""A project's solve with any tracker, from true boxes, and a user who answers its doubts."""

import time
from collections import abc
from typing import Any

import numpy as np

from tracker.base.box import Box
from tracker.base.opencv import cv2
from tracker.bench.datasets.sequence import Sequence
from tracker.bench.report.scores import POOR_OVERLAP
from tracker.bench.run.contenders import Contender
from tracker.bench.run.peers import Peer
from tracker.bench.run.protocols import Run
from tracker.bench.run.trace import Trace, read_answer, warm_up
from tracker.engine.result import Result
from tracker.results.table import FOUND, blank_rows, overlaps
from tracker.runs.project.project import Project, solve_with
from tracker.runs.solving.team import Team


def solve_between(contender: Contender, sequence: Sequence, run: Run) -> Trace:
    """Solve a run from its key frames. The trackers' time, over all passes, is shared among the frames."""
    warm_up(contender, sequence.frame(run.keys[0][0]), run.box)
    project, seconds = marked_project(sequence, run), [0.0]

    def timed_team() -> Team:
        team = contender.create_team()
        return Team([_Timed(member, seconds) for member in team.members], has_network=team.has_network)

    solve_with(project, timed_team)
    answers = review(project, sequence.boxes) if run.reviewed else []
    rows = rows_of(project, len(sequence))[run.frames]
    counts = [len(answers), answers.count(False)] if run.reviewed else []
    return Trace(rows, np.full(len(rows), seconds[0] / len(rows)), np.array(counts))


def marked_project(sequence: Sequence, run: Run) -> Project:
    """One with a run's key frames, whose target has the id 1."""
    project = Project(sequence.video or _Images(sequence), start=run.frames.start, end=run.frames.stop)
    for number, (frame, box) in enumerate(run.keys):
        project.mark(frame, box, id=1 if number else None)
    return project


def rows_of(project: Project, count: int) -> np.ndarray:
    """That target's row on each of so many frames."""
    frames, present = project.snapshot().path(1)
    rows = blank_rows(count)
    rows[frames] = present
    return rows


def review(project: Project, truth: np.ndarray) -> list[bool]:
    """Say yes or no to the first doubt until none is left, and list the answers.

    The user sees a doubt's first, middle and last box, and says yes if most of them are on the target.
    """
    answers = []
    while doubts := project.doubts():
        _, first, last = doubts[0]
        shown = [first, (first + last) // 2, last]
        rows = rows_of(project, len(truth))[shown]
        on_target = (rows[:, FOUND] > 0) & (overlaps(rows, truth[shown]) >= POOR_OVERLAP)
        answers.append(bool(on_target.mean() > 0.5))
        (project.accept if answers[-1] else project.reject)(doubts[0])
    return answers


class _Images(abc.Sequence[np.ndarray]):
    """A sequence's frames, each read when it is asked for."""

    def __init__(self, sequence: Sequence) -> None:
        self._sequence = sequence

    def __len__(self) -> int:
        return len(self._sequence)

    def __getitem__(self, index: Any) -> Any:
        return self._sequence.frame(range(len(self))[index])


class _Timed:
    """A tracker that answers as ours do, and adds each call's time to the one number in `seconds`."""

    def __init__(self, subject: Any, seconds: list[float]) -> None:
        self._subject, self._seconds = subject, seconds

    def init(self, frame: np.ndarray, box: Box) -> None:
        self._box = box
        self._call("init", frame, box)

    def update(self, frame: np.ndarray) -> Result:
        answer = self._call("update", frame)
        self._box, found = read_answer(answer, self._box)
        return Result(self._box, getattr(answer, "confidence", float(found)), found)

    def _call(self, method: str, frame: np.ndarray, *box: Box) -> object:
        frame = cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR) if frame.ndim == 2 else frame
        frame = self._subject.prepare(frame) if isinstance(self._subject, Peer) else frame
        start = time.perf_counter()
        answer = getattr(self._subject, method)(frame, *box)
        self._seconds[0] += time.perf_counter() - start
        return answer
