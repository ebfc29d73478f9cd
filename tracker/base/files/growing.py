"""Files that grow as a run goes on, such as rows and video."""

import contextlib
import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import IO

from tracker.base.files.failures import STANDARD_OUTPUT, writing
from tracker.base.files.ownership import is_replaceable, lock, set_aside, stamp
from tracker.base.files.paths import file_behind


class GrowingFile:
    """A binary file, or standard output, that is opened by the first write and always ends on a whole one.

    Where there is an earlier file, writes go to a temporary one until `replace_earlier` is called. Closing
    before that leaves the earlier file as it was.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        with writing(path):
            self._target = file_behind(path)
            self._holding_back = self._target is not None and self._target.exists()
        self._file: IO[bytes] | None = None
        self._started = False

    def write(self, data: bytes) -> int:
        """Hand all of `data` to the operating system at once."""
        with writing(self.path):
            if self.path == STANDARD_OUTPUT:
                sys.stdout.write(data.decode())
                sys.stdout.flush()
                return len(data)
            file, done = self._opened(), 0
            try:
                while done < len(data):
                    done += file.write(data[done:])
            except OSError:
                with contextlib.suppress(OSError):
                    file.truncate(file.seek(-done, os.SEEK_CUR))  # half a row would read as a wrong number
                raise
        return done

    def seekable(self) -> bool:
        return self._target is not None

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        with writing(self.path):
            return self._opened().seek(offset, whence)

    def tell(self) -> int:
        return self.seek(0, os.SEEK_CUR)

    def replace_earlier(self) -> None:
        """Take the earlier file's place, now that there is something worth it. Later calls do nothing."""
        if not self._holding_back:
            return
        held, self._file, self._holding_back = self._file, None, False
        if held:
            with writing(self.path), held:
                position = held.tell()
                held.seek(0)
                shutil.copyfileobj(held, self)
                self.seek(position)

    def pause(self) -> None:
        """Give up the handle until the next write, since a process may open only so many files."""
        if self._file and self._target and not self._holding_back:
            file, self._file = self._file, None
            with writing(self.path):
                file.close()

    def close(self) -> None:
        """Finish the file, if it was ever opened."""
        file, self._file = self._file, None
        if file:
            with writing(self.path):
                file.close()
        if self._target and self._started:
            stamp(self._target)

    def _opened(self) -> IO[bytes]:
        if self._file is None:
            if self._target is None:
                self._file = self.path.open("wb", buffering=0)
            elif self._holding_back:
                self._file = tempfile.TemporaryFile(buffering=0, dir=self._target.parent)  # noqa: SIM115
            elif self._started:
                self._file = self._target.open("ab", buffering=0)
            else:
                self._file, self._started = self._start(self._target), True
        return self._file

    def _start(self, target: Path) -> IO[bytes]:
        """Open the file, locked and empty."""
        while True:
            with contextlib.ExitStack() as stack:
                target.open("ab").close()
                file = stack.enter_context(target.open("r+b", buffering=0))
                lock(file, self.path)
                if is_replaceable(target):
                    file.truncate()
                    stack.pop_all()
                    return file
            set_aside(target)
