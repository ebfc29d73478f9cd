"""Tiny data sets: a bright square crosses a dark, textured picture."""

import json

import numpy as np

from tracker.base.opencv import cv2
from tracker.cli import main

BLOB = "tests.bench.subjects:Blob"
STILL = "tests.bench.subjects:Still"
SIDE = 12


def square_boxes(count):
    """Counted from 0. No two of the first 120 frames are alike."""
    return np.array([[20 + i % 60, 30 + i // 60 % 2 * 3, SIDE, SIDE] for i in range(count)], float)


def square_frames(count, size=(128, 96)):
    background = np.random.default_rng(0).integers(0, 100, (size[1], size[0], 3), np.uint8)
    for x, y, w, h in square_boxes(count).astype(int):
        frame = background.copy()
        frame[y : y + h, x : x + w] = 255
        yield frame


def write_frames(folder, count, first=1, digits=4, size=(128, 96)):
    folder.mkdir(parents=True, exist_ok=True)
    for number, frame in enumerate(square_frames(count, size), first):
        cv2.imencode(".bmp", frame)[1].tofile(folder / f"{number:0{digits}}.bmp")


def touch_frames(folder, numbers, digits=4):
    """Empty files, for tests that decode nothing."""
    folder.mkdir(parents=True)
    for number in numbers:
        (folder / f"{number:0{digits}}.jpg").touch()


def write_boxes(path, boxes):
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(path, boxes, "%.10g", ",")


def write_otb(folder, count=30, **options):
    write_frames(folder / "img", count, **options)
    write_boxes(folder / "groundtruth_rect.txt", square_boxes(count) + np.array([1, 1, 0, 0]))
    return folder


def run_command(*arguments):
    """The exit status."""
    try:
        main([str(argument) for argument in arguments])
    except SystemExit as stop:
        return stop.code


def read_summary(folder):
    return json.loads((folder / "summary.json").read_text())
