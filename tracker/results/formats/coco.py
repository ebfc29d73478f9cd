"""A COCO data set: a folder of images and their annotations, or the annotations alone."""

import json
from pathlib import Path
from typing import Any

from tracker.base.files import OutputPaths, write_text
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

_WHOLE, *_SPLIT = _INDEXES = [f"{name}.json" for name in ("annotations", *PARTS)]


class CocoOutput:
    """Images are written as they come, and the annotations when the run ends. Ids count from 1."""

    def __init__(self, path: Path, paths: OutputPaths, options: ExportOptions) -> None:
        self._folder: DatasetFolder | None = None
        if path.suffix.lower() == ".json":
            files = [path.with_suffix(f".{name}") for name in _SPLIT] if options.split else [path]
            self._files = [paths.reserve(file) for file in files]
        else:
            self._folder = DatasetFolder(path, paths, _INDEXES)
            self._files = [path / name for name in (_SPLIT if options.split else [_WHOLE])]
        self._options = options
        self._had_box = False
        self._classes: dict[str, int] = {}
        self._images: list[dict[str, Any]] = []
        self._annotations: list[dict[str, Any]] = []

    def write(self, frame: TrackedFrame) -> None:
        self._had_box |= bool(frame.targets)
        if self._folder and self._folder.is_due(frame):
            self._folder.start(self._folder.path / "images")
            for file in self._files:  # so that the folder is known for ours even if the run is killed
                self._write_index(file, [])
        if not is_example(frame, self._options.every):
            return
        name, (height, width) = image_name(frame), frame.image.shape[:2]
        if self._folder:
            self._folder.write_image(self._folder.path / "images" / name, frame.image)
        self._images.append({"id": frame.index + 1, "file_name": name, "width": width, "height": height})
        for target, box in in_view(frame):
            category = self._classes.setdefault(target.label or DEFAULT_LABEL, len(self._classes) + 1)
            self._annotations.append(
                {
                    "id": len(self._annotations) + 1,
                    "image_id": frame.index + 1,
                    "category_id": category,
                    "bbox": [round(value, 3) for value in box],
                    "area": round(box.w * box.h, 3),
                    "iscrowd": 0,
                    "segmentation": [],
                    "track_id": target.id,
                }
            )

    def close(self) -> None:
        if not self._had_box:
            return
        images = self._images
        cut = training_count(len(images), self._options.split)
        for file, part in zip(self._files, (images[:cut], images[cut:]), strict=False):
            self._write_index(file, part)

    def _write_index(self, file: Path, images: list[dict[str, Any]]) -> None:
        ids = {image["id"] for image in images}
        document = {
            "info": {"description": SIGNATURE},
            "licenses": [],
            "categories": [
                {"id": id, "name": name, "supercategory": ""} for name, id in self._classes.items()
            ],
            "images": images,
            "annotations": [each for each in self._annotations if each["image_id"] in ids],
        }
        write_text(file, json.dumps(document) + "\n")
