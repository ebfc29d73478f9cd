"""All that the server holds: the open document, the exports, and the news for the user."""

import logging
import threading
from collections import deque
from pathlib import Path
from typing import Any

from tracker.base.errors import InputError
from tracker.editor.document import Document
from tracker.editor.exporting import Exports
from tracker.editor.folder import Folder
from tracker.editor.opening import open_project

_MOST_NEWS = 5


class Workspace(logging.Handler):
    """It hears the package's warnings, since the user is looking at the page and not at the terminal.

    Attributes:
        folder: That from which other files may be opened.
        opened: Rises each time that another source is opened.
    """

    def __init__(self, source: str, **options: Any) -> None:
        super().__init__(logging.WARNING)
        self.folder, self.exports, self.opened = Folder(Path.cwd()), Exports(), 0
        self.news: deque[str] = deque(maxlen=_MOST_NEWS)
        self._opening = threading.Lock()
        logging.getLogger("tracker").addHandler(self)
        try:
            self.document = Document(*open_project(source, **options))
        except BaseException:
            logging.getLogger("tracker").removeHandler(self)
            raise

    def emit(self, record: logging.LogRecord) -> None:
        warnings = self.exports.warnings_of(record.thread)
        heard = self.news if warnings is None else warnings
        if record.getMessage() not in heard:
            heard.append(record.getMessage())

    def open(self, name: str) -> None:
        """Go over to another source in the folder, or raise and stay."""
        with self._opening:
            if self.document.save_error:
                raise InputError("this project's last edits are not saved: save or download it first")
            project, path = open_project(str(self.folder.source(name)))
            for file in (*project.snapshot().footage.files, path):
                self.folder.check(file)
            if path.resolve() != self.document.path.resolve():
                old, new = self.document, Document(project, path)
                self.opened += 1  # First, so that no request for the old one can be given the new.
                self.document = new
                old.close()

    def finish(self) -> None:
        """Stop all work. Tracking stops first, since an export may be waiting for it."""
        self.document.close()
        self.exports.close()
        logging.getLogger("tracker").removeHandler(self)
