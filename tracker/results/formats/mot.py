"""MOTChallenge rows, as text for TrackEval or in the zip file that CVAT imports."""

import csv
import io
import re
import zipfile
from collections.abc import Mapping
from pathlib import Path

from tracker.base.files import STANDARD_OUTPUT, Drafts
from tracker.results.answers import TargetResult, TrackedFrame
from tracker.results.formats.marks import as_cell
from tracker.results.formats.options import Classes
from tracker.results.formats.spelling import decimal, one_based

ROWS_IN_ZIP, LABELS_IN_ZIP = "gt/gt.txt", "gt/labels.txt"


def names_beside(path: Path) -> Path:
    """Where the labels of a text file's targets are listed."""
    return path.with_name(f"{path.stem}.labels.txt")


def is_named_as_truth(path: Path) -> bool:
    """Whether a text file is in a folder gt, or has that word in its name."""
    return path.parent.name == "gt" or "gt" in re.split(r"[\W_]", path.stem.lower())


class MotOutput:
    """Frames, ids and classes count from 1. A lost target has no row, so each row is fully visible.

    Text is for TrackEval: pixels count from 1, and the class is 1, since it scores no other. In ground truth,
    the seventh column says whether a row counts, and in results it is the confidence. The zip file is as CVAT
    writes it, with pixels from 0 and no tenth column.
    """

    def __init__(self, path: Path, drafts: Drafts, labels: Mapping[int, str]) -> None:
        zipped = path.suffix.lower() == ".zip"
        self._file = drafts.file(path, grows=not zipped)
        self._is_truth = is_named_as_truth(path)
        self._shift = int(0 in labels)  # readers take id 0 for boxes without a track
        self._classes = Classes(labels) if zipped else None
        self._held: list[str] = []
        self._names = {id + self._shift: label for id, label in labels.items() if label}
        named = self._names and not zipped and path != STANDARD_OUTPUT and self._file.target
        self._names_file = drafts.companion(self._file, names_beside(path)) if named else None

    def write(self, frame: TrackedFrame) -> None:
        rows = "".join(
            f"{frame.index + 1},{target.id + self._shift},{self._values(target)}\n"
            for target in frame.targets
            if target.found
        )
        (self._held.append if self._classes else self._file.write_text)(rows)

    def _values(self, target: TargetResult) -> str:
        """The columns after the id."""
        if self._classes:
            return f"{','.join(map(decimal, target.box))},1,{self._classes.number(target.label) + 1},1"
        return f"{one_based(target.box)},{1 if self._is_truth else decimal(target.confidence, 4)},1,1,-1"

    def close(self) -> None:
        if self._names_file:
            text = io.StringIO()
            rows = ((id, as_cell(label)) for id, label in sorted(self._names.items()))
            csv.writer(text, lineterminator="\n").writerows([("id", "label"), *rows])
            self._names_file.write_text(text.getvalue())
        if self._classes and self._held:
            data, names = io.BytesIO(), (" ".join(name.split()) for name in self._classes.names)
            with zipfile.ZipFile(data, "w") as archive:
                for name, content in ((ROWS_IN_ZIP, "".join(self._held)), (LABELS_IN_ZIP, "\n".join(names))):
                    # With no date, so that the same rows make the same file.
                    archive.writestr(
                        zipfile.ZipInfo(name), content.encode(errors="replace"), zipfile.ZIP_DEFLATED
                    )
            self._file.write(data.getvalue())
