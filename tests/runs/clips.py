"""Small clips in which the truth is known, and a stand-in tracker that makes the solver's work visible."""

import numpy as np

from tracker import Box, Result
from tracker.base.opencv import cv2

SIZE = (160, 120)
SIDE = 24


def true_box(index):
    return Box(20 + round(45 * (1 - np.cos(index / 25))), 30 + round(20 * np.sin(index / 11)), SIDE, SIDE)


def frames(count, hidden=(), seed=0):
    """A textured square wanders over a dull background. Each frame has its number in its first pixel."""
    rng = np.random.default_rng(seed)
    background = rng.integers(60, 90, (SIZE[1], SIZE[0], 3), np.uint8)
    square = np.kron(rng.integers(0, 256, (6, 6, 3), np.uint8), np.ones((4, 4, 1), np.uint8))
    pictures = []
    for index in range(count):
        picture, (x, y, w, h) = background.copy(), true_box(index)
        if index not in hidden:
            picture[y : y + h, x : x + w] = square
        picture[0, 0] = (*divmod(index, 256), 0)
        pictures.append(picture)
    return pictures


def write_images(folder, count, **options):
    folder.mkdir(parents=True)
    for index, picture in enumerate(frames(count, **options)):
        cv2.imencode(".bmp", picture)[1].tofile(folder / f"{index:04}.bmp")
    return folder


def number_of(picture):
    return 256 * int(picture[0, 0, 0]) + int(picture[0, 0, 1])


class Oracle:
    """Moves its box as the square moves, and lists in `seen` each frame that it is updated on."""

    def __init__(self, seen):
        self.seen = seen

    def init(self, frame, box):
        self.offset = np.subtract(box, true_box(number_of(frame)))

    def update(self, frame):
        self.seen.append(number_of(frame))
        return Result(Box(*(self.offset + true_box(number_of(frame)))), 0.9, True)
