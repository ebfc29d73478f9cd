"""A reader for each layout that gives every sequence a folder of its own."""

import re
from collections.abc import Callable
from pathlib import Path

import numpy as np

from tracker.base.errors import InputError
from tracker.base.tables.delimited import read_table
from tracker.bench.datasets import otb
from tracker.bench.datasets.sequence import ZERO_BASED, Sequence, mark_absent, numbered_between, read_boxes
from tracker.media.annotations import ONE_BASED, check_row_count, otb_files, otb_targets
from tracker.media.images import list_images, natural_key

_TRUTH = re.compile(r"groundtruth(_\w+)?\.(txt|csv)", re.IGNORECASE)
_TC128_RANGE = "[!.]*_frames.txt"
_TLP_COLUMNS = 6
_DTB70_FIRST_IMAGE = "img/00001.*"
# Files with a number for each frame, and whether one above 0 marks an absent target or a present one.
_ABSENCE_FLAGS = {
    "full_occlusion.txt": True,
    "out_of_view.txt": True,
    "absence.label": True,
    "cover.label": False,
}


def truth_files(folder: Path) -> list[Path]:
    """The files named groundtruth.txt, groundtruth_ID.txt or the like."""
    return sorted((path for path in folder.iterdir() if _TRUTH.fullmatch(path.name)), key=natural_key)


def has_ground_truth(folder: Path) -> bool:
    """Whether `read_folder` has a reader for it."""
    return bool(otb_files(folder) or truth_files(folder)) or _is_tc128(folder)


def read_folder(folder: Path) -> list[Sequence]:
    """A sequence for each target in the folder."""
    return next(read for matches, read in _LAYOUTS if matches(folder))(folder)


def _is_tlp(folder: Path) -> bool:
    truth = folder / "groundtruth_rect.txt"
    rows = read_table(truth).rows if truth.is_file() else []
    return bool(rows) and len(rows[-1].cells) == _TLP_COLUMNS


def _read_tlp(folder: Path) -> list[Sequence]:
    return _with_otb_files(folder, "TLP")


def _is_dtb70(folder: Path) -> bool:
    """It has OTB's files, and some of its names, such as Car4, but shorter clips with longer numbers."""
    if not (otb_files(folder) and any(folder.glob(_DTB70_FIRST_IMAGE))):
        return False
    namesake = otb.targets().get(otb.plain_name(folder.name))
    return not namesake or len(list_images(folder / "img")) < namesake.frames


def _read_dtb70(folder: Path) -> list[Sequence]:
    return _with_otb_files(folder, "DTB70")


def _read_otb(folder: Path) -> list[Sequence]:
    sequences = []
    for target in otb_targets(folder):
        facts = otb.targets().get(otb.plain_name(target.name))
        # The official targets keep their few rows of zeros, which every toolkit scores as misses.
        boxes = target.boxes if facts else mark_absent(target.boxes)
        sequences.append(Sequence(target.name, "OTB", boxes, ONE_BASED, target.images, facts=facts))
    return sequences


def _is_tc128(folder: Path) -> bool:
    return (folder / "img").is_dir() and any(folder.glob(_TC128_RANGE))


def _read_tc128(folder: Path) -> list[Sequence]:
    span = min(folder.glob(_TC128_RANGE))
    numbers = _read_numbers(span)
    if len(numbers) != 2:
        raise InputError(f"{span} has {len(numbers)} values: expected the first and the last frame")
    first, last = numbers
    truth = span.with_name(span.name.removesuffix("_frames.txt") + "_gt.txt")
    boxes = read_boxes(truth, ONE_BASED)
    check_row_count(truth, len(boxes), int(last - first) + 1, span)
    images = numbered_between(list_images(folder / "img"), first, last)
    check_row_count(truth, len(boxes), len(images), folder / "img")
    return [Sequence(folder.name, "TC128", boxes, ONE_BASED, images)]


def _read_lasot(folder: Path) -> list[Sequence]:
    return _with_truth_files(folder, "LaSOT", folder / "img", ONE_BASED)


def _is_got10k(folder: Path) -> bool:
    return any((folder / name).exists() for name in ("meta_info.ini", "absence.label", "cover.label"))


def _read_got10k(folder: Path) -> list[Sequence]:
    return _with_truth_files(folder, "GOT-10k", folder, ZERO_BASED)


def _read_vot(folder: Path) -> list[Sequence]:
    return _with_truth_files(
        folder, "VOT", folder / "color" if (folder / "color").is_dir() else folder, ZERO_BASED
    )


# The first that matches is used.
_LAYOUTS: list[tuple[Callable[[Path], object], Callable[[Path], list[Sequence]]]] = [
    (_is_tlp, _read_tlp),
    (_is_dtb70, _read_dtb70),
    (otb_files, _read_otb),
    (_is_tc128, _read_tc128),
    (lambda folder: (folder / "img").is_dir(), _read_lasot),
    (_is_got10k, _read_got10k),
    (truth_files, _read_vot),
]


def _with_otb_files(folder: Path, layout: str) -> list[Sequence]:
    return [
        Sequence(target.name, layout, mark_absent(target.boxes), ONE_BASED, target.images)
        for target in otb_targets(folder)
    ]


def _with_truth_files(folder: Path, layout: str, frames: Path, origin: np.ndarray) -> list[Sequence]:
    sequences, truths, images = [], truth_files(folder), list_images(frames)
    for truth in truths:
        boxes = read_boxes(truth, origin)
        if len(boxes) == 1 < len(images):
            raise InputError(
                f"{truth} has the first box only, as in a test split, so it cannot be scored here"
            )
        if images or frames != folder:
            check_row_count(truth, len(boxes), len(images), frames)
        for name, absent in _ABSENCE_FLAGS.items():
            if (folder / name).is_file():
                boxes[(_read_flags(folder / name, len(boxes)) > 0) == absent] = np.nan
        suffix = truth.stem[len("groundtruth") :] if len(truths) > 1 else ""
        sequences.append(Sequence(folder.name + suffix, layout, boxes, origin, images))
    return sequences


def _read_flags(path: Path, count: int) -> np.ndarray:
    flags = _read_numbers(path)
    if len(flags) != count:
        raise InputError(f"{path} has {len(flags)} values but the ground truth has {count} rows")
    return np.array(flags)


def _read_numbers(path: Path) -> list[float]:
    """Every number in a file, whether they stand in a row or a column."""
    numbers = []
    for row in read_table(path).rows:
        numbers += [row.number(column) for column in range(len(row.cells))]
        if np.isnan(numbers[-len(row.cells) :]).any():
            raise row.error("a number is missing")
    return numbers
