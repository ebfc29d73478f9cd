"""A YOLO data set: images/, labels/ and data.yaml."""

from pathlib import Path

import numpy as np

from tracker.base.files import Drafts
from tracker.results.answers import TrackedFrame
from tracker.results.drawing.overlay import Exposure
from tracker.results.formats import dataset
from tracker.results.formats.options import Classes, ExportOptions

_INDEX = "data.yaml"


class YoloOutput:
    """Images and labels are written as they come. The frames to hold out move to val/ at the end."""

    def __init__(self, path: Path, drafts: Drafts, options: ExportOptions) -> None:
        self._folder = dataset.claim_folder(path, drafts, [_INDEX])
        self._options, self._classes, self._exposure = options, Classes(options.labels), Exposure()
        self._train, self._val = (f"/{part}" if options.split else "" for part in dataset.PARTS)
        self._files: list[dict[str, str]] = []  # of each example, by the folder that they are in
        self._examples, self._started = dataset.Examples(options.every), False

    def write(self, frame: TrackedFrame) -> None:
        self._started = True
        if not self._examples.takes(frame):
            return
        size, rows = frame.image.shape[1::-1] * 2, []
        for target, box in dataset.in_view(frame):
            numbers = " ".join(f"{value:.6f}" for value in np.divide((*box.center, box.w, box.h), size))
            rows.append(f"{self._classes.number(target.label)} {numbers}\n")
        name = dataset.image_name(frame)
        files = {
            "images": f"images{self._train}/{name}",
            "labels": f"labels{self._train}/{Path(name).stem}.txt",
        }
        self._folder.write(files["images"], dataset.encoded(name, self._exposure(frame.image)))
        self._folder.write(files["labels"], "".join(rows).encode())
        self._files.append(files)

    def close(self) -> None:
        import yaml

        if not self._started:
            return
        for kind in ("images", "labels"):
            self._folder.make(kind + self._train)
            self._folder.make(kind + self._val)
        for files in self._files[self._examples.training_count(len(self._files), self._options.split) :]:
            for kind, name in files.items():
                self._folder.move(name, kind + self._val)
        names = self._classes.names
        index = {
            "train": f"images{self._train}",
            "val": f"images{self._val}",
            "nc": len(names),
            "names": names,
        }
        text = yaml.safe_dump(index, allow_unicode=True, sort_keys=False)
        self._folder.write(_INDEX, f"# {dataset.SIGNATURE}\n{text}".encode())
        self._folder.whole = True
