"""A COCO data set: a folder of images and their annotations, or the annotations alone."""

import json
from pathlib import Path
from typing import Any

from tracker.base.files import Drafts
from tracker.results.answers import TrackedFrame
from tracker.results.drawing.overlay import Exposure
from tracker.results.formats import dataset
from tracker.results.formats.options import Classes, ExportOptions

_WHOLE, *_SPLIT = _INDEXES = [f"{name}.json" for name in ("annotations", *dataset.PARTS)]


class CocoOutput:
    """Images are written as they come, and the annotations when the run ends. Ids count from 1."""

    def __init__(self, path: Path, drafts: Drafts, options: ExportOptions) -> None:
        alone = path.suffix.lower() == ".json"
        self._folder = None if alone else dataset.claim_folder(path, drafts, _INDEXES)
        paths = [path.with_suffix(f".{name}") for name in _SPLIT] if options.split else [path]
        self._files = [drafts.file(path) for path in paths] if alone else []
        self._options, self._classes, self._exposure = options, Classes(options.labels), Exposure()
        self._examples, self._started = dataset.Examples(options.every), False
        self._images: list[dict[str, Any]] = []
        self._annotations: list[dict[str, Any]] = []

    def write(self, frame: TrackedFrame) -> None:
        self._started = True
        if not self._examples.takes(frame):
            return
        name, (height, width) = dataset.image_name(frame), frame.image.shape[:2]
        if self._folder:
            self._folder.write(f"images/{name}", dataset.encoded(name, self._exposure(frame.image)))
        self._images.append({"id": frame.index + 1, "file_name": name, "width": width, "height": height})
        for target, box in dataset.in_view(frame):
            self._annotations.append(
                {
                    "id": len(self._annotations) + 1,
                    "image_id": frame.index + 1,
                    "category_id": self._classes.number(target.label) + 1,
                    "bbox": [round(value, 3) for value in box],
                    "area": round(box.w * box.h, 3),
                    "iscrowd": 0,
                    "segmentation": [],
                    "track_id": target.id,
                }
            )

    def close(self) -> None:
        if not self._started:
            return
        images, split = self._images, self._options.split
        cut = self._examples.training_count(len(images), split)
        parts = dict(zip(_SPLIT, (images[:cut], images[cut:]), strict=True)) if split else {_WHOLE: images}
        for file, part in zip(self._files, parts.values(), strict=False):
            file.write(self._index(part))
        if self._folder:
            self._folder.make("images")
            for name, part in parts.items():
                self._folder.write(name, self._index(part))
            self._folder.whole = True

    def _index(self, images: list[dict[str, Any]]) -> bytes:
        ids = {image["id"] for image in images}
        names = enumerate(self._classes.names, 1)
        document = {
            "info": {"description": dataset.SIGNATURE},
            "licenses": [],
            "categories": [{"id": id, "name": name, "supercategory": ""} for id, name in names],
            "images": images,
            "annotations": [each for each in self._annotations if each["image_id"] in ids],
        }
        return f"{json.dumps(document)}\n".encode()
