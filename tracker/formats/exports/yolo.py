"""A YOLO data set: images/, labels/ and data.yaml."""

import json
import re
from pathlib import Path

import numpy as np

from tracker.drawing.overlay import Exposure
from tracker.errors import OutputError
from tracker.files import (
    STANDARD_OUTPUT,
    OutputPaths,
    is_replaceable,
    set_aside_together,
    write_bytes,
    write_text,
    writing,
)
from tracker.opencv import cv2
from tracker.records import DEFAULT_LABEL, TrackedFrame

_SIGNATURE = "# Written by kcf-tracker. A new export to this folder replaces it.\n"
_FRAME_FILE = re.compile(r"frame_\d{6,}\.(jpg|png|txt)")


class YoloOutput:
    """Leaves out a frame in which any target is lost, since training would take the target for background."""

    def __init__(self, folder: Path, paths: OutputPaths) -> None:
        if folder == STANDARD_OUTPUT:
            raise OutputError("a YOLO data set is a folder: write yolo:FOLDER")
        self._index, self._images, self._labels = (
            folder / name for name in ("data.yaml", "images", "labels")
        )
        self._classes: dict[str, int] = {}
        self._exposure = Exposure()
        self._started = False
        with writing(folder):
            paths.reserve(self._index if folder.exists() else folder)
            existing = [*self._images.glob("*"), *self._labels.glob("*")]
            for path in existing:
                paths.check_not_input(path)
            ours = self._index.exists() and self._index.read_bytes().startswith(_SIGNATURE.encode())
            if not ours and (existing or self._index.exists()):
                raise OutputError(f"{folder} holds another data set: choose a new or empty folder")

    def write(self, frame: TrackedFrame) -> None:
        if not self._started and (frame.targets or not self._index.exists()):
            self._start()
        if not (frame.targets and all(target.found for target in frame.targets)):
            return
        size = np.array(frame.image.shape[1::-1])
        rows = []
        for target in frame.targets:
            low, high = (np.reshape(target.box.xyxy, (2, 2)) / size).clip(0, 1)
            if (high > low).all():
                numbers = " ".join(f"{value:.6f}" for value in (*(low + high) / 2, *(high - low)))
                rows.append(f"{self._class_of(target.label or DEFAULT_LABEL)} {numbers}\n")
        name, deep = f"frame_{frame.index:06d}", frame.image.dtype == np.uint16
        suffix, image = (".png", frame.image) if deep else (".jpg", self._exposure(frame.image))
        picture, labels = self._images / (name + suffix), self._labels / f"{name}.txt"
        try:
            write_bytes(picture, cv2.imencode(suffix, image)[1].tobytes())
            write_text(labels, "".join(rows))
        except OutputError:
            for path in (picture, labels):  # an image without its labels would count as background
                path.unlink(missing_ok=True)
            raise

    def close(self) -> None:
        """Every file is complete as soon as it is written."""

    def _start(self) -> None:
        """Make the folders, and drop an earlier export's frames. An edited one is set aside whole."""
        self._started = True
        home = self._index.parent
        with writing(home):
            for folder in (self._images, self._labels):
                folder.mkdir(parents=True, exist_ok=True)
            files = [*self._images.iterdir(), *self._labels.iterdir()]
            earlier = [path for path in files if _FRAME_FILE.fullmatch(path.name)]
            edited = {path.stem for path in earlier if not is_replaceable(path)}
            kept = [path for path in earlier if path.stem in edited]
            if self._index.exists() and (kept or not is_replaceable(self._index)):
                kept.append(self._index)  # it names the labels' classes
            set_aside_together(kept, home)
            for path in earlier:
                path.unlink(missing_ok=True)
        self._write_index()

    def _class_of(self, label: str) -> int:
        if label not in self._classes:
            self._classes[label] = len(self._classes)
            self._write_index()
        return self._classes[label]

    def _write_index(self) -> None:
        # A JSON list is YAML too, and keeps a label such as `no` or `a: b` as text.
        printable = ["".join(filter(str.isprintable, label)) for label in self._classes]
        names = json.dumps(printable, ensure_ascii=False)
        write_text(
            self._index, f"{_SIGNATURE}train: images\nval: images\nnc: {len(printable)}\nnames: {names}\n"
        )
