"""Running one tracker over one stream of frames, with a clock on it alone, and keeping the result."""

import io
import math
import reprlib
import tempfile
import time
import zipfile
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from tracker.base.box import Box
from tracker.base.errors import InputError
from tracker.base.files import write_bytes, writing
from tracker.bench.run.contenders import Contender
from tracker.bench.run.peers import Peer
from tracker.results.table import BOX, DOUBT, FOUND, blank_rows

_warmed_up: set[tuple[Contender, np.dtype]] = set()


@dataclass(frozen=True, eq=False)
class Trace:
    """A tracker's answers, one row a frame. The first row is the box that it was given.

    Attributes:
        rows: Those of the table. While the target is lost, its last box is held. One pass has NaN for doubts.
        seconds: (N,), the time in `init` and then in each `update`; NaN where it is not known.
        answers: For a review, the number of answers, and of those that were no.
    """

    rows: np.ndarray
    seconds: np.ndarray
    answers: np.ndarray = field(default_factory=lambda: np.zeros(0))

    @classmethod
    def of(cls, boxes: np.ndarray, found: np.ndarray, seconds: np.ndarray) -> "Trace":
        """That of one pass, of which only this much is known."""
        rows = blank_rows(len(boxes))
        rows[:, BOX], rows[:, FOUND] = boxes, found
        return cls(rows, seconds)

    @property
    def boxes(self) -> np.ndarray:
        return self.rows[:, BOX]

    @property
    def found(self) -> np.ndarray:
        return self.rows[:, FOUND] > 0

    @property
    def doubt(self) -> np.ndarray | None:
        return None if np.isnan(self.rows[:, DOUBT]).all() else self.rows[:, DOUBT] > 0


def follow(
    contender: Contender,
    frames: Iterable[np.ndarray],
    first_box: Callable[[int, int], Box],
    clock: Callable[[], float] = time.perf_counter,
) -> Trace:
    """Run a fresh tracker, from the box that `first_box` gives for the frame's width and height."""
    subject = contender.create()
    stream: Iterator[np.ndarray] = map(subject.prepare, frames) if isinstance(subject, Peer) else iter(frames)
    frame = next(stream)
    box = first_box(frame.shape[1], frame.shape[0])
    warm_up(contender, frame, box)
    start = clock()
    subject.init(frame, box)
    rows = array("d", (*box, True, clock() - start))
    for frame in stream:
        start = clock()
        answer = subject.update(frame)
        seconds = clock() - start
        box, found = read_answer(answer, box)
        rows.extend((*box, found, seconds))
    table = np.reshape(rows, (-1, 6))
    return Trace.of(table[:, :4], table[:, 4] > 0, table[:, 5])


def warm_up(contender: Contender, frame: np.ndarray, box: Box) -> None:
    """Once in a process, let a spare tracker pay for imports, compilation and caches."""
    if (contender, frame.dtype) in _warmed_up:
        return
    spare = contender.create()
    spare.init(frame.copy(), box)
    spare.update(frame.copy())
    _warmed_up.add((contender, frame.dtype))


def read_answer(answer: Any, last: Box) -> tuple[Box, bool]:
    """Take a result with `.box`, a pair that has a box, a bare box or None. A result holds its own box."""
    found, numbers = True, answer
    if hasattr(answer, "box"):
        found, numbers = getattr(answer, "found", True), answer.box
    elif isinstance(answer, tuple | list) and len(answer) == 2:
        found, numbers = _read_pair(answer)
    if numbers is None:
        return last, False
    try:
        box = Box(*map(float, numbers))
    except (TypeError, ValueError):
        raise _unreadable(answer) from None
    return (box, bool(found)) if all(map(math.isfinite, box)) and box.w > 0 and box.h > 0 else (last, False)


def _read_pair(pair: Sequence[Any]) -> tuple[bool, Any]:
    """Whether the target is found, and its box or None, from `(ok, box)`, `(box, ok)` or `(box, score)`."""
    first, second = pair
    if _is_one_value(first):
        return (True, second) if first else (False, None)
    if not _is_one_value(second):
        raise _unreadable(pair)
    # A score has no known scale, so only False can say that the target is lost.
    lost = isinstance(second, bool | np.bool_) and not second
    return (False, None) if lost else (True, first)


def _is_one_value(value: Any) -> bool:
    """Whether it is a flag, a number or None, perhaps alone in an array or a tensor."""
    return math.prod(value.shape) == 1 if hasattr(value, "shape") else not isinstance(value, Iterable)


def _unreadable(answer: Any) -> InputError:
    return InputError(
        f"update returned {reprlib.repr(answer)}: expected (x, y, w, h), (ok, box), (box, score), a Result "
        "or None"
    )


def make_folder(folder: Path) -> None:
    """Make a folder and prove that it can be written, so as to fail before the work and not after it."""
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()


def save_trace(path: Path, trace: Trace) -> None:
    """Keep one run."""
    buffer = io.BytesIO()
    np.savez(buffer, **vars(trace))
    write_bytes(path, buffer.getvalue())


def load_trace(path: Path) -> Trace | None:
    """A kept run, or None if it is missing or damaged."""
    try:
        with np.load(io.BytesIO(path.read_bytes())) as saved:
            return Trace(saved["rows"], saved["seconds"], saved["answers"])
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
        return None
