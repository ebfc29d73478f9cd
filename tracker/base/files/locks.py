"""One writer at a time, and the hidden names that a writer uses beside its output."""

import contextlib
import errno
import os
import zlib
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout

from tracker.base.errors import OutputError

# What a disk answers to a call that it lacks. The last two differ on macOS.
UNSUPPORTED = (errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP)


def hidden_beside(path: Path, kind: str) -> Path:
    """It is the same in every run, so that each clears what a killed one left, and is never too long."""
    return path.with_name(f".{path.name[:40]}-{zlib.crc32(os.fsencode(path.name.casefold())):08x}.{kind}")


@contextlib.contextmanager
def locked(path: Path, patience: float = 0.0) -> Iterator[None]:
    """Be the only writer of `path`, after waiting so many seconds for another. A killed process lets go."""
    name = hidden_beside(path, "lock")
    name.open("ab").close()  # the library would make a missing folder, and hide other causes
    # The library's fallback takes any lock file for a running writer's, even one that a killed run left.
    lock = FileLock(name, timeout=patience, thread_local=False, fallback_to_soft=False)
    try:
        lock.acquire()
    except Timeout:
        raise OutputError(f"another run is writing {path}: wait for it, or choose another name") from None
    except OSError as error:
        if error.errno not in (*UNSUPPORTED, errno.ENOLCK):  # some network disks have no locks
            raise
    try:
        yield
    finally:
        with contextlib.suppress(OSError):  # before letting go, so that it is never another's lock
            name.unlink()
        with contextlib.suppress(OSError):  # the work is done, and the lock ends with the process
            lock.release()
