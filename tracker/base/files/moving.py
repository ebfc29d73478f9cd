"""Moving files and folders on disks that may refuse, for a moment or for good."""

import contextlib
import ctypes
import errno
import itertools
import os
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

import tenacity

from tracker.base.files.failures import cause_of

_AT_FDCWD, _EXCHANGE = -100, 2


@tenacity.retry(
    retry=tenacity.retry_if_exception_type(OSError),
    wait=tenacity.wait_exponential(multiplier=0.05),
    stop=tenacity.stop_after_attempt(7),
    reraise=True,
)
def rename(source: Path, path: Path) -> None:
    """Rename, over any file. It tries for three seconds, since a virus scanner may hold a file briefly."""
    source.replace(path)


def rename_together(moves: Iterable[tuple[Path, Path]]) -> None:
    """Rename each pair's first to its second, in order. If one fails, those before it are undone."""
    with contextlib.ExitStack() as undo:
        for source, path in moves:
            rename(source, path)
            undo.callback(put_back, path, source)
        undo.pop_all()


def put_back(moved: Path, home: Path) -> None:
    """Undo a rename. If that fails too, the error says where the file or folder has stayed."""
    try:
        rescue(moved, home)
    except OSError as error:
        raise OSError(error.errno, f"{cause_of(error)}, and {home.name} has been left at {moved}") from error


def rescue(source: Path, path: Path) -> None:
    """Move a file or a folder to a free name, by copying it if it cannot be renamed."""
    if is_there(path):
        raise FileExistsError(errno.EEXIST, f"{path.name} is in the way")
    try:
        rename(source, path)
    except OSError:
        try:
            duplicate(source, path)
        except BaseException:
            delete(path)  # a part would pass for the whole
            raise
        delete(source)


def exchange(one: Path, other: Path) -> bool:
    """Swap two names in one step, where the system and the disk can. Python has no call for it."""
    names = os.fsencode(one), os.fsencode(other)
    with contextlib.suppress(AttributeError):
        if sys.platform == "linux":
            return ctypes.CDLL(None).renameat2(_AT_FDCWD, names[0], _AT_FDCWD, names[1], _EXCHANGE) == 0
        if sys.platform == "darwin":
            return ctypes.CDLL(None).renamex_np(*names, _EXCHANGE) == 0
    return False


def duplicate(source: Path, path: Path) -> None:
    """Give a file, or each file of a folder, a second name. On a disk without links, such as FAT, copy it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir() and not source.is_symlink():
        path.mkdir()
        for entry in source.iterdir():
            duplicate(entry, path / entry.name)
    else:
        try:
            return os.link(source, path, follow_symlinks=False)
        except (OSError, NotImplementedError):
            shutil.copyfile(source, path, follow_symlinks=False)
    with contextlib.suppress(OSError):  # not every disk has permissions
        shutil.copystat(source, path, follow_symlinks=False)


def delete(path: Path) -> None:
    """Delete as much of a file or a folder as the disk allows."""
    shutil.rmtree(path, ignore_errors=True)
    with contextlib.suppress(OSError):
        path.unlink()


def is_there(path: Path) -> bool:
    """Whether a name is taken. A disk that does not answer is an error, where `exists` may say no."""
    try:
        path.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return False
    return True


def unused(folder: Path, stem: str, suffix: str = "") -> Path:
    """STEM-1, or the next number that is free."""
    paths = (folder / f"{stem}-{number}{suffix}" for number in itertools.count(1))
    return next(path for path in paths if not is_there(path))


def keep_finished(draft: Path, folder: Path, stem: str, suffix: str = "") -> Path:
    """Give a hidden draft a free name that no run clears. Returns where it is, which may be where it was."""
    with contextlib.suppress(OSError):
        kept = unused(folder, stem, suffix)
        rescue(draft, kept)
        return kept
    return draft
