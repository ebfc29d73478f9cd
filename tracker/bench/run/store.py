"""The finished runs that are kept for resuming."""

import io
import tempfile
import zipfile
from pathlib import Path

import numpy as np

from tracker.base.files import write_bytes, writing
from tracker.bench.run.trace import Trace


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
            return Trace(saved["rows"], saved["seconds"])
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
        return None
