"""What the command says to its user. It goes to standard error, which leaves standard output to data."""

import contextlib
import logging
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path


def say(text: str) -> None:
    """Print a line, above the progress bar if there is one."""
    if "tqdm" in sys.modules:
        sys.modules["tqdm"].tqdm.write(text, file=sys.stderr)
    else:
        print(text, file=sys.stderr, flush=True)


def warn(text: str) -> None:
    """Print a warning."""
    say(f"Warning: {text}")


def listed(paths: Iterable[Path]) -> str:
    """The names of outputs."""
    return ", ".join("standard output" if str(path) == "-" else str(path) for path in paths)


def counted(count: int, noun: str) -> str:
    """Such as `1 frame` or `1,200 frames`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


class _PlainLines(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


@contextlib.contextmanager
def plain_lines() -> Iterator[None]:
    """Show the package's log as plain lines, and hide OpenCV's, which repeats ours in other words."""
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    logger, handler = logging.getLogger("tracker"), _PlainLines()
    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
