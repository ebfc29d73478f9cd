"""The rules for writing, which every file that the package writes goes through.

- An output is claimed before the work starts. It is never an input, and has one writer at a time (`Drafts`).
- It is built beside an earlier result, and takes its place in one step once it is whole.
- If a step fails, the earlier result stays, and finished work is kept under a name that the error gives.
- Only our own unedited output is overwritten. Any other file is set aside, with a warning (`ledger`).
- A project is the user's work, and is overwritten only by whoever has read it as it is (`write_work`).
"""

from tracker.base.files.drafts import Drafts, write_bytes, write_text, write_work
from tracker.base.files.failures import (
    STANDARD_OUTPUT,
    NotPlacedError,
    PipeClosedError,
    cannot_write,
    writing,
)
from tracker.base.files.file import FileDraft
from tracker.base.files.folder import FolderDraft
from tracker.base.files.ledger import is_replaceable, remove, set_aside_together
from tracker.base.files.locks import locked

__all__ = [
    "STANDARD_OUTPUT",
    "Drafts",
    "FileDraft",
    "FolderDraft",
    "NotPlacedError",
    "PipeClosedError",
    "cannot_write",
    "is_replaceable",
    "locked",
    "remove",
    "set_aside_together",
    "write_bytes",
    "write_text",
    "write_work",
    "writing",
]
