"""Ways to read frames: on the caller's thread, ahead of the caller, or always the newest."""

import atexit
import threading
from collections import deque
from collections.abc import Generator

from tracker.base.records import Frame

Frames = Generator[Frame, None, None]

_AHEAD = 4  # enough to smooth out a decoder's bursts, while the frames still fit in the cache
_AHEAD_AFTER_A_JUMP = 1  # whoever jumps is slower than the decoder, and may have several readers
_POLL_SECONDS = 0.1


class Reader:
    """Hands out frames as they are asked for."""

    def __init__(self, frames: Frames) -> None:
        self._frames = frames
        self.interrupted = False  # polled, not signalled, since a signal handler must take no lock

    @property
    def ready(self) -> bool:
        """Whether `read` has no other thread to wait for."""
        return True

    def read(self) -> Frame | None:
        """The next frame, or None at the end or once `interrupted` is set."""
        return None if self.interrupted else next(self._frames, None)

    def restart(self, frames: Frames) -> None:
        """Drop the frames that were to come, and go on with others."""
        self._frames.close()
        self._frames = frames

    def close(self) -> None:
        """Release whatever the frames come from."""
        self.interrupted = True
        self._frames.close()


class ThreadedReader(Reader):
    """Reads on a thread: a few frames ahead, or, with `newest_only`, without pause and dropping the rest.

    An error is raised in its place in the order of frames.
    """

    def __init__(self, frames: Frames, *, newest_only: bool, closing: threading.Event | None = None) -> None:
        super().__init__(frames)
        self._newest_only = newest_only
        self._closing = closing or threading.Event()
        self._waiting: deque[Frame] = deque(maxlen=1 if newest_only else _AHEAD)
        self._changed = threading.Condition()
        self._prepare()

    @property
    def ready(self) -> bool:
        if self._thread.ident is None and not self.interrupted:
            self._thread.start()
            atexit.register(self.close)  # a thread that is left inside a decoder can abort the exit
        return bool(self._waiting) or self._finished or self.interrupted

    def read(self) -> Frame | None:
        with self._changed:
            while not self.ready:
                self._changed.wait(_POLL_SECONDS)
            if self.interrupted:
                return None
            if self._waiting:
                self._changed.notify()
                return self._waiting.popleft()
        if self._error is not None:
            raise self._error
        return None

    def restart(self, frames: Frames) -> None:
        self._stop()
        self._frames = frames
        self._closing.clear()
        self._waiting = deque(maxlen=_AHEAD_AFTER_A_JUMP)
        self._prepare()

    def close(self) -> None:
        self.interrupted = True
        self._stop()

    def _prepare(self) -> None:
        self._finished = False
        self._error: Exception | None = None
        self._thread = threading.Thread(target=self._fill, name="tracker-reader", daemon=True)

    def _stop(self) -> None:
        self._closing.set()
        with self._changed:
            self._changed.notify()
        atexit.unregister(self.close)
        if self._thread.ident is None:
            self._frames.close()
        elif self._thread is not threading.current_thread():  # the garbage collector may close from there
            self._thread.join()

    def _fill(self) -> None:
        try:
            for frame in self._frames:
                with self._changed:
                    self._changed.wait_for(self._has_room)
                    self._waiting.append(frame)
                    self._changed.notify()
                if self._closing.is_set():
                    break
        except Exception as error:
            self._error = error
        finally:
            self._frames.close()
            with self._changed:
                self._finished = True
                self._changed.notify()

    def _has_room(self) -> bool:
        return self._newest_only or len(self._waiting) != self._waiting.maxlen or self._closing.is_set()
