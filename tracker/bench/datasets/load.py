"""Finding the sequences of a data set, whatever its layout."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tracker.base.errors import InputError, SourceError
from tracker.base.tables.delimited import decode, read_bytes
from tracker.bench.datasets import otb
from tracker.bench.datasets.folders import has_ground_truth, read_folder
from tracker.bench.datasets.sequence import Entry, Sequence
from tracker.bench.datasets.uav123 import find_uav123
from tracker.bench.datasets.videos import find_videos, list_videos, video_entry
from tracker.media.images import images_among, natural_key

_NO_SEQUENCES = ("__MACOSX", "img", "color")
_DEEPEST = 3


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
    entries = _discover(path, 0, bool(only)) if path.is_dir() else [video_entry(path)]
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
            f"{path} holds no sequence: expected the layout of OTB, UAV123, DTB70, TLP, TC128, LaSOT, "
            "GOT-10k or VOT, or a video with a ground-truth file of the same name"
        )
    return Dataset(path, list(sequences.values()), failures)


def _expand(name: str) -> set[str]:
    word = re.sub(r"[\W_]", "", name.upper())
    if word == "OTB50":
        raise InputError(f"{name} is used for two different lists: say OTB-2013 or TB-50")
    lists = {item.replace("-", ""): item for item in otb.LISTS} | {"TB100": "OTB-100", "OTB2015": "OTB-100"}
    return otb.members(lists[word]) if word in lists else {otb.plain_name(name)}


def _discover(folder: Path, depth: int, by_name: bool) -> Iterator[Entry]:
    """The sequences in a folder that lies `depth` levels inside the data set.

    A user who chooses sequences `by_name` may also choose from outside LaSOT's test set.
    """
    try:
        children = sorted((path for path in folder.iterdir() if path.name[0] != "."), key=natural_key)
    except OSError as error:
        yield folder.name, partial(_refuse, f"cannot read {error.filename}: {error.strerror}")
        return
    numbered = sum(image.stem.isdecimal() for image in images_among(children))
    has_frames = (
        (folder / "img").is_dir() or (folder / "color").is_dir() or numbered > len(list_videos(folder))
    )
    if entries := find_uav123(folder) or (not has_frames and find_videos(folder, depth > 0)):
        yield from entries
    elif has_ground_truth(folder):
        yield folder.name, partial(read_folder, folder)
    elif has_frames and depth:
        yield folder.name, partial(_refuse, f"{folder} has frames but no ground-truth file")
    elif depth < _DEEPEST:
        listed = [folder / name for name in _read_names(folder / "list.txt")]
        folders = [path for path in children if path.is_dir() and path.name not in _NO_SEQUENCES]
        inside = (entry for child in listed or folders for entry in _discover(child, depth + 1, by_name))
        yield from inside if by_name else _test_set(inside, folder / "testing_set.txt")


def _test_set(entries: Iterator[Entry], listing: Path) -> Iterator[Entry]:
    """The entries that LaSOT's list names, or all if there is no list. It gives names, and not paths."""
    names = _read_names(listing)
    missing = dict.fromkeys(names)
    for name, read in entries:
        if name in names or not names:
            missing.pop(name, None)
            yield name, read
    if missing:
        cause = f"{len(missing)} of its {len(names)} sequences are missing, such as {next(iter(missing))}"
        yield listing.name, partial(_refuse, cause)


def _read_names(listing: Path) -> list[str]:
    """The lines of a file that need not exist."""
    lines = decode(listing, read_bytes(listing)).splitlines() if listing.is_file() else []
    return [line.strip() for line in lines if line.strip()]


def _refuse(cause: str) -> list[Sequence]:
    raise InputError(cause)
