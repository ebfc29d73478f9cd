"""Named areas of the picture, and when a target is in one."""

import re
import unicodedata
from dataclasses import dataclass

import numpy as np

from tracker.base.box import as_numbers
from tracker.base.errors import InputError
from tracker.base.limits import MAX_COORDINATE
from tracker.base.opencv import cv2

_LONGEST_NAME = 40
# A spreadsheet that splits cells at semicolons could take the rest of a name for a formula.
_NOT_IN_A_NAME = ";="
_JOINERS = "\u200c\u200d"  # They do not print, but Persian, Hindi and emoji are spelled with them.
_MOST_CORNERS = 200


@dataclass(frozen=True)
class Zone:
    """Two opposite corners of a rectangle, or those of a polygon, in pixels."""

    name: str
    points: tuple[tuple[float, float], ...]

    def __post_init__(self) -> None:
        check_name(self.name, "a zone")
        if not 2 <= len(self.points) <= _MOST_CORNERS or np.abs(self.points).max() > MAX_COORDINATE:
            raise InputError(f"the zone {self.name} must have 2 to {_MOST_CORNERS} corners near the picture")
        if cv2.contourArea(cv2.convexHull(self.outline)) < 1:
            raise InputError(f"the zone {self.name} has no area")

    @classmethod
    def parse(cls, text: str) -> "Zone":
        """Read `NAME=X1,Y1,X2,Y2[,X3,Y3 ...]`."""
        name, _, listing = str(text).partition("=")
        try:
            points = np.reshape([float(cell) for cell in re.split("[,;]", listing)], (-1, 2))
        except ValueError:
            raise InputError(f"a zone is NAME=X1,Y1,X2,Y2, perhaps with more corners, not {text!r}") from None
        return cls.of(name.strip(), points.tolist())

    @classmethod
    def of(cls, name: str, points: list[list[float]]) -> "Zone":
        """From plain lists."""
        return cls(name, tuple((x, y) for x, y in (as_numbers(one, 2, "a zone's corner") for one in points)))

    @property
    def outline(self) -> np.ndarray:
        """Its corners in order."""
        points = np.array(self.points, np.float32)
        return points if len(points) > 2 else points[[[0, 0], [1, 0], [1, 1], [0, 1]], [0, 1]]

    def visits(self, centres: np.ndarray, joined: np.ndarray, margin: float) -> tuple[np.ndarray, np.ndarray]:
        """Whether each of some centres in a row is inside, and how often they have gone in so far.

        An entry goes from `margin` outside to `margin` inside, so that jitter on the line counts once. It may
        happen on the straight way to a centre that is `joined` to the one before.
        """
        outline = self.outline
        margin = min(margin, cv2.contourArea(outline) / cv2.arcLength(outline, True) / 2)
        depths = _depths(outline, centres)
        could_cross = joined[1:] & (np.hypot(*np.diff(centres, axis=0).T) >= abs(depths[:-1]))
        steps, shares = _between_crossings(outline, centres, np.flatnonzero(could_cross))
        passed = centres[steps] + shares[:, None] * (centres[steps + 1] - centres[steps])
        moments = np.concatenate([np.arange(len(centres)), steps + shares])
        order = np.argsort(moments, kind="stable")
        moments, along = moments[order], np.concatenate([depths, _depths(outline, passed)])[order]
        clear = (abs(along) > margin) | (moments == 0)
        inside = along[clear] >= 0
        entered = moments[clear][1:][inside[1:] & ~inside[:-1]]
        return depths >= 0, np.searchsorted(entered, np.arange(len(centres)), "right")


def check_name(name: object, whose: str) -> None:
    """Refuse a name that could not stand in a table."""
    if not _is_name(name):
        raise InputError(
            f"{whose}'s name must be one line of up to {_LONGEST_NAME} characters, without ; or = and "
            f"with no space at either end, not {name!r}"
        )


def _is_name(name: object) -> bool:
    if not (isinstance(name, str) and 0 < len(name) <= _LONGEST_NAME and name == name.strip()):
        return False
    unprinted = (one for one in name if not one.isprintable() and unicodedata.category(one) != "Zs")
    return set(unprinted) <= set(_JOINERS) and set(name).isdisjoint(_NOT_IN_A_NAME)


def _depths(outline: np.ndarray, points: np.ndarray) -> np.ndarray:
    """How far inside each point is. One outside has a negative depth."""
    return np.array([cv2.pointPolygonTest(outline, point, True) for point in points.tolist()])


def _between_crossings(
    outline: np.ndarray, centres: np.ndarray, steps: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The points halfway between two crossings of the outline in one step, as steps and shares of them."""

    def cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]

    starts, ways = centres[steps, None], (centres[steps + 1] - centres[steps])[:, None]
    sides = np.roll(outline, -1, axis=0) - outline
    turns = cross(ways, sides)
    turns[turns == 0] = np.nan  # A step along a side does not cross it.
    shares, on_side = cross(outline - starts, sides) / turns, cross(outline - starts, ways) / turns
    shares[~((shares >= 0) & (shares <= 1) & (on_side >= 0) & (on_side <= 1))] = np.nan
    shares.sort(axis=1)
    halfway = (shares[:, :-1] + shares[:, 1:]) / 2
    rows, columns = np.nonzero(~np.isnan(halfway))
    return steps[rows], halfway[rows, columns]
