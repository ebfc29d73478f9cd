"""Small clips for the tests of sources, outputs and the command."""

import math
import shutil
import struct
import subprocess
import time
from fractions import Fraction
from functools import cache

import numpy as np
import pytest

from tests.media.mjpeg import read_stamp, stamp
from tracker import Box
from tracker.base.opencv import cv2
from tracker.media.demo.scene import Scene
from tracker.media.libav import av
from tracker.media.sources import open_source
from tracker.results.answers import TargetResult, TrackedFrame
from tracker.results.outputs import OutputPlan


@cache
def scene(targets=1):
    return Scene((320, 240), length=30, targets=targets, occluder=False)


def box_text(box):
    return ",".join(f"{value:.2f}" for value in box)


@cache
def numbered(count=60):
    """Small moving pictures, each stamped with its number."""
    picture = scene().frame(0)[80:144]
    return [stamp(np.roll(picture, 2 * index, axis=1)[:, :192].copy(), index) for index in range(count)]


def read(source, **options):
    with open_source(source, **options) as frames:
        return list(frames)


def values(source, **options):
    with open_source(source, **options) as frames:
        return [int(frame.image.flat[0]) for frame in frames]


def read_until_error(source, error, match):
    count = 0
    with open_source(source) as frames, pytest.raises(error, match=match):
        for _ in frames:
            count += 1
    return count


def stamps(frames):
    return [read_stamp(frame.image) for frame in frames]


def encode(path, frames, *options, codec="libx264", fps=25, slots=None, sound=None, **settings):
    """Write a video with PyAV alone, so that a reader's test does not lean on our writer.

    `options` are pairs, as for the ffmpeg program. `slots` are the frames' times in steps of 1 / `fps`.
    `sound` is a codec, mono samples at 44.1 kHz and the time of the first. `settings` go to the encoder.
    """
    frames = list(frames)
    options = {key[1:]: str(value) for key, value in zip(options[::2], options[1::2], strict=True)}
    with av.open(str(path), "w", container_options=options) as output:
        height, width = frames[0].shape[:2]
        stream = output.add_stream(codec, fps, options, width=width, height=height, **settings)
        if sound:
            sound_codec, samples, seconds = sound
            track = output.add_stream(sound_codec, 44100, layout="mono")
            frame = av.AudioFrame.from_ndarray(np.float32([samples]), "fltp", "mono")
            frame.rate, frame.time_base, frame.pts = 44100, Fraction(1, 44100), round(seconds * 44100)
            output.mux(track.encode(frame) + track.encode(None))
        for slot, image in zip(slots or range(len(frames)), frames, strict=True):
            frame = av.VideoFrame.from_ndarray(image, "bgr24")
            frame.pts, frame.time_base = slot, 1 / Fraction(fps)
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
    return path


def remux(source, path, *, hidden=0, rotation=0):
    """Copy a video's packets, with an edit list that hides `hidden` seconds, or with a rotation."""
    with av.open(str(source)) as original, av.open(str(path), "w") as output:
        stream = output.add_stream_from_template(original.streams.video[0], opaque=True)
        for packet in original.demux(video=0):
            if packet.size:
                shift = round(hidden / packet.time_base)
                packet.pts, packet.dts, packet.stream = packet.pts - shift, packet.dts - shift, stream
                output.mux(packet)
    cos, sin = round(math.cos(math.radians(rotation))), round(math.sin(math.radians(rotation)))
    return with_matrix(path, cos, -sin, sin, cos) if rotation else path


def with_matrix(path, a, b, c, d):
    """Set the display matrix of an MP4 that has one track."""
    data = bytearray(path.read_bytes())
    at = data.rindex(b"tkhd") + 44
    data[at : at + 36] = struct.pack(">9i", a << 16, b << 16, 0, c << 16, d << 16, 0, 0, 0, 1 << 30)
    path.write_bytes(data)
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
        targets = [
            TargetResult(
                Box(x + 0.5, 20, 30, 40),
                0.75 if found else 0.125,
                found,
                id=1,
                label=label,
                keyframe=index == 10,
            )
        ]
        if 11 <= index <= 14:
            targets.append(TargetResult(Box(180, -10, 40, 30), 1.0, True, id=7, keyframe=index in (11, 14)))
        yield TrackedFrame(index, index / 25, np.full((100, 200, 3), 10 * index, np.uint8), tuple(targets))


def contents(folder):
    """The bytes of each file under a folder that is not hidden, by its relative name."""
    files = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def export(format, path, frames=None, last=15, *, every=1, split=0.0, **options):
    """Write the frames, by default the story, as a run over a clip with frames up to `last` would."""
    frames = list(story() if frames is None else frames)
    labels = {target.id: target.label for frame in frames for target in frame.targets}
    kinds = {format: path} if format in ("video", "plot") else {}
    plan = OutputPlan.parse([] if kinds else [f"{format}:{path}"], every=every, split=split, **kinds)
    with (
        open_source([np.zeros((2, 2))] * (last + 1), fps=25) as source,
        plan.open(source, **{"spec": "kcf", "labels": labels} | options) as outputs,
    ):
        for frame in frames:
            outputs.write(frame)
        outputs.whole = True
    return path


def ffmpeg(*arguments, pictures=None, fps=25):
    """Run the ffmpeg program, on `pictures` if there are any, and return the last argument, its output."""
    if not shutil.which("ffmpeg"):
        pytest.skip("needs ffmpeg")
    given, data = [], None
    if pictures is not None:
        pictures = np.array(list(pictures))
        size = "{2}x{1}".format(*pictures.shape)
        given, data = (
            ["-f", "rawvideo", "-pix_fmt", "bgr24", "-s", size, "-r", fps, "-i", "-"],
            pictures.tobytes(),
        )
    subprocess.run(["ffmpeg", "-v", "error", "-y", *map(str, [*given, *arguments])], input=data, check=True)
    return arguments[-1]


class Camera:
    """Stands in for `cv2.VideoCapture(number)`: the scene, stamped, at 30 frames a second."""

    def __init__(self, monkeypatch, *, connected=True):
        self.connected, self.opened, self.released, self.sent = connected, [], False, -1
        self.properties = {}
        monkeypatch.setattr(cv2, "VideoCapture", lambda number: self.opened.append(number) or self)

    def isOpened(self):
        return self.connected

    def set(self, property_id, value):
        self.properties[property_id] = min(value, 1280)

    def get(self, property_id):
        return self.properties.get(property_id, -1)

    def read(self):
        time.sleep(1 / 30)
        self.sent += 1
        return True, stamp(scene().frame(self.sent), self.sent)

    def release(self):
        self.released = True
