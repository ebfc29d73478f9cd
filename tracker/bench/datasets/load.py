"""Finding the sequences of a data set, whatever its layout."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from tracker.bench.datasets import otb
from tracker.bench.datasets.sequence import Sequence, video_frames
from tracker.errors import InputError, SourceError
from tracker.formats.annotations import ONE_BASED, check_row_count, otb_files, otb_targets, read_ground_truth
from tracker.formats.table import read_table
from tracker.media.images import images_among, list_images, natural_key

_VIDEO_SUFFIXES = {".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".ogv", ".ts", ".webm", ".wmv"}
_TRUTH = re.compile(r"groundtruth(_\w+)?\.(txt|csv)", re.IGNORECASE)
_ABSENCE_FLAGS = ("full_occlusion.txt", "out_of_view.txt", "absence.label")
_ZERO_BASED = np.zeros(4)
_NO_SEQUENCES = ("__MACOSX", "img", "color")
_DEEPEST = 3

# A name, and the call that reads the sequences behind it.
_Entry = tuple[str, Callable[[], list[Sequence]]]


@dataclass(frozen=True)
class Failure:
    """A sequence that could not be read, or that one tracker could not finish."""

    sequence: str
    cause: str
    tracker: str | None = None

    def __str__(self) -> str:
        return f"{self.sequence}{f' with {self.tracker}' if self.tracker else ''}: {self.cause}"


@dataclass(frozen=True)
class Dataset:
    """The sequences that were read, and those that were not."""

    path: Path
    sequences: list[Sequence]
    failures: list[Failure]


def load_dataset(path: Path, only: tuple[str, ...] = ()) -> Dataset:
    """Read a data set, one sequence folder or one video. `only` holds names of sequences or of OTB lists."""
    path = Path(os.path.abspath(path))  # noqa: PTH100, because resolving a link would rename the sequence
    if not path.exists():
        raise SourceError(f"the data set {path} does not exist")
    wanted = set().union(*map(_expand, only))
    sequences: dict[str, Sequence] = {}
    failures = []
    entries = _discover(path, 0) if path.is_dir() else [(path.stem, partial(_read_video, path, path.stem))]
    for name, read in entries:
        key = otb.plain_name(name)
        if only and not any(key in (item, item.rpartition("-")[0]) for item in wanted):
            continue
        try:
            for sequence in read():
                if only and not wanted & {key, otb.plain_name(sequence.name)}:
                    continue
                if not sequence.visible.any():
                    raise InputError("the target is absent from every frame")
                if sequences.setdefault(otb.plain_name(sequence.name), sequence) is not sequence:
                    raise InputError("another sequence has the same name; rename one")
        except (InputError, OSError) as error:
            failures.append(Failure(name, str(error)))
    seen = {*sequences, *(otb.plain_name(failure.sequence) for failure in failures)}
    for name in only:
        if not any(_expand(name) & {key, key.rpartition("-")[0]} for key in seen):
            raise InputError(f"{path} holds no sequence called {name!r}")
    if not seen:
        raise InputError(
            f"{path} holds no sequence: expected the layout of OTB, LaSOT, GOT-10k or VOT, "
            "or a video with a ground-truth file of the same name"
        )
    return Dataset(path, list(sequences.values()), failures)


def _expand(name: str) -> set[str]:
    word = re.sub(r"[\W_]", "", name.upper())
    if word == "OTB50":
        raise InputError(f"{name} is used for two different lists: say OTB-2013 or TB-50")
    lists = {item.replace("-", ""): item for item in otb.LISTS} | {"TB100": "OTB-100", "OTB2015": "OTB-100"}
    return otb.members(lists[word]) if word in lists else {otb.plain_name(name)}


def _discover(folder: Path, depth: int) -> Iterator[_Entry]:
    """The sequences in a folder that lies `depth` levels inside the data set."""
    try:
        children = sorted((path for path in folder.iterdir() if path.name[0] != "."), key=natural_key)
        listing = (folder / "list.txt").read_bytes() if (folder / "list.txt").is_file() else b""
    except OSError as error:
        yield folder.name, partial(_refuse, f"cannot read {error.filename}: {error.strerror}")
        return
    videos = [path for path in children if path.suffix.lower() in _VIDEO_SUFFIXES]
    truths = [path for path in children if _TRUTH.fullmatch(path.name)]
    numbered = sum(image.stem.isdecimal() for image in images_among(children))
    has_frames = (folder / "img").is_dir() or (folder / "color").is_dir() or numbered > len(videos)
    if not has_frames and any(map(_truth_beside, videos)):
        for video in videos:
            # In a data set of NAME/video.mp4 and NAME/groundtruth.txt, only the folders tell clips apart.
            name = folder.name if depth and truths and len(videos) == 1 else video.stem
            yield name, partial(_read_video, video, name)
    elif otb_files(folder):
        yield folder.name, partial(_read_otb, folder)
    elif truths:
        yield folder.name, lambda: [_read_folder(folder, truth, len(truths) > 1) for truth in truths]
    elif has_frames and depth:
        yield folder.name, partial(_refuse, f"{folder} has frames but no ground-truth file")
    elif depth < _DEEPEST:
        listed = filter(None, map(str.strip, listing.decode("utf-8-sig", "replace").splitlines()))
        folders = [path for path in children if path.is_dir() and path.name not in _NO_SEQUENCES]
        for child in [folder / name for name in listed] or folders:
            yield from _discover(child, depth + 1)


def _refuse(cause: str) -> list[Sequence]:
    raise InputError(cause)


def _read_otb(folder: Path) -> list[Sequence]:
    sequences = []
    for target in otb_targets(folder):
        facts = otb.targets().get(otb.plain_name(target.name))
        # The official targets keep their few rows of zeros, which every toolkit scores as misses.
        boxes = target.boxes if facts else _mark_absent(target.boxes)
        sequences.append(Sequence(target.name, "OTB", boxes, ONE_BASED, target.images, facts=facts))
    return sequences


def _read_folder(folder: Path, truth: Path, one_of_many: bool) -> Sequence:
    """LaSOT, GOT-10k and VOT all have a groundtruth.txt, and differ in what lies beside it."""
    source = next((path for path in (folder / "img", folder / "color") if path.is_dir()), folder)
    if source.name == "img":
        layout, origin = "LaSOT", ONE_BASED
    elif any((folder / name).exists() for name in ("meta_info.ini", "absence.label", "cover.label")):
        layout, origin = "GOT-10k", _ZERO_BASED
    else:
        layout, origin = "VOT", _ZERO_BASED
    boxes, images = _mark_absent(read_ground_truth(truth)) - origin, list_images(source)
    if len(boxes) == 1 < len(images):
        raise InputError(f"{truth} has the first box only, as in a test split, so it cannot be scored here")
    if images or source != folder:
        check_row_count(truth, len(boxes), len(images), source)
    for name in _ABSENCE_FLAGS:
        boxes[_read_flags(folder / name, len(boxes)) > 0] = np.nan
    boxes[_read_flags(folder / "cover.label", len(boxes)) == 0] = np.nan
    suffix = truth.stem[len("groundtruth") :] if one_of_many else ""
    return Sequence(folder.name + suffix, layout, boxes, origin, images)


def _read_flags(path: Path, count: int) -> np.ndarray:
    """One whole number a frame, in a row or a column; NaN throughout if there is no such file."""
    if not path.is_file():
        return np.full(count, np.nan)
    flags = [row.number(column) for row in read_table(path).rows for column in range(len(row.cells))]
    if len(flags) != count:
        raise InputError(f"{path} has {len(flags)} values but the ground truth has {count} rows")
    return np.array(flags)


def _truth_beside(video: Path) -> Path | None:
    files = {path.name.casefold(): path for path in video.parent.iterdir()}
    stems = [video.stem + ending for ending in ("_gt", ".gt", "_groundtruth", "", video.suffix)]
    if sum(path.suffix.lower() in _VIDEO_SUFFIXES for path in files.values() if path.name[0] != ".") == 1:
        stems += ["groundtruth", "groundtruth_rect"]
    names = [(stem + suffix).casefold() for stem in stems for suffix in (".txt", ".csv")]
    return next((files[name] for name in names if name in files), None)


def _read_video(video: Path, name: str) -> list[Sequence]:
    truth = _truth_beside(video)
    if truth is None or truth == video:
        raise InputError(f"{video} needs to be a video with its ground truth in {video.stem}.txt or .csv")
    origin = ONE_BASED if truth.stem.lower() == "groundtruth_rect" else _ZERO_BASED
    boxes = _mark_absent(read_ground_truth(truth)) - origin
    check_row_count(truth, len(boxes), sum(1 for _ in video_frames(video)), video)
    return [Sequence(name, "video", boxes, origin, video=video)]


def _mark_absent(boxes: np.ndarray) -> np.ndarray:
    return np.where((boxes[:, 2:] > 0).all(axis=1, keepdims=True), boxes, np.nan)
