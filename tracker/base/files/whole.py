"""Files that are written in one step, so that a full disk or a kill leaves the earlier one whole."""

import contextlib
import os
import shutil
import uuid
from collections.abc import Callable
from pathlib import Path

from tracker.base.files.failures import writing
from tracker.base.files.growing import GrowingFile
from tracker.base.files.ownership import is_replaceable, set_aside, stamp
from tracker.base.files.paths import file_behind


def write_text(path: Path, text: str) -> None:
    """Write a whole file, in UTF-8."""
    write_bytes(path, text.encode(errors="replace"))


def write_bytes(path: Path, data: bytes) -> None:
    """Write a whole file, in a folder that exists."""
    _write(path, data, stamp, is_replaceable)


def write_work(path: Path, data: bytes, earlier: bytes | None) -> None:
    """Write a file that no run can make again. It replaces one that holds `earlier`, and keeps any other.

    It is on the disk before it takes that file's place. It gets no stamp, so no other output overwrites it.
    """
    _write(path, data, _flush, lambda target: _holds(target, earlier or b""))


def _flush(path: Path) -> None:
    with path.open("r+b") as file:
        os.fsync(file.fileno())


def _write(path: Path, data: bytes, finish: Callable[[Path], None], may_go: Callable[[Path], bool]) -> None:
    with writing(path):
        target = file_behind(path)
        if target is None:
            with contextlib.closing(GrowingFile(path)) as stream:
                stream.write(data)
            return
        partial = target.with_name(f".{uuid.uuid4().hex}.partial")
        try:
            partial.write_bytes(data)
            finish(partial)
            if target.is_file():
                with contextlib.suppress(OSError):  # not every disk has permissions
                    shutil.copymode(target, partial)
                if not (may_go(target) or _holds(target, data)):
                    set_aside(target)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)


def _holds(path: Path, data: bytes) -> bool:
    return path.stat().st_size == len(data) and path.read_bytes() == data
