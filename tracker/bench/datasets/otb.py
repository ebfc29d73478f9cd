"""Facts about the OTB targets, from Wu, Lim and Yang, "Object Tracking Benchmark" (TPAMI 2015)."""

import csv
import re
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

LISTS = ("OTB-2013", "TB-50", "OTB-100")
ATTRIBUTES = {
    "IV": "illumination variation",
    "SV": "scale variation",
    "OCC": "occlusion",
    "DEF": "deformation",
    "MB": "motion blur",
    "FM": "fast motion",
    "IPR": "in-plane rotation",
    "OPR": "out-of-plane rotation",
    "OV": "out of view",
    "BC": "background clutter",
    "LR": "low resolution",
}
TIGER1_SKIPPED = 5


@dataclass(frozen=True)
class OtbFacts:
    """What is published about one target.

    Attributes:
        frames: How many frames the original toolkit scores.
        lists: The standard lists that hold it.
        attributes: Keys of `ATTRIBUTES`, as in the toolkit's attribute files.
        no_start: Frames, from 0, in which the target is too hidden for a run to start.
    """

    frames: int
    lists: tuple[str, ...]
    attributes: tuple[str, ...]
    no_start: frozenset[int]


def plain_name(name: str) -> str:
    """One spelling for the names that toolkits give a target: Jogging.1, Jogging-1 and jogging_1."""
    return re.sub(r"[._-]", "-", name.casefold()).replace("human4-2", "human4")


@cache
def targets() -> dict[str, OtbFacts]:
    """Every OTB-100 target, by its `plain_name`."""
    lines = files("tracker.bench.datasets").joinpath("otb.tsv").read_text(encoding="utf-8").splitlines()
    table = {}
    for row in csv.DictReader(lines, delimiter="\t", restval=""):
        skipped = TIGER1_SKIPPED if row["target"] == "Tiger1" else 0
        spans = [map(int, span.split("-")) for span in row["no_start"].split()]
        table[plain_name(row["target"])] = OtbFacts(
            int(row["rows"]) - skipped,
            tuple(row["lists"].split()),
            tuple(row["attributes"].split()),
            frozenset(number - 1 - skipped for first, last in spans for number in range(first, last + 1)),
        )
    return table


def members(list_name: str) -> set[str]:
    """The plain names of the targets in one of `LISTS`."""
    return {name for name, facts in targets().items() if list_name in facts.lists}
