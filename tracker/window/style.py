"""The window's colours and lettering."""

import functools

import numpy as np

from tracker.base.opencv import cv2
from tracker.results.drawing.overlay import Colour

BACKGROUND: Colour = (30, 25, 23)
RAISED: Colour = (68, 58, 54)
DIM: Colour = (172, 162, 156)
BRIGHT: Colour = (246, 243, 240)
ACCENT: Colour = (70, 196, 255)

MARGIN = 12
LINE = 26  # the height of a row of text

_FONT = cv2.FONT_HERSHEY_SIMPLEX
# OpenCV 4 draws strokes, which are wider than the outline font of OpenCV 5.
_SIZE = 0.42 if cv2.__version__.startswith("4.") else 0.5


def blank(width: int, height: int) -> np.ndarray:
    """A picture of the background colour."""
    picture = np.empty((height, width, 3), np.uint8)
    cv2.rectangle(picture, (0, 0), (width, height), BACKGROUND, cv2.FILLED)
    return picture


@functools.lru_cache(maxsize=256)
def text_width(text: str) -> int:
    """How wide `write` draws the text."""
    return cv2.getTextSize(text, _FONT, _SIZE, 1)[0][0]


def write(picture: np.ndarray, text: str, left: int, top: int, colour: Colour = BRIGHT) -> None:
    """Draw text in the row that starts at `top`."""
    cv2.putText(picture, text, (left, top + LINE // 2 + 5), _FONT, _SIZE, colour, 1, cv2.LINE_AA)


def plate(picture: np.ndarray, left: int, top: int, width: int, height: int, colour: Colour) -> None:
    """Fill a rectangle with rounded corners."""
    radius = 4
    right, bottom = left + width - 1 - radius, top + height - 1 - radius
    left, top = left + radius, top + radius
    corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom)])
    cv2.fillConvexPoly(picture, corners, colour)
    cv2.polylines(picture, [corners], True, colour, 2 * radius, cv2.LINE_AA)


def flow(widths: list[int], room: int, gap: int) -> list[tuple[int, int]]:
    """Set items side by side, and start a new row when one is full. Gives each item's left edge and row."""
    places, left, row = [], 0, 0
    for width in widths:
        if left and left + width > room:
            left, row = 0, row + 1
        places.append((left, row))
        left += width + gap
    return places


def wrap(text: str, room: int) -> list[str]:
    """Break text between words into rows that fit."""
    rows = [""]
    for word in text.split():
        longer = f"{rows[-1]} {word}".lstrip()
        rows[-1:] = [longer] if not rows[-1] or text_width(longer) <= room else [rows[-1], word]
    return rows
