"""MOTChallenge rows, alone or in the zip file that CVAT imports."""

import io
import zipfile
from collections.abc import Iterator
from pathlib import Path

from tracker.base.files import Output, write_bytes
from tracker.base.records import DEFAULT_LABEL, TrackedFrame
from tracker.results.formats.numbers import decimal, one_based
from tracker.results.formats.rows import RowOutput

ROWS_IN_ZIP, LABELS_IN_ZIP = "gt/gt.txt", "gt/labels.txt"


def open_mot(path: Path) -> Output:
    """The output that suits the file's suffix."""
    return _ZipOutput(path) if path.suffix.lower() == ".zip" else RowOutput(path, _Rows())


class _Rows:
    """Frames, pixels and classes count from 1. A lost target has no row, so each row is fully visible."""

    def __init__(self) -> None:
        self.classes: dict[str, int] = {}

    def __call__(self, frame: TrackedFrame) -> Iterator[str]:
        for target in frame.targets:
            if target.found:
                label = " ".join(target.label.split()) or DEFAULT_LABEL  # on one line, for labels.txt
                number = self.classes.setdefault(label, len(self.classes) + 1)
                box, confidence = one_based(target.box), decimal(target.confidence, 4)
                yield f"{frame.index + 1},{target.id},{box},{confidence},{number},1,-1\n"


class _ZipOutput:
    """The rows and the names of their classes, written when the run ends."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._rows = _Rows()
        self._frames: list[str] = []

    def write(self, frame: TrackedFrame) -> None:
        self._frames.append("".join(self._rows(frame)))

    def close(self) -> None:
        if not self._frames or (not self._rows.classes and self._path.exists()):
            return
        data = io.BytesIO()
        with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(ROWS_IN_ZIP, "".join(self._frames))
            archive.writestr(LABELS_IN_ZIP, "\n".join(self._rows.classes).encode(errors="replace"))
        write_bytes(self._path, data.getvalue())
