"""The layout of UAV123, from Mueller, Smith and Ghanem, "A Benchmark and Simulator for UAV Tracking" (2016).

Ground truth is in anno/SET/NAME.txt, apart from the frames in data_seq/SET/FLIGHT. A long flight is cut into
the sequences FLIGHT_1, FLIGHT_2 and so on. The set UAV20L has whole flights, and uses UAV123's frames.
"""

import re
from functools import partial
from pathlib import Path

from tracker.base.errors import InputError
from tracker.bench.datasets.sequence import Entry, Sequence, numbered_between, read_boxes
from tracker.media.annotations import ONE_BASED, check_row_count
from tracker.media.images import list_images, natural_key

# Each set's folder of frames, and how many frames of the flight one of its frames stands for.
_SETS = {"UAV123": ("UAV123", 1), "UAV123_10fps": ("UAV123_10fps", 3), "UAV20L": ("UAV123", 1)}
# The first image of each part of a flight, at the full rate.
_STARTS = {
    "bird1": (1, 775, 1573),
    "car1": (1, 751, 1627),
    "car6": (1, 487, 1807, 2953, 3925),
    "car8": (1, 1357),
    "car16": (1, 415),
    "group1": (1, 1333, 2515, 3925),
    "group2": (1, 907, 1771),
    "group3": (1, 1567, 2827, 4369),
    "person2": (1, 1189),
    "person4": (1, 1501),
    "person5": (1, 877),
    "person7": (1, 1249),
    "person8": (1, 1075),
    "person12": (1, 601),
    "person14": (1, 847, 1813),
    "person17": (1, 1501),
    "person19": (1, 1243, 2791),
    "truck4": (1, 577),
    "uav1": (1, 1555, 2473),
}


def find_uav123(folder: Path) -> list[Entry]:
    """The sequences of the set that `folder` is the ground truth of, or of the first set that it holds."""
    sets = [folder] if folder.parent.name == "anno" else [folder / "anno" / name for name in _SETS]
    chosen = next((path for path in sets if path.name in _SETS and path.is_dir()), None)
    truths = sorted(chosen.glob("[!.]*.txt"), key=natural_key) if chosen else []
    return [(truth.stem, partial(_read, truth)) for truth in truths]


def _read(truth: Path) -> list[Sequence]:
    frames, step = _SETS[truth.parent.name]
    flight, start = _place(truth.stem)
    boxes, images = read_boxes(truth, ONE_BASED), []
    if (home := truth.parents[2] / "data_seq").is_dir():
        first = (start - 1) // step + 1
        images = numbered_between(list_images(home / frames / flight), first, first + len(boxes) - 1)
        check_row_count(truth, len(boxes), len(images), home / frames / flight)
    return [Sequence(truth.stem, "UAV123", boxes, ONE_BASED, images)]


def _place(name: str) -> tuple[str, int]:
    """A sequence's flight, and the number of its first image there."""
    part = re.fullmatch(r"(.+)_([1-9]\d*)", name)
    if not part:
        return name, 1
    flight, starts = part[1], _STARTS.get(part[1], (1,))
    if int(part[2]) > len(starts):
        raise InputError(f"UAV123 has no such part of {flight}, so its first frame is not known")
    return flight, starts[int(part[2]) - 1]
