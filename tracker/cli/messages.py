"""What the command says to its user, progress included. Standard output is left to data."""

import contextlib
import logging
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from pathlib import Path

_SECONDS_BETWEEN_LINES = 5.0
_HELD_BACK: ContextVar[list[str] | None] = ContextVar("held back", default=None)


def say(text: str) -> None:
    """Print a line, above the progress bar if there is one."""
    if (held := _HELD_BACK.get()) is not None:
        held.append(text)
    elif "tqdm" in sys.modules:
        sys.modules["tqdm"].tqdm.write(text, file=sys.stderr)
    else:
        print(text, file=sys.stderr, flush=True)


@contextlib.contextmanager
def holding_back() -> Iterator[list[str]]:
    """Collect the lines that would be printed, and show no progress. It is for one job among many."""
    lines: list[str] = []
    token = _HELD_BACK.set(lines)
    try:
        with plain_lines():
            yield lines
    finally:
        _HELD_BACK.reset(token)


def warn(text: str) -> None:
    """Print a warning."""
    say(f"Warning: {text}")


def described(error: Exception) -> str:
    """An error with its notes, which say what became of the outputs."""
    return ". ".join([str(error), *getattr(error, "__notes__", ())])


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
    if any(isinstance(one, _PlainLines) for one in logger.handlers):
        yield
        return
    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


@contextlib.contextmanager
def progress(total: int | None, unit: str = "frames") -> Iterator[Callable[..., object]]:
    """Give a function, `advance(n=1)`, to call as the work gets done. `total` may be unknown, or wrong."""
    if _HELD_BACK.get() is not None:
        yield lambda n=1: None
        return
    if sys.stderr.isatty():
        from tqdm import tqdm

        with tqdm(total=total, unit=f" {unit}", leave=False, delay=0.3, dynamic_ncols=True) as bar:
            yield bar.update
        return
    done, due = 0, 0.0

    def advance(n: int = 1) -> None:
        nonlocal done, due
        done, now = done + n, time.monotonic()
        if 0 < due <= now:
            share = f" of {total:,} {unit} ({done / total:.0%})" if total and done <= total else f" {unit}"
            say(f"{done:,}{share}")
        if due <= now:
            due = now + _SECONDS_BETWEEN_LINES

    yield advance
