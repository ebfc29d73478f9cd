"""A folder of YOLO label files, with one for each frame that has detections."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import yaml

from tracker.base.errors import InputError, SourceError
from tracker.base.tables.delimited import decode
from tracker.runs.finding.detectors import Look, within_picture
from tracker.runs.finding.found import Detections
from tracker.runs.tracks.footage import Footage

_NAME_LISTS = "classes.txt", "obj.names", "data.yaml"
_NUMBERED = re.compile(r"(.*?)(\d+)")


def label_files(folder: Path) -> list[Path]:
    """Those in a folder or, if it has one, in its folder of labels."""
    folder = folder / "labels" if (folder / "labels").is_dir() else folder
    return sorted(
        path for path in folder.rglob("*.txt") if path.name not in _NAME_LISTS and path.name[0] != "."
    )


def from_folder(folder: Path, footage: Footage) -> tuple[Look, int]:
    """The detections of the footage's frames, and the usual step between the frames that have any."""
    files, names, size = _by_frame(folder, footage), _class_names(folder), footage.shape[1::-1]

    def look(index: int, image: np.ndarray) -> Detections | None:
        return within_picture(_read(files[index], names, size), size) if index in files else None

    return look, int(np.median(np.diff(sorted(files)))) if len(files) > 1 else 1


def _by_frame(folder: Path, footage: Footage) -> dict[int, Path]:
    """A file has the name of an image, or ends in a frame's number."""
    files = label_files(folder)
    images = {path.stem: frame for frame, path in enumerate(footage.files[: footage.count])}
    if len(images) > 1 and (named := {images[path.stem]: path for path in files if path.stem in images}):
        return named
    groups: dict[str, dict[int, Path]] = {}
    for path in files:
        if match := _NUMBERED.fullmatch(path.stem):
            groups.setdefault(match[1], {})[int(match[2])] = path
    own = f"{Path(footage.name).stem}_"  # As Ultralytics names them, and it counts from 1.
    if own not in groups and len(groups) != 1:
        raise InputError(f"{folder} has no label files of this video, such as {own}1.txt or frame_000000.txt")
    prefix = own if own in groups else next(iter(groups))
    numbers = groups[prefix]
    from_one = min(numbers) > 0 and (prefix == own or max(numbers) == footage.count)
    if not (from_one or prefix == "frame_" or min(numbers) == 0):
        raise InputError(
            f"the files in {folder} could count frames from 0 or 1: name them {own}N.txt, from 1"
        )
    if max(numbers) - from_one >= footage.count:
        raise InputError(f"{numbers[max(numbers)]} is past the video's {footage.count:,} frames")
    return {number - from_one: path for number, path in numbers.items()}


def _class_names(folder: Path) -> list[str]:
    """From the first list in the folder or beside it. Without one, a class is called by its number."""
    for path in (home / name for home in (folder, folder.parent) for name in _NAME_LISTS):
        if path.is_file() and path.suffix != ".yaml":
            return [line.strip() for line in _text(path).splitlines()]
        if path.is_file():
            try:
                names = yaml.safe_load(_text(path))["names"]
                return [str(names[number]) for number in range(len(names))]
            except (yaml.YAMLError, KeyError, TypeError):
                raise InputError(f"{path} does not list the names of the classes") from None
    return []


def _read(path: Path, names: Sequence[str], size: tuple[int, ...]) -> Detections:
    """A line has a class, a centre and a size as shares of the picture, and perhaps a score and an id."""
    rows = []
    for number, line in enumerate(_text(path).splitlines(), 1):
        try:
            values = [float(cell) for cell in line.split()]
            if values and not (5 <= len(values) <= 7 and values[0].is_integer() and values[0] >= 0):
                raise ValueError
            if not all(-0.5 <= share <= 1.5 for share in values[1:5]):
                raise ValueError
        except ValueError:
            form = "a class, and a box's centre and size as shares of the picture"
            raise InputError(f"{path}, line {number}: expected {form}") from None
        if values:
            rows.append([*values[:5], min(values[5], 1) if len(values) > 5 else 1])
    table = np.reshape(rows, (-1, 6))
    centres, sides = table[:, 1:3] * size, table[:, 3:5] * size
    labels = tuple(names[one] if one < len(names) else str(one) for one in table[:, 0].astype(int).tolist())
    return Detections(np.hstack([centres - sides / 2, sides]), table[:, 5], labels)


def _text(path: Path) -> str:
    try:
        return decode(path, path.read_bytes())
    except OSError as error:
        raise SourceError(f"cannot read {path}: {error.strerror}") from error
