"""Prints the tracks of norfair and ByteTrack, under several settings, for MOT detections on standard input.

It runs in an environment of its own, since norfair needs NumPy 1. Frames between a peer's answers get its
forecast where it has one, and otherwise a straight line between its boxes.
"""

import json
import sys
from itertools import product

import norfair
import numpy as np
import supervision


def by_frame(rows, frames, every, least):
    """Each frame's corners and scores from 0 to 1, or None where the detector did not look."""
    corners, scores = (
        np.c_[rows[:, 2:4], rows[:, 2:4] + rows[:, 4:6]] - 1,
        rows[:, 6].argsort().argsort() / len(rows),
    )
    for frame in range(frames):
        here = (rows[:, 0] == frame + 1) & (scores >= least)
        yield None if frame % every else (corners[here], scores[here])


def with_norfair(rows, frames, every, least, life, delay):
    follower = norfair.Tracker("iou", 0.8, life * every, initialization_delay=delay * every)
    for frame, seen in enumerate(by_frame(rows, frames, every, least)):
        boxes = [norfair.Detection(box.reshape(2, 2)) for box in seen[0]] if seen else None
        for one in follower.update(boxes, period=every):
            yield [frame, one.id, *one.estimate[0].tolist(), *(one.estimate[1] - one.estimate[0]).tolist()]


def with_bytetrack(rows, frames, every, start, match):
    follower, latest = supervision.ByteTrack(start, 30, match, max(30 // every, 1)), {}
    for frame, seen in enumerate(by_frame(rows, frames, every, 0)):
        if seen:
            found = follower.update_with_detections(
                supervision.Detections(seen[0], confidence=0.11 + 0.89 * seen[1])
            )
            for id, corners in zip(found.tracker_id.tolist(), found.xyxy, strict=True):
                box = np.r_[corners[:2], corners[2:] - corners[:2]]
                then, old = latest.get(id, (-np.inf, box))
                for back in range(every if frame - then == every else 1):
                    yield [frame - back, id, *(box + (old - box) * back / every).tolist()]
                latest[id] = frame, box


if __name__ == "__main__":
    question = json.load(sys.stdin)
    grids = {
        "norfair": (with_norfair, product((0, 0.2), (3, 10), (0, 2))),
        "ByteTrack": (with_bytetrack, product((0.15, 0.3, 0.5), (0.8, 0.95))),
    }
    answer = {
        name: {
            str(setting): [
                list(run(np.array(rows), frames, question["every"], *setting))
                for rows, frames in question["clips"]
            ]
            for setting in grid
        }
        for name, (run, grid) in grids.items()
    }
    json.dump(answer, sys.stdout)
