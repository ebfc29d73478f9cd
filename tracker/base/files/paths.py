"""Checking where a run will write, before it starts."""

import os
import tempfile
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from tracker.base.errors import OutputError
from tracker.base.files.failures import STANDARD_OUTPUT, writing
from tracker.base.files.ownership import lock


def file_behind(path: Path) -> Path | None:
    """The file that a path names, through any link. None for a device or a pipe, which holds nothing."""
    target = Path(os.path.realpath(path)) if path.is_symlink() else path
    if path == STANDARD_OUTPUT or (path.exists() and not (target.is_file() or target.is_dir())):
        return None
    return target


class OutputPaths:
    """The paths that one run writes. Each must be writable, and neither an input nor another output."""

    def __init__(self, inputs: Iterable[Path] = ()) -> None:
        self._inputs = list(inputs)
        self._outputs: set[object] = set()

    def reserve(self, path: Path) -> Path:
        """Take a path for one output, and prove that it can be written without changing it."""
        with writing(path):
            target = file_behind(path)
            if path == STANDARD_OUTPUT:
                self._take(path, path)
            elif target and target.exists():
                self.check_not_input(path)
                self._take(path, _identity(path))
                with path.open("ab") as file:
                    lock(file, path)
            elif target:
                self._take(path, os.path.realpath(path))
            if target:
                tempfile.TemporaryFile(dir=target.parent).close()
        return path

    def check_not_input(self, path: Path) -> None:
        """Raise if `path` is an input under any name: a link, or another spelling."""
        if path.exists() and _identity(path) in self._input_identities:
            raise OutputError(f"{path} is an input, and writing would overwrite it: choose another name")

    @cached_property
    def _input_identities(self) -> set[tuple[int, int]]:
        return {_identity(path) for path in self._inputs if path.exists()}

    def _take(self, path: Path, key: object) -> None:
        if key in self._outputs:
            raise OutputError(f"two outputs would both write to {path}: give each its own name")
        self._outputs.add(key)


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
