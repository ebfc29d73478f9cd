"""Tracking on a thread of its own, which takes up each edit at once."""

import contextlib
import ctypes
import itertools
import logging
import platform
import threading
from collections.abc import Callable

from tracker.base.errors import TrackerError
from tracker.runs.project.project import Project

_log = logging.getLogger(__name__)
_QUIET_SECONDS = 2.0  # left to the first frame, before the tracker's code is loaded
_TURNS_BETWEEN_RETURNS = 32  # frames of a solve; freed memory is slow to fetch again
_CLOSING_SECONDS = 5.0  # compiling cannot be interrupted
_ON_GLIBC = platform.libc_ver()[0] == "glibc"


class Solving:
    """Keeps a project solved, and calls `finished` when a solve has ended.

    Attributes:
        progress: The share that is done of the present solve, or None before its first frame.
        error: Why the last solve stopped short, if it did.
    """

    def __init__(self, project: Project, finished: Callable[[], None]) -> None:
        self._project, self._finished = project, finished
        self.progress: float | None = None
        self.error: str | None = None
        self._edited = threading.Event()
        self._closed = False
        self._turns = itertools.count()
        self._thread = threading.Thread(target=self._run, name="tracker-solver", daemon=True)
        self._thread.start()

    def restart(self) -> None:
        """Leave the present solve, and start on the project as it is now."""
        self.error = None
        self._edited.set()

    def close(self) -> None:
        """Stop tracking."""
        self._closed = True
        self._edited.set()
        self._thread.join(_CLOSING_SECONDS)

    def _run(self) -> None:
        if self._project.snapshot().solved and not self._edited.wait(_QUIET_SECONDS):
            self._warm_up()
        while not self._closed:
            self._edited.clear()
            self.error = None
            if not self._closed and not self._project.snapshot().solved:
                self._solve()
            if not self._closed:
                self._edited.wait()

    def _solve(self) -> None:
        try:
            self._project.solve(progress=self._report, cancel=self._edited)
        except TrackerError as error:
            self.error = str(error)
        except Exception as error:  # the thread must live, and the page must not wait for ever
            _log.exception("Tracking failed: %r", error)
            self.error = repr(error)
        self.progress = None
        self._finished()
        return_freed_memory()

    def _report(self, done: int, total: int) -> None:
        self.progress = done / total
        if next(self._turns) % _TURNS_BETWEEN_RETURNS == 0:
            return_freed_memory()

    def _warm_up(self) -> None:
        """Load the tracker's code while the user looks for a first box. Any fault shows when they draw it."""
        from tracker.engine.presets import create

        with contextlib.suppress(TrackerError):
            create(self._project.tracker)


def return_freed_memory() -> None:
    """Left alone, glibc keeps freed frames for each thread that made them, some 270 MB of 1080p video."""
    if _ON_GLIBC:
        ctypes.CDLL(None).malloc_trim(0)
