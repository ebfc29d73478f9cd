"""Small clips for the tests of sources, outputs and the command."""

import subprocess
import time
from functools import cache

import numpy as np
from imageio_ffmpeg import get_ffmpeg_exe

from tests.media.mjpeg import stamp
from tracker import Box
from tracker.demo.scene import Scene
from tracker.opencv import cv2
from tracker.records import Sighting, TrackedFrame


@cache
def scene(targets=1):
    return Scene((320, 240), length=30, targets=targets, occluder=False)


def box_text(box):
    return ",".join(f"{value:.2f}" for value in box)


def ffmpeg(*arguments, **options):
    subprocess.run([get_ffmpeg_exe(), "-v", "error", "-y", *map(str, arguments)], check=True, **options)


def encode(path, frames, *options, fps=25):
    """Write a video with ffmpeg alone, so that a reader's test does not lean on our writer."""
    frames = np.array(list(frames))
    size = f"{frames.shape[2]}x{frames.shape[1]}"
    raw = ["-f", "rawvideo", "-pix_fmt", "bgr24", "-s", size, "-r", fps, "-i", "-"]
    ffmpeg(*raw, *options, "-pix_fmt", "yuv420p", path, input=frames.tobytes())
    return path


def decode(path):
    """The frames of a video and its rate, by OpenCV alone."""
    capture = cv2.VideoCapture(str(path))
    frames = []
    while (image := capture.read()[1]) is not None:
        frames.append(image)
    return frames, capture.get(cv2.CAP_PROP_FPS)


def save(path, image):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix.lower(), image)[1].tobytes())
    return path


def flat(value, dtype=np.uint8):
    return np.full((24, 32), value, dtype)


def story(label="car"):
    """Frames 10 to 15 of a 200x100 clip. Target 1 is lost in 12 and 13, and 7 lives from 11 to 14."""
    for index in range(10, 16):
        found = index not in (12, 13)
        x = index if found else 11
        targets = [Sighting(1, Box(x + 0.5, 20, 30, 40), 0.75 if found else 0.125, found, label, index == 10)]
        if 11 <= index <= 14:
            targets.append(Sighting(7, Box(180, -10, 40, 30), 1.0, True, "", index in (11, 14)))
        yield TrackedFrame(index, index / 25, np.full((100, 200, 3), 10 * index, np.uint8), tuple(targets))


class Camera:
    """Stands in for `cv2.VideoCapture(number)`: the scene, stamped, at 30 frames a second."""

    def __init__(self, monkeypatch, *, connected=True):
        self.connected, self.opened, self.released, self.sent = connected, [], False, -1
        monkeypatch.setattr(cv2, "VideoCapture", lambda number: self.opened.append(number) or self)

    def isOpened(self):
        return self.connected

    def get(self, property_id):
        return -1

    def read(self):
        time.sleep(1 / 30)
        self.sent += 1
        return True, stamp(scene().frame(self.sent), self.sent)

    def release(self):
        self.released = True
