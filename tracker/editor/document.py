"""The project that is being edited, with its history and its file. Every tab shares it."""

import threading
from collections import deque
from pathlib import Path

from tracker.base.errors import InputError, TrackerError
from tracker.editor.actions import Action
from tracker.editor.background import Solving
from tracker.runs.project.project import Project
from tracker.runs.project.snapshot import Snapshot

UNDO_STEPS = 500


class Document:
    """Saves each edit before it returns, and has it tracked. Safe on any thread.

    Attributes:
        revision: Rises with each edit, undo and redo.
        save_error: Why the file is behind the project, if it is.
    """

    def __init__(self, project: Project, path: Path) -> None:
        self.project, self.path = project, path
        self.past: deque[Snapshot] = deque(maxlen=UNDO_STEPS)
        self.future: deque[Snapshot] = deque()
        self.revision = 0
        self.save_error: str | None = None
        self.lock = threading.RLock()
        self.solving = Solving(project, self.save)

    def edit(self, action: Action) -> int | None:
        """Make an edit, or raise and change nothing. Returns what the action does."""
        with self.lock:
            before = self.project.snapshot()
            id = action.apply(self.project)
            self.past.append(before)
            self.future.clear()
            self._changed()
            return id

    def undo(self) -> None:
        """Take back the last edit."""
        self._step(self.past, self.future, "undo")

    def redo(self) -> None:
        """Make again the edit that was last taken back."""
        self._step(self.future, self.past, "redo")

    def save(self) -> None:
        """Write the file, or note why that cannot be done."""
        with self.lock:
            try:
                self.project.save(self.path)
                self.save_error = None
            except TrackerError as error:
                self.save_error = str(error)

    def close(self) -> None:
        """Stop tracking, and try once more to save what is not saved."""
        self.solving.close()
        if self.save_error:
            self.save()

    def _step(self, source: deque[Snapshot], other: deque[Snapshot], verb: str) -> None:
        with self.lock:
            if not source:
                raise InputError(f"there is nothing to {verb}")
            other.append(self.project.snapshot())
            self.project.restore(source.pop())
            self._changed()

    def _changed(self) -> None:
        self.revision += 1
        self.solving.restart()
        self.save()
