"""Named areas of the picture, and when a target is in one."""

import re
from dataclasses import dataclass

import numpy as np

from tracker.base.box import as_numbers
from tracker.base.errors import InputError
from tracker.base.limits import MAX_COORDINATE
from tracker.base.opencv import cv2

_NAME = re.compile(r"\w[\w -]{0,39}(?<! )")
_MOST_CORNERS = 200


@dataclass(frozen=True)
class Zone:
    """Two opposite corners of a rectangle, or those of a polygon, in pixels."""

    name: str
    points: tuple[tuple[float, float], ...]

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and _NAME.fullmatch(self.name)):
            raise InputError(
                f"a zone's name must be up to 40 letters, digits, spaces and hyphens, not {self.name!r}"
            )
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

    def visits(self, centres: np.ndarray, margin: float) -> tuple[np.ndarray, int]:
        """Whether each of some centres in a row is inside, and how often they go in.

        An entry goes from `margin` outside to `margin` inside, so that jitter on the line counts once.
        """
        outline = self.outline
        depths = np.array([cv2.pointPolygonTest(outline, centre, True) for centre in centres.tolist()])
        margin = min(margin, cv2.contourArea(outline) / cv2.arcLength(outline, True) / 2)
        clearly = depths[(abs(depths) > margin) | (np.arange(len(depths)) == 0)] >= 0
        return depths >= 0, int((clearly[1:] & ~clearly[:-1]).sum())
