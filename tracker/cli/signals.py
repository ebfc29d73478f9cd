"""Ctrl-C, SIGTERM and a closed terminal, turned into an orderly stop."""

import contextlib
import signal
import threading
import time
from collections.abc import Callable, Iterator

# Launchers pass on a signal that the terminal has also sent, so a quick second one is the same request.
_PATIENCE_SECONDS = 2.0


@contextlib.contextmanager
def stopping_on_signals(stop: Callable[[], None]) -> Iterator[list[signal.Signals]]:
    """Call `stop` on a signal, and give the list of those received. Asking again later interrupts at once."""
    received: list[signal.Signals] = []
    first = 0.0

    def handle(number: int, _: object) -> None:
        nonlocal first
        first = first or time.monotonic()
        received.append(signal.Signals(number))
        stop()
        if time.monotonic() - first > _PATIENCE_SECONDS:
            raise KeyboardInterrupt

    numbers = [signal.SIGINT, signal.SIGTERM]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as under nohup
        numbers.append(signal.SIGHUP)
    with contextlib.ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in numbers:
                stack.callback(signal.signal, number, signal.signal(number, handle))
        yield received
