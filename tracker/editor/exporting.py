"""Exports, made in the background in a temporary folder, for the page to download."""

import contextlib
import logging
import shutil
import tempfile
import threading
import uuid
import zipfile
from pathlib import Path
from typing import Any

from msgspec import Struct

from tracker.base.errors import InputError, TrackerError
from tracker.base.files import locked, writing
from tracker.editor.background import return_freed_memory
from tracker.runs.project.project import Project

_log = logging.getLogger(__name__)

# What follows the project's name in each format's file. A data set is a folder.
FORMAT_ENDINGS = {
    "csv": ".csv",
    "jsonl": ".jsonl",
    "otb": ".txt",
    "mot": "-mot.txt",
    "cvat": "-cvat.xml",
    "yolo": "-yolo",
    "coco": "-coco",
    "motion": "-motion.csv",
    "mlt": ".mlt",
    "boxes": "-boxes.csv",
}
_PREFIX = "tracker-export-"
_ENDINGS = FORMAT_ENDINGS | {"plot": "-plot.png", "video": ".mp4"}


class Order(Struct, forbid_unknown_fields=True):
    """What to export: a format, `plot` or `video`, with the options of `Project.export`."""

    kind: str
    effect: str | None = None
    every: int = 1
    split: float = 0.0


class ExportJob:
    """One export, which starts at once.

    Attributes:
        file: What to download, once it is whole. Several files come as a zip.
    """

    def __init__(self, project: Project, order: Order, name: str) -> None:
        if order.kind not in _ENDINGS:
            raise InputError(f"there is no export {order.kind!r}: choose from {', '.join(_ENDINGS)}")
        self.progress = 0.0
        self.file: Path | None = None
        self.error: str | None = None
        self.warnings: list[str] = []
        self._cancel = threading.Event()
        self._folder = Path(tempfile.gettempdir(), f"{_PREFIX}{uuid.uuid4().hex}")
        self._held = contextlib.ExitStack()
        with writing(self._folder):
            self._held.enter_context(locked(self._folder))
            self._folder.mkdir(0o700)
        self._held.callback(shutil.rmtree, self._folder, ignore_errors=True)
        self._thread = threading.Thread(target=self._run, args=(project, order, name), daemon=True)
        self._thread.start()

    def discard(self) -> None:
        """Stop, and delete the files."""
        self._cancel.set()
        self._thread.join()
        self._held.close()

    def _run(self, project: Project, order: Order, name: str) -> None:
        try:
            self._write(project, order, name)
        except (TrackerError, OSError) as error:
            self.error = str(error)
        except Exception as error:  # the page must not wait for ever
            _log.exception("The export failed: %r", error)
            self.error = repr(error)
        return_freed_memory()

    def _write(self, project: Project, order: Order, name: str) -> None:
        if order.kind == "video":  # never the source's own name, which a download might replace
            name += "-" + "".join(filter(str.isalpha, (order.effect or "tracked").partition(":")[0]))
        folder = self._folder / "files"
        folder.mkdir()
        path = folder / (name + _ENDINGS[order.kind])
        outputs = [f"{order.kind}:{path}"] if order.kind in FORMAT_ENDINGS else []
        picture: dict[str, Any] = {} if outputs else {order.kind: path}
        self.warnings = project.export(
            *outputs,
            **picture,
            effect=order.effect,
            every=order.every,
            split=order.split,
            progress=self._report,
            cancel=self._cancel,
        )
        if self._cancel.is_set():
            return
        if list(folder.glob("[!.]*")) == [path] and path.is_file():
            self.file = path
        else:
            self.file = _zipped(folder, folder.with_name(f"{path.name.removesuffix('.txt')}.zip"))

    def _report(self, done: int, total: int) -> None:
        self.progress = done / total


def clear_abandoned_exports() -> None:
    """Delete the folders of editors that were killed. A running one holds the lock of each of its own."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with contextlib.suppress(OSError), locked(folder):
            shutil.rmtree(folder)


def _zipped(folder: Path, path: Path) -> Path:
    """Without compression, since the bulk of a data set is JPEG."""
    with zipfile.ZipFile(path, "w") as archive:
        for file in sorted(folder.rglob("[!.]*")):
            archive.write(file, file.relative_to(folder))
    shutil.rmtree(folder)
    return path
