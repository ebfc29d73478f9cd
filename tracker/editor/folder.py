"""The folder that the editor was started in. A page can name the files in it, and no others."""

import os
from pathlib import Path

from msgspec import Struct

from tracker.base.errors import InputError
from tracker.media.images import IMAGE_SUFFIXES, TIFF_SUFFIXES, natural_key
from tracker.media.videofile import VIDEO_SUFFIXES

_SUFFIXES = {"videos": {*VIDEO_SUFFIXES, *TIFF_SUFFIXES, ".gif"}, "tables": {".csv", ".tsv", ".txt", ".onnx"}}


class Entry(Struct):
    """Something to choose, or a `folder` to go into, by its path from the top folder."""

    name: str
    path: str
    folder: bool = False


class Folder:
    """Links are followed, so one that leads out of the folder is refused."""

    def __init__(self, top: Path) -> None:
        self._top = top.resolve()

    def check(self, path: Path) -> Path:
        """The path, if it lies within."""
        if not self._holds(path):
            raise InputError("the editor opens only files in the folder that it was started in")
        return path

    def file(self, name: str, kind: str) -> Path:
        """One that `entries` would list."""
        path = self.check(self._top / name)
        if not (path.suffix.lower() in _SUFFIXES[kind] and os.path.isfile(path)):  # noqa: PTH113
            raise InputError(f"{name} is not among the {kind} in that folder")
        return path

    def source(self, name: str) -> Path:
        """A video, a stack or a folder of pictures."""
        path = self.check(self._top / name)
        return path if os.path.isdir(path) else self.file(name, "videos")  # noqa: PTH112

    def entries(self, name: str, kind: str) -> list[Entry]:
        """The way up, the folders and the files of a kind, in a folder."""
        folder = self.check(self._top / name).resolve()
        try:
            paths = [path for path in folder.iterdir() if path.name[0] != "." and self._holds(path)]
            paths = sorted(paths, key=natural_key)
            entries = [self._entry(path.name, path, True) for path in paths if path.is_dir()]
            suffixes = _SUFFIXES[kind]
        except (OSError, KeyError):
            raise InputError(f"cannot list the {kind} in {name}") from None
        entries += [self._entry(path.name, path) for path in paths if path.suffix.lower() in suffixes]
        if folder == self._top:  # Its project would lie beside it, and so outside.
            return entries
        if kind == "videos" and sum(path.suffix.lower() in IMAGE_SUFFIXES for path in paths) > 1:
            entries.insert(0, self._entry("All the pictures here, as one video", folder))
        return [self._entry("..", folder.parent, True), *entries]

    def _holds(self, path: Path) -> bool:
        return "\0" not in str(path) and Path(os.path.realpath(path)).is_relative_to(self._top)

    def _entry(self, name: str, path: Path, folder: bool = False) -> Entry:
        return Entry(shown(name), shown(path.relative_to(self._top).as_posix()), folder)


def shown(text: str) -> str:
    """A file's name may hold bytes that are not Unicode, and JSON cannot."""
    return text.encode(errors="replace").decode()
