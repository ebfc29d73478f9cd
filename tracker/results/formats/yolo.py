"""A YOLO data set: images/, labels/ and data.yaml."""

import json
from pathlib import Path

import numpy as np

from tracker.base.errors import OutputError
from tracker.base.files import OutputPaths, write_text, writing
from tracker.base.records import DEFAULT_LABEL, TrackedFrame
from tracker.results.formats.dataset import (
    PARTS,
    SIGNATURE,
    DatasetFolder,
    image_name,
    in_view,
    is_example,
    training_count,
)
from tracker.results.formats.options import ExportOptions

_INDEX = "data.yaml"


class YoloOutput:
    """Every file is complete as soon as it is written. The frames to hold out move to val/ at the end."""

    def __init__(self, folder: Path, paths: OutputPaths, options: ExportOptions) -> None:
        self._folder = DatasetFolder(folder, paths, [_INDEX])
        self._options = options
        self._train, self._val = PARTS if options.split else ("", "")
        self._classes: dict[str, int] = {}
        self._names: list[str] = []

    def write(self, frame: TrackedFrame) -> None:
        if self._folder.is_due(frame):
            files = (*self._files(self._train, "any"), *self._files(self._val, "any"))
            self._folder.start(*(path.parent for path in files))
            self._write_index()
        if not is_example(frame, self._options.every):
            return
        size, rows = frame.image.shape[1::-1] * 2, []
        for target, box in in_view(frame):
            numbers = " ".join(f"{value:.6f}" for value in np.divide((*box.center, box.w, box.h), size))
            rows.append(f"{self._class_of(target.label or DEFAULT_LABEL)} {numbers}\n")
        picture, labels = self._files(self._train, image_name(frame))
        try:
            self._folder.write_image(picture, frame.image)
            write_text(labels, "".join(rows))
        except OutputError:
            for path in (picture, labels):  # an image without its labels would count as background
                path.unlink(missing_ok=True)
            raise
        self._names.append(picture.name)

    def close(self) -> None:
        names, self._names = self._names, []
        if self._folder.started:
            for name in names[training_count(len(names), self._options.split) :]:
                for old, new in zip(
                    self._files(self._train, name), self._files(self._val, name), strict=True
                ):
                    with writing(new):
                        old.rename(new)

    def _files(self, part: str, name: str) -> tuple[Path, Path]:
        """Where an image and its labels go."""
        home = self._folder.path
        return home / "images" / part / name, (home / "labels" / part / name).with_suffix(".txt")

    def _class_of(self, label: str) -> int:
        if label not in self._classes:
            self._classes[label] = len(self._classes)
            self._write_index()
        return self._classes[label]

    def _write_index(self) -> None:
        # A JSON list is YAML too, and keeps a label such as `no` or `a: b` as text.
        printable = ["".join(filter(str.isprintable, label)) for label in self._classes]
        names = json.dumps(printable, ensure_ascii=False)
        train, val = (Path("images", part).as_posix() for part in (self._train, self._val))
        text = f"# {SIGNATURE}\ntrain: {train}\nval: {val}\nnc: {len(printable)}\nnames: {names}\n"
        write_text(self._folder.path / _INDEX, text)
