"""Files that are written in one step, so that a full disk or a kill leaves the earlier one whole."""

import contextlib
import shutil
import uuid
from pathlib import Path

from tracker.files.failures import writing
from tracker.files.growing import GrowingFile
from tracker.files.ownership import is_replaceable, set_aside, stamp
from tracker.files.paths import file_behind


def write_text(path: Path, text: str) -> None:
    """Write a whole file, in UTF-8."""
    write_bytes(path, text.encode(errors="replace"))


def write_bytes(path: Path, data: bytes) -> None:
    """Write a whole file, in a folder that exists."""
    with writing(path):
        target = file_behind(path)
        if target is None:
            with contextlib.closing(GrowingFile(path)) as stream:
                stream.write(data)
            return
        partial = target.with_name(f".{uuid.uuid4().hex}.partial")
        try:
            partial.write_bytes(data)
            stamp(partial)
            if target.is_file():
                with contextlib.suppress(OSError):  # not every disk has permissions
                    shutil.copymode(target, partial)
                if not (is_replaceable(target) or _holds(target, data)):
                    set_aside(target)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)


def _holds(path: Path, data: bytes) -> bool:
    return path.stat().st_size == len(data) and path.read_bytes() == data
