"""The one rule for writing, which every file that the package writes goes through.

- A path is checked before the work starts, and is never an input (`OutputPaths`).
- An earlier file stays as it was until there is something to put in its place.
- A file that is written whole is replaced in one step (`write_bytes`, `write_text`).
- A file that grows has one writer, and always ends on a whole write (`GrowingFile`).
- Only our own unedited output is overwritten. Any other file is set aside, with a warning (`is_replaceable`).
- A project is the user's work, and is overwritten only by whoever has read it as it is (`write_work`).
"""

from typing import Protocol

from tracker.base.files.failures import STANDARD_OUTPUT, PipeClosedError, cannot_write, writing
from tracker.base.files.growing import GrowingFile
from tracker.base.files.ownership import is_replaceable, remove, set_aside_together
from tracker.base.files.paths import OutputPaths
from tracker.base.files.whole import write_bytes, write_text, write_work
from tracker.base.records import TrackedFrame

__all__ = [
    "STANDARD_OUTPUT",
    "GrowingFile",
    "Output",
    "OutputPaths",
    "PipeClosedError",
    "cannot_write",
    "is_replaceable",
    "remove",
    "set_aside_together",
    "write_bytes",
    "write_text",
    "write_work",
    "writing",
]


class Output(Protocol):
    """Where tracked frames go. No earlier file changes before the first box, so a bad start loses nothing."""

    def write(self, frame: TrackedFrame) -> None: ...

    def close(self) -> None: ...
