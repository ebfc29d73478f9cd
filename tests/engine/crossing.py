"""Ten objects that cross, a detector that is noisy and misses a fifth of them, and IDF1 on both."""

import json

import motmetrics
import numpy as np

import tracker
from tests.engine.scenes import texture
from tracker.base.box import box_round, iou

WIDTH, HEIGHT, OBJECTS, EVERY = 640, 360, 10, 10
NOISE, MISSED = 0.06, 0.2


class Crossing:
    """Objects glide on curves and bounce off the walls. With `twins`, all look the same."""

    def __init__(self, seed, length=300, twins=False, speed=4.0):
        rng = np.random.default_rng(seed)
        sizes = np.full((OBJECTS, 2), (32, 40)) if twins else rng.integers(26, 48, (OBJECTS, 2))
        self.sprites = [texture(seed * 100 + 1 + n * (not twins), h, w) for n, (w, h) in enumerate(sizes)]
        self.background = texture(seed, HEIGHT, WIDTH) // 3 + 70
        heading = rng.uniform(0, 2 * np.pi, OBJECTS) + np.outer(range(length), rng.normal(0, 0.015, OBJECTS))
        steps = np.dstack([np.cos(heading), np.sin(heading)]) * rng.uniform(0.4, 1, (OBJECTS, 1)) * speed
        room = (WIDTH, HEIGHT) - sizes
        corners = room - abs((rng.random((OBJECTS, 2)) * room + steps.cumsum(axis=0)) % (2 * room) - room)
        self.truth = np.dstack([corners.round(), np.broadcast_to(sizes, corners.shape)]).astype(int)
        self.detections = {
            index: [
                _jittered(box, rng) for box in rng.permutation(self.truth[index]) if rng.random() > MISSED
            ]
            for index in range(0, length, EVERY)
        }

    def __iter__(self):
        for boxes in self.truth:
            frame = self.background.copy()
            for (x, y, w, h), sprite in zip(boxes, self.sprites, strict=True):
                frame[y : y + h, x : x + w] = sprite
            yield frame

    def idf1(self, tracks):
        """Of a dict from id to box for each frame. A box counts from an IoU of 0.5."""
        events = motmetrics.MOTAccumulator(auto_id=True)
        for truth, boxes in zip(self.truth, tracks, strict=True):
            gaps = [[1 - iou(tracker.Box(*a), tracker.Box(*b)) for b in boxes.values()] for a in truth]
            events.update(range(OBJECTS), list(map(int, boxes)), np.where(np.less(gaps, 0.5), gaps, np.nan))
        return motmetrics.metrics.create().compute(events, metrics=["idf1"])["idf1"].item()

    def as_json(self):
        """What a tracker that sees only the detections needs."""
        return json.dumps([self.detections.get(index) for index in range(len(self.truth))])


def _jittered(box, rng):
    right, down, wider, taller = rng.normal(0, NOISE, 4)
    (x, y), (w, h) = tracker.Box(*box).center, box[2:]
    return box_round(x + right * w, y + down * h, w * (1 + wider), h * (1 + taller))


def assigned(scene, preset, age=0):
    """The boxes of each frame, as a live loop would show them."""
    many, tracks = tracker.MultiTracker(preset, threads=1), []
    for index, frame in enumerate(scene):
        tracks.append({id: result.box for id, result in many.update(frame).items() if result.found})
        if (boxes := scene.detections.get(index - age)) is not None:
            ids = many.assign(frame, boxes, age)
            if not age:
                tracks[-1] = dict(zip(ids, boxes, strict=True)) | tracks[-1]
    return tracks
