"""Progress of long work: a bar on a terminal, and a plain line now and then in a log."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

from tracker.cli.messages import say

_SECONDS_BETWEEN_LINES = 5.0


@contextlib.contextmanager
def progress(total: int | None, unit: str = "frames") -> Iterator[Callable[..., object]]:
    """Give a function, `advance(n=1)`, to call as the work gets done. `total` may be unknown, or wrong."""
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
