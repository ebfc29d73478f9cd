"""All that one run writes, from claiming each path to putting the results in their places."""

import os
from collections.abc import Callable, Collection, Iterable
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Self

from tracker.base.errors import OutputError
from tracker.base.files.failures import STANDARD_OUTPUT, writing
from tracker.base.files.file import FileDraft, file_behind
from tracker.base.files.folder import FolderDraft
from tracker.base.files.locks import locked

_PATIENCE = 30.0  # seconds to wait for a file that another program writes in one step


class Drafts:
    """Holds a run's outputs until it is left. Whatever has not been committed by then is deleted.

    Attributes:
        spared: After `commit`, the paths at which an earlier result has stayed.
    """

    def __init__(self, inputs: Iterable[Path] = ()) -> None:
        self.spared: list[Path] = []
        self._inputs = list(inputs)
        self._taken: set[object] = set()
        self._files: list[FileDraft] = []
        self._folders: list[FolderDraft] = []
        self._held = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._held.close()

    def file(self, path: Path, *, grows: bool = False, patience: float = 0.0) -> FileDraft:
        """Claim a file, and prove that it can be written without changing it."""
        with writing(path):
            if target := self.reserve(path):
                self._held.enter_context(locked(target, patience))
            self._files.append(draft := FileDraft(path, grows=grows))
        self._held.callback(draft.discard)
        return draft

    def companion(self, main: FileDraft, path: Path) -> FileDraft:
        """A further file of an output, which that one's lock covers."""
        with writing(path):
            self.reserve(path)
            main.companions.append(draft := FileDraft(path))
        return draft

    def folder(
        self, path: Path, group_of: Callable[[Path], str | None], caches: Collection[Path] = ()
    ) -> FolderDraft:
        """Claim a folder. The arguments are those of `FolderDraft`."""
        if path == STANDARD_OUTPUT:
            raise OutputError("a data set is a folder, and cannot go to standard output: name a folder")
        with writing(path):
            real = Path(os.path.realpath(path))
            self._take(path, _identity(path))
            if path.exists():
                os.scandir(path).close()
                for file in map(Path.resolve, self._inputs):
                    if file.is_relative_to(real) and group_of(file.relative_to(real)) is not None:
                        raise _overwrites_input(file)
            draft = FolderDraft(path, group_of, caches)
            self._held.enter_context(locked(draft.home))
            draft.clear()
        self._folders.append(draft)
        self._held.callback(draft.discard)
        return draft

    def reserve(self, path: Path) -> Path | None:
        """Check that a path is no input and no other output, and return the file behind it, if it has one."""
        with writing(path):
            target = file_behind(path)
            if path == STANDARD_OUTPUT:
                self._take(path, path)
            elif target:
                self._take(path, _identity(path))
                if target.exists():
                    if _identity(path) in self._input_identities:
                        raise _overwrites_input(path)
                    target.open("ab").close()
        return target

    def place_growing(self) -> None:
        """Replace earlier rows and video now, for a live source, whose record is whole at every moment."""
        for draft in self._files:
            if draft.grows:
                draft.place()

    def commit(self, *, replace: bool = True) -> None:
        """Put the drafts in their places. Without `replace`, only those whose place is free.

        One that fails costs no other its turn. The first failure is raised, with the others as its notes.
        """
        drafts: list[FileDraft | FolderDraft] = [*self._files, *self._folders]  # a file may be in a folder
        self.spared, failures = [], []
        for draft in drafts:
            try:
                with writing(draft.path):
                    if not replace and draft.would_replace:
                        self.spared.append(draft.path)
                    else:
                        draft.commit()
            except OutputError as error:
                failures.append(error)
        if failures:
            for further in failures[1:]:
                failures[0].add_note(str(further))
            raise failures[0]

    @cached_property
    def _input_identities(self) -> set[object]:
        return set(map(_identity, self._inputs))

    def _take(self, path: Path, key: object) -> None:
        if key in self._taken:
            raise OutputError(f"two outputs would both write to {path}: give each its own name")
        self._taken.add(key)


def write_bytes(path: Path, data: bytes) -> None:
    """Write a whole file, in a folder that exists."""
    with Drafts() as drafts:
        drafts.file(path, patience=_PATIENCE).write(data)
        drafts.commit()


def write_text(path: Path, text: str) -> None:
    """Write a whole file, in UTF-8."""
    write_bytes(path, text.encode(errors="replace"))


def write_work(path: Path, data: bytes, earlier: bytes | None, inputs: Iterable[Path]) -> None:
    """Write a file that no run can make again. It replaces one that holds `earlier`, and keeps any other.

    It is on the disk before it takes that file's place. It is not listed as ours, so no output overwrites it.
    """
    with Drafts(inputs) as drafts:
        draft = drafts.file(path, patience=_PATIENCE)
        draft.write(data)
        draft.flush_to_disk()
        known = earlier or b""
        with draft.kept_on_failure():
            draft.place(lambda target: target.stat().st_size == len(known) and target.read_bytes() == known)


def _identity(path: Path) -> object:
    """The same for every name of a file. Network drives may give all files the number 0."""
    status = path.stat() if path.is_file() else None
    return (
        (status.st_dev, status.st_ino)
        if status and status.st_ino
        else os.path.normcase(os.path.realpath(path))
    )


def _overwrites_input(path: Path) -> OutputError:
    return OutputError(f"{path} is an input, and writing would overwrite it: choose another name")
