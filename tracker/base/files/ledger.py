"""Telling our own unedited output from what the user made, and keeping the second.

Most formats have no room for a signature, so each folder has a hidden list of what was written there, which
survives a copy. A line holds a file's hash, its name and, if it goes with another output, that one's name.
"""

import contextlib
import hashlib
import logging
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote, unquote

from tracker.base.files.failures import writing
from tracker.base.files.moving import is_there, rename, rename_together, unused

_log = logging.getLogger(__name__)

NAME = ".tracker-outputs"


class Ledger:
    """The list of a folder, as it was when this was made."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lines = defaultdict[str, set[tuple[str, ...]]](set)  # by name: the hash, and the main output
        with contextlib.suppress(OSError):  # without the list, every file counts as the user's
            for line in (folder / NAME).read_text("ascii", "replace").splitlines():
                if len(words := line.split()) == 3:
                    self._lines[words[1]].add((words[0], words[2]))

    def vouches_for(self, path: Path) -> bool:
        """Whether a file is as we wrote it."""
        hashes = {line[0] for line in self._lines.get(self._name(path), ())}
        return bool(hashes) and path.is_file() and _hash(path) in hashes

    def companions_of(self, path: Path) -> set[Path]:
        """The files beside an output that have been written with it."""
        main = self._name(path)
        names = (name for name, lines in self._lines.items() if any(line[1] == main for line in lines))
        return {self._folder / Path(unquote(name, errors="surrogateescape")).name for name in names}

    def add(self, paths: Iterable[Path], main: Path | None = None, *, content: Path | None = None) -> None:
        """List finished files, or one that is about to get the `content` of another."""
        with contextlib.suppress(OSError), (self._folder / NAME).open("a", encoding="ascii") as file:
            for path in paths:
                name, line = self._name(path), (_hash(content or path), _quoted(main.name) if main else ".")
                if line not in self._lines[name]:
                    file.write(f"{line[0]} {name} {line[1]}\n")

    def _name(self, path: Path) -> str:
        return _quoted(path.relative_to(self._folder).as_posix())


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def _quoted(name: str) -> str:
    return quote(name, errors="surrogateescape")


def is_replaceable(path: Path) -> bool:
    """Whether writing here loses nothing: there is no file, an empty one, or our own unedited output."""
    with writing(path):
        if not is_there(path):
            return True
        return path.is_file() and (not path.stat().st_size or Ledger(path.parent).vouches_for(path))


def name_aside(path: Path) -> Path:
    """For NAME.csv, this is NAME.kept-1.csv, or the next free number."""
    return unused(path.parent, f"{path.stem}.kept", path.suffix)


def announce_aside(path: Path, kept: Path) -> None:
    """Say where an earlier file or folder has gone."""
    _log.warning("Warning: the earlier %s may hold your own work, so it is kept as %s.", path.name, kept)


def set_aside_together(paths: Iterable[Path], home: Path) -> None:
    """Move files from inside `home` to a new folder, home/kept-N, where no reader takes them for results."""
    paths = list(paths)
    if not paths:
        return
    with writing(home):
        folder = unused(home, "kept")
        moves = [(path, folder / path.relative_to(home)) for path in paths]
        for _, kept in moves:
            kept.parent.mkdir(parents=True, exist_ok=True)
        rename_together(moves)
    announce_kept(folder)


def announce_kept(folder: Path) -> None:
    """Say where some earlier files have gone."""
    _log.warning(
        "Warning: earlier files in %s may hold your own work, so they are kept in %s.", folder.parent, folder
    )


def remove(path: Path) -> None:
    """Take away an outdated output, if it is there."""
    with writing(path):
        if is_replaceable(path):
            path.unlink(missing_ok=True)
        else:
            kept = name_aside(path)
            rename(path, kept)
            announce_aside(path, kept)
