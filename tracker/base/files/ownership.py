"""Telling our own unedited output from what the user made, and keeping the second.

Most of our formats have no room for a signature, so a finished file is stamped in its modification time: the
digits below a tenth of a second become a checksum of the file. Saving it again sets a new time, which breaks
the stamp. So does a plain copy, or a disk with coarse times, and then the file is kept when it need not be.
"""

import contextlib
import itertools
import logging
import os
import sys
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import IO

from tracker.base.errors import OutputError
from tracker.base.files.failures import writing

_log = logging.getLogger(__name__)

_TICK_NS = 100  # the finest time that Windows keeps
_TICKS = 1_000_000
_CHECKED_BYTES = 2**20  # so that a large video is not read to its end


def stamp(path: Path) -> None:
    """Mark a finished file as our own. Where that fails, the next run sets it aside."""
    with contextlib.suppress(OSError):
        status = path.stat()
        os.utime(path, ns=(status.st_atime_ns, _stamped_time(path, status)))


def is_replaceable(path: Path) -> bool:
    """Whether writing here loses nothing: there is no file, an empty one, or our own unedited output."""
    with writing(path):
        if not path.exists():
            return True
        status = path.stat()
        return path.is_file() and (not status.st_size or status.st_mtime_ns == _stamped_time(path, status))


def _stamped_time(path: Path, status: os.stat_result) -> int:
    """The latest time, up to the file's own, that ends in the file's checksum."""
    with path.open("rb") as file:
        checksum = zlib.crc32(b"%d %b" % (status.st_size, file.read(_CHECKED_BYTES)))
    ending = (1 + checksum % (_TICKS - 1)) * _TICK_NS  # never 0, in which all coarse times end
    return status.st_mtime_ns - (status.st_mtime_ns - ending) % (_TICKS * _TICK_NS)


def set_aside(path: Path) -> None:
    """Rename NAME.csv to NAME.kept-1.csv, or the next free number."""
    kept = _unused(path.parent, f"{path.stem}.kept", path.suffix)
    path.rename(kept)
    _log.warning("Warning: the earlier %s may hold your own work, so it is kept as %s.", path.name, kept)


def set_aside_together(paths: Iterable[Path], home: Path) -> None:
    """Move files from inside `home` to a new folder, home/kept-N, where no reader takes them for results."""
    paths = list(paths)
    if not paths:
        return
    folder = _unused(home, "kept")
    for path in paths:
        kept = folder / path.relative_to(home)
        with writing(kept):
            kept.parent.mkdir(parents=True, exist_ok=True)
            path.rename(kept)
    _log.warning("Warning: earlier files in %s may hold your own work, so they are kept in %s.", home, folder)


def remove(path: Path) -> None:
    """Take away an outdated output, if it is there."""
    with writing(path):
        if is_replaceable(path):
            path.unlink(missing_ok=True)
        else:
            set_aside(path)


def _unused(folder: Path, stem: str, suffix: str = "") -> Path:
    paths = (folder / f"{stem}-{number}{suffix}" for number in itertools.count(1))
    return next(path for path in paths if not os.path.lexists(path))


def lock(file: IO[bytes], path: Path) -> None:
    """Be a file's only writer until it is closed. Windows needs no lock: it cannot set an open file aside."""
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise OutputError(f"another run is writing {path}: wait for it, or choose another name") from None
        except OSError:
            pass  # some network disks have no locks
