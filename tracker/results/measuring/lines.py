"""Named lines across the picture, and the count of the targets that cross each."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tracker.base.box import Box, as_numbers
from tracker.base.errors import InputError
from tracker.results.measuring.zones import check_name

Point = tuple[float, float]

_COLUMNS = "source", "line", "label", "direction", "count", "doubted"
_CLEAR = 0.5  # Sizes past a line, from which a crossing can no longer be taken back.
_LONGEST_GAP = 30  # Frames without a box, over which a target is still taken to have gone straight.


@dataclass(frozen=True)
class Line:
    """Its two ends, in pixels."""

    name: str
    points: tuple[Point, ...]

    def __post_init__(self) -> None:
        check_name(self.name, "a line")
        if len(self.points) != 2 or math.dist(*self.points) < 1:
            raise InputError(f"the line {self.name} must have two ends, at least a pixel apart")

    @classmethod
    def parse(cls, text: str) -> "Line":
        """Read `NAME=X1,Y1,X2,Y2`."""
        name, _, listing = str(text).partition("=")
        try:
            x1, y1, x2, y2 = map(float, re.split("[,;]", listing))
        except ValueError:
            raise InputError(f"a line is NAME=X1,Y1,X2,Y2, not {text!r}") from None
        return cls.of(name.strip(), [[x1, y1], [x2, y2]])

    @classmethod
    def of(cls, name: str, points: list[list[float]]) -> "Line":
        """From plain lists."""
        return cls(name, tuple((x, y) for x, y in (as_numbers(one, 2, "a line's end") for one in points)))

    @property
    def directions(self) -> tuple[str, str]:
        """Those towards its negative side and towards its positive one."""
        (x1, y1), (x2, y2) = self.points
        return ("left", "right") if abs(y2 - y1) > abs(x2 - x1) else ("up", "down")

    def place_of(self, point: Point) -> Point:
        """How far along it a point is, from 0 to 1 between its ends, and how many pixels to one side."""
        (x1, y1), (x2, y2) = self.points
        dx, dy, x, y = x2 - x1, y2 - y1, point[0] - x1, point[1] - y1
        length = math.hypot(dx, dy)
        sign = math.copysign(1, dy if abs(dy) > abs(dx) else -dx)
        return (x * dx + y * dy) / length**2, sign * (x * dy - y * dx) / length


class _Crossing(NamedTuple):
    line: str
    label: str
    direction: str
    doubted: bool


class Tally:
    """Is given each target's boxes in order of frame. A target crosses when the centre of its box does."""

    def __init__(self, lines: Sequence[Line]) -> None:
        self.lines = lines
        self._crossings: Counter[_Crossing] = Counter()
        self._labels: set[str] = set()
        self._last: dict[int, tuple[int, Point, bool]] = {}  # By id: a frame, the centre, and its doubt.
        self._undecided: dict[tuple[int, str], _Crossing] = {}  # By id and line, while it is still near.

    def add(self, frame: int, id: int, label: str, box: Box, doubt: bool) -> None:
        """Take a box that was found."""
        before, start, was_doubted = self._last.get(id, (frame, box.center, doubt))
        self._last[id] = frame, box.center, doubt
        self._labels.add(label)
        for line in self.lines:
            (along_before, side_before), (along, side) = line.place_of(start), line.place_of(box.center)
            if (side_before < 0) != (side < 0):
                met_at = along_before + (along - along_before) * side_before / (side_before - side)
                is_across = 0 <= met_at <= 1 and frame - before <= _LONGEST_GAP
                last_crossing = self._undecided.pop((id, line.name), None)
                if is_across and last_crossing:  # It only wavered, so neither way counts.
                    self._crossings[last_crossing] -= 1
                elif is_across:
                    doubted = doubt or was_doubted or frame - before > 1
                    crossing = _Crossing(line.name, label, line.directions[int(side >= 0)], doubted)
                    self._crossings[crossing] += 1
                    self._undecided[id, line.name] = crossing
            if abs(side) > _CLEAR * math.sqrt(box.w * box.h):
                self._undecided.pop((id, line.name), None)

    def total(self, line: Line, direction: str) -> int:
        """The count so far, of all labels."""
        return sum(
            n for one, n in self._crossings.items() if (one.line, one.direction) == (line.name, direction)
        )

    def table(self, source: str) -> dict[str, np.ndarray]:
        """The columns of `counts:`, with a row for each line, label and direction."""
        rows = []
        for line in self.lines:
            for label in sorted(self._labels or {""}):
                for direction in line.directions:
                    sure, doubted = (
                        self._crossings[_Crossing(line.name, label, direction, one)] for one in (False, True)
                    )
                    rows.append((source, line.name, label, direction, sure + doubted, doubted))
        return {name: np.array([row[column] for row in rows]) for column, name in enumerate(_COLUMNS)}


def totals_in_words(table: dict[str, np.ndarray]) -> Iterator[str]:
    """A sentence for each line of a table of counts."""
    for name in dict.fromkeys(table["line"].tolist()):
        own = table["line"] == name
        ways = (
            _way(direction, zip(table["label"][its].tolist(), table["count"][its].tolist(), strict=True))
            for direction in dict.fromkeys(table["direction"][own].tolist())
            for its in [own & (table["direction"] == direction)]
        )
        doubted = int(table["doubted"][own].sum())
        yield f"Across {name}: {' and '.join(ways)}" + (f", with {doubted:,} in doubt." if doubted else ".")


def _way(direction: str, counts: Iterable[tuple[str, int]]) -> str:
    """Such as `3 left (2 'car', 1 'van')`."""
    some = {label: count for label, count in counts if count}
    labels = ", ".join(f"{count:,} {label!r}" for label, count in some.items())
    return f"{sum(some.values()):,} {direction}" + f" ({labels})" * any(some)
