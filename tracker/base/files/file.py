"""One file while it is being written."""

import contextlib
import errno
import filecmp
import os
import shutil
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO

from tracker.base.files.failures import STANDARD_OUTPUT, not_placed, writing
from tracker.base.files.ledger import Ledger, announce_aside, is_replaceable, name_aside, remove
from tracker.base.files.locks import UNSUPPORTED, hidden_beside
from tracker.base.files.moving import is_there, keep_finished, rename, rename_together


def file_behind(path: Path) -> Path | None:
    """The file that a path names, through any link. None for a device or a pipe, which holds nothing."""
    target = Path(os.path.realpath(path)) if path.is_symlink() else path
    if path == STANDARD_OUTPUT or (path.exists() and not (target.is_file() or target.is_dir())):
        return None
    return target


class FileDraft:
    """A binary file that stays hidden until it is placed. Standard output and pipes get each write at once.

    Attributes:
        grows: Whether a part of it is of use, as of rows or video. If so, it is written in its place, unless
            an earlier file is there.
        companions: Further files that belong to it, and take their places when it does.
    """

    def __init__(self, path: Path, *, grows: bool = False) -> None:
        self.path, self.grows = path, grows
        self.companions: list[FileDraft] = []
        self.target = file_behind(path)
        self._hidden = self.target and hidden_beside(self.target, "partial")
        self._file: IO[bytes] | None = None
        self._started = self._failed = False
        self._lock = threading.RLock()  # a video is written on a thread
        if self._hidden:
            self._hidden.unlink(missing_ok=True)

    @property
    def would_replace(self) -> bool:
        """Whether it is hidden, and an earlier file is in its place."""
        return bool(self._hidden and self.target and is_there(self.target) and self.target.stat().st_size)

    def write(self, data: bytes) -> None:
        """Hand all of `data` to the operating system. A file never ends on a part of it."""
        with self._lock, writing(self.path):
            if self.path == STANDARD_OUTPUT:
                return _print(data)
            failed_before, self._failed = self._failed, True
            file, done = self._opened(), 0
            try:
                while done < len(data):
                    done += file.write(data[done:])
            except OSError:
                with contextlib.suppress(OSError):
                    file.truncate(file.seek(-done, os.SEEK_CUR))  # half a row would read as a wrong number
                raise
            self._failed = failed_before

    def write_text(self, text: str) -> None:
        """Write in UTF-8."""
        self.write(text.encode(errors="replace"))

    def seek(self, offset: int) -> None:
        with self._lock, writing(self.path):
            self._opened().seek(offset)

    def place(self, may_go: Callable[[Path], bool] = is_replaceable) -> None:
        """Take the place of any earlier file, which is set aside unless it `may_go`. Writing may go on."""
        with self._lock, writing(self.path):
            if self._hidden is None or self.target is None:
                return
            position = self._file and self._file.tell()
            self.close()  # Windows renames no open file
            if not self._started:
                self._hidden.touch()
            _replace(self.target, self._hidden, may_go)
            self._hidden, self._started = None, True
            if position:
                self.seek(position)

    def commit(self) -> None:
        """Place it and its companions for good, unless it is hidden and was not written without a fault."""
        together = [self, *self.companions]
        for one in together:
            one.close()
        if not self.target or not self._started or any(one._failed and one._hidden for one in together):
            return
        with self.kept_on_failure():
            ledger = Ledger(self.target.parent)
            for one in together:
                if one.target and one._started:
                    listing = ledger if one.target.parent == self.target.parent else Ledger(one.target.parent)
                    listing.add([one.target], None if one is self else self.target, content=one._hidden)
                    one.place()
        for outdated in ledger.companions_of(self.target) - {one.target for one in self.companions}:
            remove(outdated)

    @contextlib.contextmanager
    def kept_on_failure(self) -> Iterator[None]:
        """For placing it once it is finished. If that fails, NAME.csv is kept as NAME.new-1.csv."""
        self.close()  # a network disk may only now report that a write failed
        try:
            yield
        except OSError as error:
            kept, still_hidden = [], False
            for one in (self, *self.companions):
                if one._started and (hidden := one._hidden) and (target := one.target):
                    kept.append(keep_finished(hidden, target.parent, f"{target.stem}.new", target.suffix))
                    still_hidden |= kept[-1] == hidden
                    one._hidden, one._started = None, False
            raise not_placed(self.path, error, kept, still_hidden=still_hidden) from error

    def flush_to_disk(self) -> None:
        with writing(self.path):
            try:
                if self.target:
                    os.fsync(self._opened().fileno())
            except OSError as error:
                if error.errno not in (*UNSUPPORTED, errno.EINVAL):  # some network disks cannot
                    raise

    def close(self) -> None:
        """Give up the handle, since a process may open only so many files."""
        file, self._file = self._file, None
        if file:
            failed_before, self._failed = self._failed, True
            with writing(self.path):
                file.close()
            self._failed = failed_before

    def discard(self) -> None:
        """Delete what is still hidden."""
        for one in (self, *self.companions):
            with contextlib.suppress(OSError):
                one.close()
            if one._hidden:
                with contextlib.suppress(OSError):
                    one._hidden.unlink()

    def _opened(self) -> IO[bytes]:
        if self._file is None:
            if self.grows and not self._started and not self.would_replace:
                self._hidden = None
            mode = "r+b" if self._started else "wb"
            self._file, self._started = (self._hidden or self.path).open(mode, buffering=0), True
        return self._file


def _replace(target: Path, draft: Path, may_go: Callable[[Path], bool]) -> None:
    if is_there(target):
        with contextlib.suppress(OSError):  # not every disk has permissions
            shutil.copymode(target, draft)
        if not (may_go(target) or same_content(target, draft)):
            kept = name_aside(target)
            rename_together([(target, kept), (draft, target)])
            announce_aside(target, kept)
            return
    rename(draft, target)


def same_content(one: Path, other: Path) -> bool:
    """Whether two files hold the same bytes."""
    filecmp.clear_cache()  # it trusts sizes and times
    return other.is_file() and filecmp.cmp(one, other, shallow=False)


def _print(data: bytes) -> None:
    """Bytes go out as they are, whatever the terminal's code page. A notebook's output takes only text."""
    sys.stdout.flush()
    if hasattr(sys.stdout, "buffer"):
        sys.stdout.buffer.write(data)
    else:
        sys.stdout.write(data.decode())
    sys.stdout.flush()
