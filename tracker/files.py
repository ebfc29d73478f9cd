"""Writing files safely: never over an input, never silently short."""

import contextlib
import os
import sys
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, Protocol

from tracker.errors import OutputError
from tracker.records import TrackedFrame

STANDARD_OUTPUT = Path("-")


class PipeClosedError(OutputError):
    """Whatever was reading an output, such as `head`, has had enough."""


class Output(Protocol):
    """Where tracked frames go. No file changes before the first frame, so a bad start loses nothing."""

    def write(self, frame: TrackedFrame) -> None: ...

    def close(self) -> None: ...


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a failure to write `path` into an error that says what to do."""
    try:
        yield
    except OutputError:
        raise
    except BrokenPipeError as error:
        raise PipeClosedError(f"the reader of {path} closed it") from error
    except OSError as error:
        raise cannot_write(path, error.strerror or str(error)) from error


def cannot_write(path: Path, cause: str) -> OutputError:
    """The error for a file that cannot be written."""
    if "No space left" in cause or "quota" in cause:
        advice = "the disk is full, so free some space or choose another disk"
    elif "No such file" in cause:
        advice = f"create the folder {path.parent} first"
    else:
        advice = "choose another place"
    return OutputError(
        f"cannot write {'standard output' if path == STANDARD_OUTPUT else path} ({cause}): {advice}"
    )


class Claims:
    """The paths that one run writes. Each must be writable, and neither an input nor another output."""

    def __init__(self, inputs: Iterable[Path] = ()) -> None:
        self._inputs = list(inputs)
        self._outputs: set[object] = set()

    def claim(self, path: Path) -> Path:
        """Reserve a file, and prove that it can be written without changing it."""
        with writing(path):
            if path == STANDARD_OUTPUT:
                self._reserve(path, path)
            elif not path.exists():
                target = Path(os.path.realpath(path))
                self._reserve(path, target)
                target.touch()
                target.unlink()
            elif path.is_file() or path.is_dir():  # devices and pipes hold nothing to lose
                self.check_not_input(path)
                self._reserve(path, _identity(path))
                path.open("ab").close()
        return path

    def check_not_input(self, path: Path) -> None:
        """Raise if `path` is an input under any name: a link, or another spelling."""
        if path.exists() and _identity(path) in self._input_identities:
            raise OutputError(f"{path} is an input, and writing would overwrite it: choose another name")

    @cached_property
    def _input_identities(self) -> set[tuple[int, int]]:
        return {_identity(path) for path in self._inputs if path.exists()}

    def _reserve(self, path: Path, key: object) -> None:
        if key in self._outputs:
            raise OutputError(f"two outputs would both write to {path}: give each its own name")
        self._outputs.add(key)


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


class TextFile:
    """A UTF-8 file, or standard output, that is created on the first write and always ends on a whole one."""

    def __init__(self, path: Path, header: str = "") -> None:
        self.path = path
        self._header = header
        self._file: BinaryIO | None = None
        self._size = 0

    def write(self, text: str) -> None:
        """Hand text to the operating system at once."""
        text, self._header = self._header + text, ""
        with writing(self.path):
            if self.path == STANDARD_OUTPUT:
                sys.stdout.write(text)
                sys.stdout.flush()
                return
            self._file = self._file or self.path.open("wb", buffering=0)
            data, done = text.encode(errors="replace"), 0
            try:
                while done < len(data):
                    done += self._file.write(data[done:])
            except OSError:
                with contextlib.suppress(OSError):
                    self._file.truncate(self._size)  # half a row would read as a wrong number
                raise
            self._size += done

    def close(self) -> None:
        """Close the file, if it was ever opened."""
        if self._file is not None:
            with writing(self.path):
                self._file.close()


def write_text(path: Path, text: str) -> None:
    """Write a whole file."""
    with contextlib.closing(TextFile(path)) as file:
        file.write(text)


def write_bytes(path: Path, data: bytes) -> None:
    """Write a whole binary file."""
    with writing(path):
        path.write_bytes(data)


def decimal(value: float, places: int = 3) -> str:
    """A number with no exponent, no trailing zeros and no minus sign on zero."""
    return f"{value:z.{places}f}".rstrip("0").rstrip(".")
