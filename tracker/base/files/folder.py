"""A folder of outputs while it is being written."""

import contextlib
import ctypes
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from tracker.base.files import ledger
from tracker.base.files.failures import writing
from tracker.base.files.file import same_content
from tracker.base.files.locks import hidden_beside

_AT_FDCWD, _EXCHANGE = -100, 2


class FolderDraft:
    """A folder that is built under a hidden name, and swapped in with whatever the user added to the earlier.

    The working folder, a disk's top folder and one in a read-only folder cannot be moved. There, each
    entry is swapped on its own.

    Args:
        path: The folder.
        group_of: For a path inside it, None unless an output can have that name. Files of one group are kept
            together when one has been edited, and with them those of the group "".

    Attributes:
        home: What the lock and the hidden names are called after.
        whole: Set it once every file is written. Until then the draft is never placed.
    """

    def __init__(self, path: Path, group_of: Callable[[Path], str | None]) -> None:
        self.path, self._group_of = path, group_of
        self._target = target = Path(os.path.realpath(path))
        self._movable = not target.exists() or (
            os.access(target.parent, os.W_OK)
            and not target.is_mount()
            and not Path.cwd().is_relative_to(target)
        )
        self.home = target if self._movable else target / "set"
        self._hidden, self._swapped_out = (hidden_beside(self.home, kind) for kind in ("partial", "earlier"))
        self.whole = self._failed = False

    @property
    def would_replace(self) -> bool:
        """Whether an earlier output is in its place."""
        return any(self._group_of(Path(entry.name)) is not None for entry in self._target.glob("*"))

    def clear(self) -> None:
        """Undo what a killed run left. Call it with the lock held."""
        if self._swapped_out.exists() and not self._target.exists():
            self._swapped_out.rename(self._target)
        self.discard()

    def write(self, name: str, data: bytes) -> None:
        """Add a file."""
        path = self._hidden / name
        failed_before, self._failed = self._failed, True
        with writing(self.path / name):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
        self._failed = failed_before

    def move(self, name: str, folder: str) -> None:
        """Put a file that was added into another folder."""
        with writing(self.path / folder):
            (self._hidden / name).rename(self._hidden / folder / Path(name).name)

    def make(self, folder: str) -> None:
        """Add a folder, which may stay empty."""
        with writing(self.path / folder):
            (self._hidden / folder).mkdir(parents=True, exist_ok=True)

    def commit(self) -> None:
        """Take the earlier folder's place."""
        if self._failed or not self.whole:
            return
        with writing(self.path):
            written = list(_files_in(self._hidden))
            ledger.Ledger(self._hidden).add(self._hidden / name for name in written)
            if not self._target.exists():
                self._hidden.rename(self._target)
                return
            entries = {entry.name for entry in (*self._hidden.iterdir(), *self._target.iterdir())}
            outputs = {name for name in entries if self._group_of(Path(name)) is not None}
            kept = self._carry_over(outputs)
            self._carry_over_others(entries - outputs - {ledger.NAME})
            if self._movable:
                shutil.copymode(self._target, self._hidden)
                self._swap(self._hidden, self._target)
            else:
                for name in [*([kept.name] if kept else []), *sorted(outputs), ledger.NAME]:
                    self._swap(self._hidden / name, self._target / name)
        if kept:
            ledger.announce_kept(self.path / kept.name)

    def discard(self) -> None:
        """Delete the draft or, once that is placed, the earlier folder."""
        for folder in (self._hidden, self._swapped_out):
            shutil.rmtree(folder, ignore_errors=True)

    def _carry_over(self, outputs: set[str]) -> Path | None:
        """Link into the draft what the user put among the outputs. Edited ones go to the folder returned."""
        earlier, listed = self._target, ledger.Ledger(self._target)
        groups: dict[Path, str] = {}
        for name in _files_in(earlier, outputs):
            if (group := self._group_of(name)) is not None:
                groups[name] = group
            else:
                _link(earlier / name, self._hidden / name)
        edited = {
            group
            for name, group in groups.items()
            if not (listed.vouches_for(earlier / name) or same_content(earlier / name, self._hidden / name))
        }
        if not edited:
            return None
        kept = self._hidden / ledger.unused(earlier, "kept").name
        for name, group in groups.items():
            if group in edited | {""}:
                _link(earlier / name, kept / name)
        return kept

    def _carry_over_others(self, names: set[str]) -> None:
        """Keep the folder's other entries, and list those of them that are ours."""
        listed = ledger.Ledger(self._target)
        for entry in (self._target / name for name in names):
            if listed.vouches_for(entry):
                ledger.Ledger(self._hidden).add([self._hidden / entry.name], content=entry)
            if self._movable and entry.is_dir() and not entry.is_symlink():
                shutil.copytree(entry, self._hidden / entry.name, symlinks=True, copy_function=_link)
            elif self._movable:
                _link(entry, self._hidden / entry.name)

    def _swap(self, new: Path, old: Path) -> None:
        if not (new.exists() and old.exists() and _exchange(new, old)):
            if os.path.lexists(old):
                if not self._movable:
                    self._swapped_out.mkdir(exist_ok=True)
                old.rename(self._swapped_out if self._movable else self._swapped_out / old.name)
            if new.exists():
                new.rename(old)


def _files_in(folder: Path, entries: set[str] | None = None) -> Iterator[Path]:
    """The relative paths of the files and links in a folder, or in some of its entries."""
    for entry in folder.iterdir():
        if entries is None or entry.name in entries:
            if entry.is_dir() and not entry.is_symlink():
                yield from (entry.name / name for name in _files_in(entry))
            else:
                yield Path(entry.name)


def _link(source: Path | str, path: Path | str) -> None:
    """A second name for a file, so that it is in the folder both before and after the swap."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    try:
        os.link(source, path, follow_symlinks=False)
    except (OSError, NotImplementedError):  # FAT has no links
        shutil.copy2(source, path, follow_symlinks=False)


def _exchange(one: Path, other: Path) -> bool:
    """Swap two names in one step, where the system and the disk can. Python has no call for it."""
    names = os.fsencode(one), os.fsencode(other)
    with contextlib.suppress(AttributeError):
        if sys.platform == "linux":
            return ctypes.CDLL(None).renameat2(_AT_FDCWD, names[0], _AT_FDCWD, names[1], _EXCHANGE) == 0
        if sys.platform == "darwin":
            return ctypes.CDLL(None).renamex_np(*names, _EXCHANGE) == 0
    return False
