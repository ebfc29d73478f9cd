"""Files that are whole or absent, and the finished runs kept in them."""

import io
import os
import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np

from tracker.bench.run.trace import Trace
from tracker.files import writing


def write_atomically(path: Path, content: bytes | str) -> None:
    """Write beside the path and rename, so that a kill leaves no half-written file."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            partial.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
            partial.replace(path)
    finally:
        with suppress(OSError):
            partial.unlink()


def check_writable(folder: Path) -> None:
    """Fail now, not after the first run."""
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()


def save_trace(path: Path, trace: Trace) -> None:
    """Keep one run."""
    buffer = io.BytesIO()
    np.savez(buffer, boxes=trace.boxes, found=trace.found, seconds=trace.seconds)
    write_atomically(path, buffer.getvalue())


def load_trace(path: Path) -> Trace | None:
    """A kept run, or None if it is missing or damaged."""
    try:
        with np.load(io.BytesIO(path.read_bytes())) as saved:
            return Trace(saved["boxes"], saved["found"], saved["seconds"])
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
        return None
